/* Constrains replies for text/test_schema.py, with the tokenizer.json that is its argument. It
 * answers each line of its input with one line:
 *
 *   schema JSON           “ok”, or the error
 *   sample SEED BUDGET    the ids of a random reply
 *   check ID...           “whole”, “partial” or “refused” */
#include "gtensor/text/schema/token-trie.h"

#include <json-glib/json-glib.h>
#include <stdio.h>

#define NO_LIMIT G_MAXINT64

static GtTokenizer *tokenizer;
static GtTokenTrie *tokens;
static GtSchema *schema;
static float *logits;
static gint32 n_ids;

static gint64
mask (GtConstraint *constraint, gint64 n_left)
{
  memset (logits, 0, n_ids * sizeof *logits);
  return gt_constraint_mask (constraint, logits, n_ids, n_left);
}

/* An even draw would give little but words. This prefers tokens that start with a random byte, or
 * else with one that has a meaning in JSON. */
static gint32
draw (GRand *random)
{
  static const char syntax[] = "\"\"\"\\\\u,,]}-.ed0 \n";
  char wanted = g_rand_boolean (random) ? syntax[g_rand_int (random) % strlen (syntax)]
                                        : (char) g_rand_int (random);
  gt_autofree gint32 *ids = gt_alloc_n (n_ids, sizeof *ids, NULL);
  gint32 count = 0;

  for (int takes_any = 0; count == 0 && takes_any < 2; takes_any++)
    for (gint32 id = 0; id < n_ids; id++)
      if (logits[id] == 0
          && (takes_any || tokens->bytes.items[tokens->tokens.items[id].offset] == wanted))
        ids[count++] = id;
  return ids[g_rand_int_range (random, 0, count)];
}

static void
sample (guint32 seed, gint64 n_left)
{
  g_autoptr (GtConstraint) constraint = gt_constraint_new (schema, tokens);
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) error = NULL;
  g_auto (GtDecodeStream) stream = { 0 };

  gt_tokenizer_start_decoding (tokenizer, FALSE, &stream);
  while (mask (constraint, n_left--) > 0)
    {
      gint32 id = draw (random);

      g_assert_true (gt_constraint_accept (constraint, id));
      g_assert_true (gt_decode_stream_push (&stream, id, NULL));
      printf ("%d ", id);
      if (gt_constraint_is_complete (constraint) && g_rand_int_range (random, 0, 8) == 0)
        break;
    }
  g_assert_true (gt_constraint_is_complete (constraint));
  gt_decode_stream_flush (&stream);
  json_parser_load_from_data (parser, stream.text->str, -1, &error);
  g_assert_no_error (error);
}

static const char *
check (char **ids)
{
  g_autoptr (GtConstraint) constraint = gt_constraint_new (schema, tokens);

  for (; *ids != NULL; ids++)
    {
      gint32 id = g_ascii_strtoll (*ids, NULL, 10);

      /* The mask has shortcuts that accepting lacks. */
      mask (constraint, NO_LIMIT);
      for (gint32 other = id % 61; other < n_ids; other += 61)
        g_assert_true (logits[other] == 0 || !gt_constraint_accept (constraint, other));
      g_assert_cmpint (gt_constraint_accept (constraint, id), ==, logits[id] == 0);
      if (logits[id] != 0)
        return "refused";
    }
  return gt_constraint_is_complete (constraint) ? "whole" : "partial";
}

static void
answer (const char *line)
{
  g_auto (GStrv) words = g_strsplit (line, " ", 0);
  g_autoptr (GError) error = NULL;

  if (g_str_equal (words[0], "schema"))
    {
      gt_unref (schema);
      schema = gt_schema_new (line + strlen ("schema"), &error);
      printf ("%s", schema != NULL ? "ok" : error->message);
    }
  else if (g_str_equal (words[0], "sample"))
    sample (g_ascii_strtoll (words[1], NULL, 10), g_ascii_strtoll (words[2], NULL, 10));
  else
    printf ("%s", check (words + 1));
}

int
main (int argc, char **argv)
{
  g_autoptr (GFile) file = g_file_new_for_path (argv[1]);
  g_autoptr (GError) error = NULL;
  g_autofree char *line = NULL;
  size_t capacity = 0;

  tokenizer = gt_tokenizer_new_from_file (file, NULL, &error);
  g_assert_no_error (error);
  tokens = gt_token_trie_new (tokenizer, &error);
  g_assert_no_error (error);
  n_ids = gt_tokenizer_get_vocabulary_size (tokenizer);
  logits = g_new (float, n_ids);

  while (getline (&line, &capacity, stdin) > 0)
    {
      answer (g_strchomp (line));
      printf ("\n");
      fflush (stdout);
    }
  return 0;
}
