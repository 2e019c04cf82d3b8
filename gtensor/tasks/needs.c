#include "gtensor/tasks/needs.h"

#include "gtensor/base/error.h"
#include "gtensor/io/hub/listing.h"
#include "gtensor/io/json.h"
#include "gtensor/networks/language/language-model.h"
#include "gtensor/networks/networks.h"

#define MAX_NAMES_SHOWN 12
/* As in model-00001-of-00003.gguf. */
#define GGUF_PART "-(\\d{5})-of-(\\d{5})\\.gguf\\z"

static gboolean
has_suffix (const char *name, const char *suffix)
{
  return g_ascii_strcasecmp (strrchr (name, '.') ?: "", suffix) == 0;
}

/* For a message, which must be UTF-8 though a file's name need not be. */
static char *
join_names (GPtrArray *names)
{
  g_autofree char *list = g_strjoinv (", ", (char **) names->pdata);

  return g_utf8_make_valid (list, -1);
}

const char *
gt_choose_onnx_file (const char *const *names, GError **error)
{
  static const char *const usual[] = { "model.onnx", "onnx/model.onnx" };
  g_autoptr (GPtrArray) found = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    for (const char *const *name = names; *name != NULL; name++)
      if (g_ascii_strcasecmp (*name, usual[i]) == 0)
        return *name;

  for (; *names != NULL && found->len <= MAX_NAMES_SHOWN; names++)
    if (has_suffix (*names, ".onnx"))
      g_ptr_array_add (found, found->len < MAX_NAMES_SHOWN ? (char *) *names : "…");
  if (found->len == 0)
    return gt_fail_null (error, GT_ERROR_NOT_FOUND, _ ("there is no ONNX file"));
  if (found->len == 1)
    return found->pdata[0];

  g_autofree char *list = join_names (found);
  return gt_fail_null (error, GT_ERROR_ARGUMENT,
                       _ ("there are several ONNX files, so name one of them: %s"), list);
}

const char *
gt_choose_gguf_file (const char *const *names, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  /* An mmproj file has the vision tower that goes with a model. */
  for (; *names != NULL && found->len <= MAX_NAMES_SHOWN; names++)
    if (has_suffix (*names, ".gguf") && strstr (*names, "mmproj") == NULL
        && !g_regex_match_simple ("(?!-00001)" GGUF_PART, *names, G_REGEX_RAW, 0))
      g_ptr_array_add (found, found->len < MAX_NAMES_SHOWN ? (char *) *names : "…");
  if (found->len <= 1)
    return found->len == 1 ? found->pdata[0] : NULL;

  g_autofree char *list = join_names (found);
  return gt_fail_null (error, GT_ERROR_ARGUMENT,
                       _ ("there are several GGUF files, so name one of them: %s"), list);
}

/* With all its parts, if it is split. */
static gboolean
need_gguf (GtHubFetch *fetch, const char *path, GError **error)
{
  g_auto (GStrv) words = g_regex_split_simple (GGUF_PART, path, G_REGEX_RAW, 0);
  guint64 n_parts = g_strv_length (words) > 2 ? g_ascii_strtoull (words[2], NULL, 10) : 0;

  for (guint i = 1; i <= n_parts; i++)
    {
      g_autofree char *part = g_strdup_printf ("%s-%05u-of-%s.gguf", words[0], i, words[2]);

      if (!gt_hub_fetch_require (fetch, part, error))
        return FALSE;
    }
  return gt_hub_fetch_require (fetch, path, error);
}

/* The graph names its external data, but reading that would mean downloading it first. */
static void
want_onnx (GtHubFetch *fetch, const char *onnx)
{
  g_autofree const char **paths = gt_hub_fetch_list (fetch);
  g_autofree char *dotted = g_strconcat (onnx, ".data", NULL);
  g_autofree char *first = g_strconcat (onnx, "_data", NULL);
  g_autofree char *voice_settings = g_strconcat (onnx, ".json", NULL);

  gt_hub_fetch_want (fetch, onnx);
  gt_hub_fetch_want (fetch, voice_settings);
  gt_hub_fetch_want (fetch, dotted);
  gt_hub_fetch_want (fetch, first);
  for (const char **path = paths; *path != NULL; path++)
    if (g_str_has_prefix (*path, first)
        && g_regex_match_simple ("^_\\d+\\z", *path + strlen (first), 0, 0))
      gt_hub_fetch_want (fetch, *path);
}

gboolean
gt_need_tokenizer (GtHubFetch *fetch, gconstpointer unused, GError **error)
{
  gt_hub_fetch_want (fetch, "tokenizer_config.json");
  gt_hub_fetch_want (fetch, "special_tokens_map.json");
  if (gt_hub_fetch_want (fetch, "tokenizer.json"))
    return TRUE;
  gt_hub_fetch_want (fetch, "added_tokens.json");
  return gt_hub_fetch_want (fetch, "vocab.txt")
         || gt_hub_fetch_require (fetch, "tokenizer.json", error);
}

static JsonObject *
fetch_object (GtHubFetch *fetch, const char *path, GError **error)
{
  g_autoptr (GFile) file = gt_hub_fetch_now (fetch, path, error);

  return file != NULL ? gt_json_read_file (file, NULL, error) : NULL;
}

static gboolean
need_shards (GtHubFetch *fetch, GError **error)
{
  g_autoptr (JsonObject) index = fetch_object (fetch, GT_SHARD_INDEX, error);
  if (index == NULL)
    return FALSE;

  JsonObject *map = gt_hub_as_object (json_object_get_member (index, "weight_map"));
  g_autoptr (GList) shards = map != NULL ? json_object_get_values (map) : NULL;
  if (shards == NULL)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("%s names no shards"), GT_SHARD_INDEX);
  for (GList *shard = shards; shard != NULL; shard = shard->next)
    if (!gt_hub_fetch_require (fetch, json_node_get_string (shard->data) ?: "", error))
      return FALSE;
  return TRUE;
}

/* The folders of sentence-transformers' steps after the network, such as pooling. */
static gboolean
need_modules (GtHubFetch *fetch, GError **error)
{
  g_autoptr (GFile) file = gt_hub_fetch_now (fetch, "modules.json", error);
  g_autoptr (JsonNode) list = file != NULL ? gt_json_read_value (file, error) : NULL;
  if (list == NULL)
    return FALSE;
  if (!JSON_NODE_HOLDS_ARRAY (list))
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("%s is not a list"), "modules.json");

  JsonArray *modules = json_node_get_array (list);
  for (guint i = 0; i < json_array_get_length (modules); i++)
    {
      const char *folder = gt_hub_get_string (json_array_get_element (modules, i), "path") ?: "";
      g_autofree char *config = g_strconcat (folder, "/config.json", NULL);
      g_autofree char *weights = g_strconcat (folder, "/model.safetensors", NULL);

      /* The network's own folder is empty, which makes paths that no listing has. */
      gt_hub_fetch_want (fetch, config);
      gt_hub_fetch_want (fetch, weights);
    }
  return TRUE;
}

/* For a repository that has no safetensors which networks/ can run. */
static gboolean
need_other_format (GtHubFetch *fetch, GError **error)
{
  g_autofree const char **paths = gt_hub_fetch_list (fetch);
  g_autoptr (GPtrArray) candidates = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  gboolean has_safetensors = FALSE, has_pickles = FALSE;

  for (const char **path = paths; *path != NULL; path++)
    {
      /* Loading a folder looks no further. */
      const char *name = g_str_has_prefix (*path, "onnx/") ? *path + strlen ("onnx/") : *path;

      if (strchr (name, '/') == NULL && has_suffix (name, ".onnx"))
        g_ptr_array_add (candidates, (char *) *path);
      has_safetensors |= g_pattern_match_simple ("model*.safetensors", *path);
      has_pickles |= g_pattern_match_simple ("pytorch_model*.bin", *path)
                     || g_str_has_suffix (*path, ".pt") || g_str_has_suffix (*path, ".pth");
    }

  if (candidates->len > 0)
    {
      const char *onnx = gt_choose_onnx_file ((const char *const *) candidates->pdata, error);
      if (onnx != NULL)
        want_onnx (fetch, onnx);
      return onnx != NULL;
    }

  g_autoptr (GError) cause = NULL;
  const char *gguf = gt_choose_gguf_file (paths, &cause);
  if (gguf != NULL)
    return need_gguf (fetch, gguf, error);
  if (cause != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
  if (has_safetensors)
    return gt_fail (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("this architecture runs only from an ONNX file, and the repository has none"));
  if (has_pickles)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the repository has only pickled weights, which can run any code when "
                       "loaded; look for one with safetensors or ONNX"));
  return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                  _ ("the repository has no model.safetensors, and no ONNX file at its top or in "
                     "onnx/"));
}

static gboolean
need_weights (GtHubFetch *fetch, GError **error)
{
  if (!gt_hub_fetch_want (fetch, "config.json"))
    return need_other_format (fetch, error);

  g_auto (GtConfig) config = { gt_hub_fetch_now (fetch, "config.json", error) };
  if (config.file == NULL || (config.object = gt_json_read_file (config.file, NULL, error)) == NULL)
    return FALSE;
  if (gt_language_model_check (&config, NULL))
    gt_hub_fetch_want (fetch, "chat_template.json");
  else if (!gt_network_is_known (config.object) && !gt_speech_model_check (&config, NULL))
    return need_other_format (fetch, error);
  if (gt_hub_fetch_want (fetch, "model.safetensors"))
    return TRUE;
  return gt_hub_fetch_want (fetch, GT_SHARD_INDEX) ? need_shards (fetch, error)
                                                   : need_other_format (fetch, error);
}

static gboolean
need_settings (GtHubFetch *fetch, GError **error)
{
  static const char *const settings[] = {
    "chat_template.jinja",
    "config.json",
    "config_sentence_transformers.json",
    "genai_config.json",
    "generation_config.json",
    "labels.txt",
    "preprocessor_config.json",
    "sentence_bert_config.json",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    gt_hub_fetch_want (fetch, settings[i]);
  /* A model of images has none. */
  gt_need_tokenizer (fetch, NULL, NULL);
  return !gt_hub_fetch_want (fetch, "modules.json") || need_modules (fetch, error);
}

gboolean
gt_need_model (GtHubFetch *fetch, gconstpointer unused, GError **error)
{
  return need_weights (fetch, error) && need_settings (fetch, error);
}

gboolean
gt_need_file (GtHubFetch *fetch, gconstpointer path, GError **error)
{
  if (!gt_hub_fetch_require (fetch, path, error))
    return FALSE;
  if (has_suffix (path, ".gguf"))
    return need_gguf (fetch, path, error);
  if (!has_suffix (path, ".onnx"))
    return TRUE;
  /* Without the settings, a task would take the file as a bare one, and guess. */
  want_onnx (fetch, path);
  return need_settings (fetch, error);
}
