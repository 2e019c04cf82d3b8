#include "gtensor/text/schema/token-trie.h"

#include "gtensor/text/characters.h"
#include "gtensor/text/schema/characters.h"

typedef struct
{
  const char *bytes;
  gint32 id;
  guint8 length;
} Entry;

static void
dispose (GtObject *object)
{
  GtTokenTrie *self = (GtTokenTrie *) object;

  gt_free (self->bytes.items);
  gt_free (self->tokens.items);
  gt_free (self->n_plain_characters.items);
  gt_free (self->all.nodes.items);
  gt_free (self->all.ids.items);
  gt_free (self->not_plain.nodes.items);
  gt_free (self->not_plain.ids.items);
}

static gsize
count_plain_characters (const char *bytes, gsize length)
{
  for (gsize i = 0; i < length; i++)
    if (!gt_is_plain_in_string (bytes[i]))
      return 0;
  return g_utf8_validate_len (bytes, length, NULL) ? gt_utf8_count (bytes, length) : 0;
}

static const char *
skip_spaces (const GString *text)
{
  return text->str + strspn (text->str, " ");
}

static void
add_token (GtTokenTrie *self, const GString *bytes, const GString *as_first, GtWork *work)
{
  GtTokenBytes token = { self->bytes.length, bytes->len <= GT_MAX_TRIE_DEPTH ? bytes->len : 0,
                         g_str_equal (skip_spaces (bytes), skip_spaces (as_first)) };

  for (gsize i = 0; i < token.length; i++)
    gt_array_append (&self->bytes, bytes->str[i], work);
  gt_array_append (&self->tokens, token, work);
  gt_array_append (&self->n_plain_characters, count_plain_characters (bytes->str, token.length),
                   work);
}

static int
compare_entries (const void *first, const void *second)
{
  const Entry *a = first, *b = second;
  int order = memcmp (a->bytes, b->bytes, MIN (a->length, b->length));

  return order != 0 ? order : a->length - b->length;
}

/* Adds the node for sorted entries that share their first @depth bytes, and its descendants. */
static void
add_node (GtByteTrie *trie, const Entry *at, const Entry *end, int depth, GtWork *work)
{
  gsize index = trie->nodes.length;
  GtTrieNode node = { .first_id = trie->ids.length, .byte = depth > 0 ? at->bytes[depth - 1] : 0 };

  if (!gt_array_append (&trie->nodes, node, work))
    return;
  for (; at < end && at->length == depth; at++)
    gt_array_append (&trie->ids, at->id, work);
  while (at < end)
    {
      const Entry *first = at;

      while (at < end && at->bytes[depth] == first->bytes[depth])
        at++;
      add_node (trie, first, at, depth + 1, work);
    }
  trie->nodes.items[index].end = trie->nodes.length;
}

static void
build_trie (GtByteTrie *trie, const Entry *entries, gsize count, GtWork *work)
{
  add_node (trie, entries, entries + count, 0, work);
  gt_array_append (&trie->nodes, (GtTrieNode){ .first_id = trie->ids.length }, work);
}

static void
build_tries (GtTokenTrie *self, GtWork *work)
{
  gt_autofree Entry *entries =
      gt_alloc_n (self->tokens.length, sizeof (Entry), gt_work_error (work));
  gsize count = 0, n_not_plain = 0;

  if (entries == NULL || work->error != NULL)
    return;
  for (gsize id = 0; id < self->tokens.length; id++)
    {
      GtTokenBytes token = self->tokens.items[id];

      if (token.length > 0)
        entries[count++] = (Entry){ self->bytes.items + token.offset, id, token.length };
    }
  qsort (entries, count, sizeof *entries, compare_entries);
  build_trie (&self->all, entries, count, work);

  for (gsize i = 0; i < count; i++)
    if (self->n_plain_characters.items[entries[i].id] == 0)
      entries[n_not_plain++] = entries[i];
  build_trie (&self->not_plain, entries, n_not_plain, work);
}

GtTokenTrie *
gt_token_trie_new (const GtTokenizer *tokenizer, GError **error)
{
  static const GtObjectClass klass = { dispose };
  g_autoptr (GtTokenTrie) self = gt_object_new0 (&klass, sizeof *self);
  g_autoptr (GString) bytes = g_string_new (NULL);
  g_autoptr (GString) as_first = g_string_new (NULL);
  g_auto (GtDecodeStream) stream = { 0 };
  GtWork work = { 0 };

  gt_tokenizer_start_decoding (tokenizer, FALSE, &stream);
  if (stream.decoder->n_stripped > 0 && stream.decoder->stripped != ' ')
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("a schema needs a decoder that strips nothing but spaces"));

  for (gint64 id = 0; id < gt_tokenizer_get_vocabulary_size (tokenizer); id++)
    {
      gt_decode_stream_spell (&stream, id, FALSE, bytes);
      gt_decode_stream_spell (&stream, id, TRUE, as_first);
      add_token (self, bytes, as_first, &work);
    }
  build_tries (self, &work);
  return gt_work_finish (&work, error) ? g_steal_pointer (&self) : NULL;
}
