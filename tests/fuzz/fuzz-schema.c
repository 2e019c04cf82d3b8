/* A JSON schema, and after a NUL, bytes that choose the tokens of a reply. */
#include "gtensor/text/schema/grammar.h"
#include "tests/fuzz/fuzz.h"

#define BUDGET 48

/* As JSON spells them. They follow a token for each byte. */
static const char *const words[] = {
  "the", "é中",  "\\\":", "\\\",\\\"", "\\\"}",     "\\\"]",   "{\\\"",  "[[",
  "},{", "true", "10",    ".5e",       "\\\\ud83d", "\\\\u00", ",\\n  ",
};

#define N_IDS (256 + (int) G_N_ELEMENTS (words))

static GtTokenizer *
make_tokenizer (void)
{
  GString *json = g_string_new ("{\"decoder\": {\"type\": \"ByteFallback\"},"
                                " \"model\": {\"type\": \"BPE\", \"merges\": [], \"vocab\": {");

  for (int id = 0; id < N_IDS; id++)
    if (id < 256)
      g_string_append_printf (json, "%s\"<0x%02X>\": %d", id > 0 ? "," : "", id, id);
    else
      g_string_append_printf (json, ",\"%s\": %d", words[id - 256], id);

  g_autoptr (GBytes) bytes = g_string_free_to_bytes (g_string_append (json, "}}}"));
  return gt_tokenizer_new_from_bytes (bytes, NULL);
}

/* There is no dead end, and a reply ends in time unless even the shortest is too long. */
static void
reply (GtConstraint *constraint, GtDecodeStream *stream, const guint8 *picks, gsize n_picks)
{
  for (gsize i = 0; i < BUDGET; i++)
    {
      float logits[N_IDS] = { 0 };
      gint64 n_allowed = gt_constraint_mask (constraint, logits, N_IDS, BUDGET - i);

      if (n_allowed == 0)
        {
          g_assert_true (gt_constraint_is_complete (constraint));
          return;
        }

      gint32 id = 0;
      for (gint64 n_skipped = (i < n_picks ? picks[i] : i) % n_allowed;
           logits[id] != 0 || n_skipped-- > 0;)
        id++;
      g_assert_true (gt_constraint_accept (constraint, id));
      g_assert_true (gt_decode_stream_push (stream, id, NULL));
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static GtTokenizer *tokenizer;
  static GtTokenTrie *tokens;
  g_autofree char *json = g_strndup (size > 0 ? (const char *) data : "", size);
  gsize n_read = MIN (strlen (json) + 1, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GtSchema) schema = gt_schema_new (json, &error);

  if (schema == NULL)
    {
      fuzz_check_error (error);
      return 0;
    }
  if (tokenizer == NULL)
    {
      tokenizer = make_tokenizer ();
      tokens = gt_token_trie_new (tokenizer, NULL);
    }

  g_autoptr (GtConstraint) constraint = gt_constraint_new (schema, tokens);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_auto (GtDecodeStream) stream = { 0 };

  gt_tokenizer_start_decoding (tokenizer, FALSE, &stream);
  reply (constraint, &stream, data + n_read, size - n_read);
  gt_decode_stream_flush (&stream);
  if (gt_constraint_is_complete (constraint))
    json_parser_load_from_data (parser, stream.text->str, -1, &error);
  else
    g_assert_cmpint (((GtChoice *) schema->choices->pdata[0])->shortest[GT_MAX_SCHEMA_DEPTH], >,
                     BUDGET);
  g_assert_no_error (error);
  return 0;
}
