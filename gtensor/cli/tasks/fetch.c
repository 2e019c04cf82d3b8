#include "gtensor/cli/tasks/fetch.h"

#include "gtensor/cli/tasks/json-output.h"
#include "gtensor/cli/tasks/waiting.h"

#include <stdio.h>

#define HUB_PREFIX "hf:"

static char *revision_option;
static gboolean update_option;

static const GOptionEntry options[] = {
  { "revision", 0, 0, G_OPTION_ARG_STRING, &revision_option,
    N_ ("Get this branch, tag or commit (default: main)"), N_ ("NAME") },
  { "update", 0, 0, G_OPTION_ARG_NONE, &update_option,
    N_ ("Look for a newer commit than the one in the cache") },
  JSON_OPTION,
  G_OPTION_ENTRY_NULL,
};

static char *
download (const char *place, gboolean needs_only_tokenizer, GError **error)
{
  g_autoptr (GTensorHub) hub =
      g_object_new (G_TYPE_TENSOR_HUB, "revision", revision_option, "update", update_option, NULL);
  const char *slash = strchr (place, '/');
  const char *file = slash != NULL ? strchr (slash + 1, '/') : NULL;
  g_autofree char *name = g_strndup (place, file != NULL ? (gsize) (file - place) : strlen (place));
  g_auto (Wait) wait = { _ ("Downloading") };

  if (file != NULL && file[1] != '\0')
    {
      g_tensor_hub_fetch_file_async (hub, name, file + 1, WAITING (&wait));
      return g_tensor_hub_fetch_file_finish (hub, wait_for (&wait), error);
    }
  if (needs_only_tokenizer)
    {
      g_tensor_hub_fetch_tokenizer_async (hub, name, WAITING (&wait));
      return g_tensor_hub_fetch_tokenizer_finish (hub, wait_for (&wait), error);
    }
  g_tensor_hub_fetch_async (hub, name, WAITING (&wait));
  return g_tensor_hub_fetch_finish (hub, wait_for (&wait), error);
}

char *
locate_model (const char *model, gboolean needs_only_tokenizer, GError **error)
{
  if (g_file_test (model, G_FILE_TEST_EXISTS))
    return g_strdup (model);
  if (g_str_has_prefix (model, HUB_PREFIX))
    return download (model + strlen (HUB_PREFIX), needs_only_tokenizer, error);

  /* A repository's name without the prefix is a likely slip, but must not go online. */
  g_autofree char *parent = g_path_get_dirname (model);
  if (!g_regex_match_simple ("\\A\\w[\\w.-]*/\\w[\\w.-]*\\z", model, G_REGEX_RAW, 0)
      || g_file_test (parent, G_FILE_TEST_EXISTS))
    return g_strdup (model);

  g_autofree char *name = g_filename_display_name (model);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("%s: no such file or folder; for a model on Hugging Face, write hf:%s"), name,
               name);
  return NULL;
}

static gboolean
run (const char *name, char **unused, GError **error)
{
  g_autofree char *path = download (
      name + (g_str_has_prefix (name, HUB_PREFIX) ? strlen (HUB_PREFIX) : 0), FALSE, error);
  if (path == NULL)
    return FALSE;

  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  add_text (json, "path", path);
  /* A script uses the path, so its bytes go out as they are. */
  if (json_option)
    print_json (json_builder_end_object (json));
  else
    puts (path);
  return TRUE;
}

const Command fetch_command = {
  .name = "fetch",
  .parameters = N_ ("ORG/NAME[/FILE]"),
  .summary = N_ ("Downloads a model from Hugging Face, and prints where it is."),
  .options = options,
  .kind = COMMAND_FETCHES,
  .run = run,
};
