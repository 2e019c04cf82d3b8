#include "gtensor/cli/tasks/task.h"

#include <inttypes.h>
#include <stdio.h>

static gboolean special_option;

static const GOptionEntry options[] = {
  { "special", 0, 0, G_OPTION_ARG_NONE, &special_option,
    N_ ("Take the spelling of a special token as that token, not as text") },
  JSON_OPTION,
  G_OPTION_ENTRY_NULL,
};

static gboolean
add_tokens (JsonBuilder *json, GTensorEncoding *encoding, const gint64 *ids, gsize length,
            GError **error)
{
  g_auto (GStrv) tokens = g_tensor_encoding_get_tokens (encoding, error);
  g_autoptr (GTensor) spans = tokens ? g_tensor_encoding_get_offsets (encoding, error) : NULL;
  g_autofree gint64 *offsets = spans ? g_tensor_to_ints (spans, &(gsize){ 0 }, error) : NULL;
  if (offsets == NULL)
    return FALSE;

  json_builder_begin_array (json_builder_set_member_name (json_builder_begin_object (json), "ids"));
  for (gsize i = 0; i < length; i++)
    add_int (json, NULL, ids[i]);
  json_builder_begin_array (json_builder_set_member_name (json_builder_end_array (json), "tokens"));
  for (gsize i = 0; i < length; i++)
    add_text (json, NULL, tokens[i]);
  json_builder_begin_array (
      json_builder_set_member_name (json_builder_end_array (json), "offsets"));
  for (gsize i = 0; i < length; i++)
    {
      add_int (json_builder_begin_array (json), NULL, offsets[2 * i]);
      add_int (json, NULL, offsets[2 * i + 1]);
      json_builder_end_array (json);
    }
  json_builder_end_object (json_builder_end_array (json));
  return TRUE;
}

static gboolean
report (JsonBuilder *json, GTensorTokenizer *tokenizer, const char *text, GError **error)
{
  g_autoptr (GTensorEncoding) encoding = g_tensor_tokenizer_encode_full (
      tokenizer, text, NULL, 0, special_option ? G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL : 0, error);
  gsize length = 0;
  g_autofree gint64 *ids = encoding ? g_tensor_encoding_get_ids (encoding, &length, error) : NULL;

  if (ids == NULL)
    return FALSE;
  if (json_option)
    return add_tokens (json, encoding, ids, length, error);
  for (gsize i = 0; i < length; i++)
    printf ("%s%" PRId64, i > 0 ? " " : "", ids[i]);
  putchar ('\n');
  return TRUE;
}

static gboolean
run (const char *path, char **arguments, GError **error)
{
  g_autoptr (GTensorTokenizer) tokenizer = g_tensor_tokenizer_new_from_file (path, error);
  g_auto (GStrv) texts = tokenizer != NULL ? read_texts (arguments, error) : NULL;
  g_autoptr (JsonBuilder) json = start_report ();

  if (texts == NULL)
    return FALSE;
  for (char **text = texts; *text != NULL; text++)
    if (!report (json, tokenizer, *text, error))
      return FALSE;
  end_report (json);
  return TRUE;
}

const Command tokenize_command = {
  .name = "tokenize",
  .parameters = N_ ("MODEL [TEXT...]"),
  .summary = N_ ("Prints the ids of each text's tokens. Without texts, it reads lines."),
  .options = options,
  .kind = COMMAND_TOKENIZES,
  .run = run,
};
