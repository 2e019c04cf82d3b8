/* Byte-pair encoding merges neighbours, the pair of the lowest rank first, and of those the
 * leftmost. */
#include "gtensor/text/characters.h"
#include "gtensor/text/models/subword.h"

/* How many new characters a window takes for each token that it overlaps. */
#define STRIDE 24

/* A node of a linked list. */
typedef struct GtBpeSymbol
{
  gint32 id;
  gint32 previous, next;
  /* With the next symbol, or NULL. */
  const GtPair *merge;
} Symbol;

void
gt_bpe_add_merge (GtSubwordModel *model, const char *left, gsize left_length, const char *right,
                  gsize right_length, GtWork *work)
{
  const GtVocabulary *vocabulary = &model->vocabulary;
  const GtPair *first = gt_trie_follow (&vocabulary->trie, GT_TRIE_ROOT, left, left_length);
  const GtPair *both =
      first != NULL ? gt_trie_follow (&vocabulary->trie, first->value, right, right_length) : NULL;
  gint32 second_id = gt_vocabulary_find (vocabulary, right, right_length);

  if (both == NULL || both->id < 0 || first->id < 0 || second_id < 0)
    gt_work_fail_invalid (
        work, _ ("the merge of “%.*s” and “%.*s” needs a token that is not in the vocabulary"),
        (int) left_length, left, (int) right_length, right);
  else if (gt_vocabulary_is_piece (vocabulary, both->id))
    {
      GtPair *merge = gt_pair_map_obtain (&model->merges, first->id, second_id, work);

      if (merge != NULL)
        {
          /* Of a merge that is listed twice, the later rank counts. */
          merge->value = ++model->last_rank;
          merge->id = both->id;
        }
    }
}

/* Without an unknown token, what is not in the vocabulary is dropped. It then takes up no bytes, so
 * that offsets are those of the tokenizers library. */
static void
list_characters (const GtSubwordModel *model, const char *word, gsize length, GtTokens *characters,
                 GtWork *work)
{
  gboolean follows_unknown = FALSE;
  guint32 offset = 0;

  characters->length = 0;
  if (!gt_array_reserve (characters, length, work))
    return;
  for (const char *at = word; at < word + length && gt_work_continues (work);)
    {
      const char *start = at;
      const GtPair *edge =
          gt_pair_map_find (&model->vocabulary.trie, GT_TRIE_ROOT, gt_utf8_read (&at));
      GtToken *items = characters->items;
      guint32 end = offset + (at - start);
      gboolean is_unknown = FALSE;

      if (edge != NULL && gt_vocabulary_is_piece (&model->vocabulary, edge->id))
        items[characters->length++] = (GtToken){ edge->id, offset, end };
      else if (gt_subword_model_has_bytes (model, start, at - start))
        for (; offset < end; offset++)
          items[characters->length++] =
              (GtToken){ model->byte_ids[(guchar) *start++], offset, offset + 1 };
      else if (model->unknown_id < 0)
        continue;
      else
        {
          is_unknown = TRUE;
          if (follows_unknown && model->fuses_unknown)
            items[characters->length - 1].end = end;
          else
            items[characters->length++] = (GtToken){ model->unknown_id, offset, end };
        }
      follows_unknown = is_unknown;
      offset = end;
    }
}

/* Looks up the merge of a symbol with the next, and puts it on the heap by rank and position. */
static inline void
queue_merge (const GtSubwordModel *model, GtSubwordScratch *scratch, gint32 index)
{
  Symbol *symbol = &scratch->symbols.items[index];
  guint64 *heap = scratch->heap.items;

  symbol->merge =
      symbol->next < (gint32) scratch->symbols.length
          ? gt_pair_map_find (&model->merges, symbol->id, scratch->symbols.items[symbol->next].id)
          : NULL;
  if (symbol->merge == NULL)
    return;

  guint64 key = (guint64) symbol->merge->value << 32 | index;
  gsize i = scratch->heap.length++;
  for (; i > 0 && heap[(i - 1) / 2] > key; i = (i - 1) / 2)
    heap[i] = heap[(i - 1) / 2];
  heap[i] = key;
}

static inline guint64
pop_merge (GtSubwordScratch *scratch)
{
  guint64 *heap = scratch->heap.items;
  gsize length = --scratch->heap.length, i = 0;
  guint64 top = heap[0], last = heap[length];

  for (gsize child = 1; child < length; i = child, child = 2 * i + 1)
    {
      child += heap[child + 1] < heap[child];
      if (last <= heap[child])
        break;
      heap[i] = heap[child];
    }
  heap[i] = last;
  return top;
}

/* Appends the tokens of the characters from @start to @end, with offsets that count characters. */
static void
merge_window (const GtSubwordModel *model, gsize start, gsize end, GtSubwordScratch *scratch,
              GtWork *work)
{
  gint32 count = end - start;

  /* Each merge takes one pair off the heap, and adds at most two. */
  if (!gt_array_reserve (&scratch->symbols, end - start, work)
      || !gt_array_reserve (&scratch->heap, 2 * (end - start), work))
    return;

  Symbol *symbols = scratch->symbols.items;
  scratch->symbols.length = count;
  scratch->heap.length = 0;
  for (gint32 i = 0; i < count; i++)
    symbols[i] = (Symbol){ scratch->characters.items[start + i].id, i - 1, i + 1 };
  for (gint32 i = 0; i < count; i++)
    queue_merge (model, scratch, i);

  while (scratch->heap.length > 0 && gt_work_continues (work))
    {
      guint64 key = pop_merge (scratch);
      gint32 index = (guint32) key;
      Symbol *symbol = &symbols[index];

      if (symbol->merge == NULL || symbol->merge->value != key >> 32)
        continue;
      symbol->id = symbol->merge->id;
      symbols[symbol->next].merge = NULL;
      symbol->next = symbols[symbol->next].next;
      if (symbol->next < count)
        symbols[symbol->next].previous = index;
      if (symbol->previous >= 0)
        queue_merge (model, scratch, symbol->previous);
      queue_merge (model, scratch, index);
    }

  for (gint32 i = 0; i < count; i = symbols[i].next)
    gt_array_append (&scratch->tokens,
                     ((GtToken){ symbols[i].id, start + i, start + symbols[i].next }), work);
}

/* One heap for a long word would be slow, so it is merged in windows that overlap by some tokens.
 * That is exact: tokens are a word's encoding if each two neighbours are the encoding of their own
 * text, which holds across a seam if the new window starts with the token that was there. */
static void
merge_in_windows (const GtSubwordModel *model, GtSubwordScratch *scratch, GtWork *work)
{
  GtTokens *tokens = &scratch->tokens;
  gsize overlap = 2;

  for (gsize end = 0; end < scratch->characters.length && gt_work_continues (work);)
    {
      gsize n_kept = tokens->length - MIN (overlap, tokens->length);
      GtToken seam = n_kept > 0 ? tokens->items[n_kept] : (GtToken){ 0 };
      gsize n_before = tokens->length;
      gsize next_end = MIN (end + STRIDE * overlap, scratch->characters.length);

      merge_window (model, seam.start, next_end, scratch, work);
      if (work->error != NULL)
        return;
      if (n_kept > 0 && tokens->items[n_before].end != seam.end)
        {
          tokens->length = n_before;
          overlap *= 2;
          continue;
        }
      memmove (tokens->items + n_kept, tokens->items + n_before,
               (tokens->length - n_before) * sizeof (GtToken));
      tokens->length -= n_before - n_kept;
      end = next_end;
    }
}

void
gt_bpe_tokenize (const GtSubwordModel *model, const char *word, gsize length,
                 GtSubwordScratch *scratch, GtWork *work)
{
  gint32 whole = model->ignores_merges ? gt_vocabulary_find (&model->vocabulary, word, length) : -1;

  if (gt_vocabulary_is_piece (&model->vocabulary, whole))
    {
      gt_array_append (&scratch->tokens, ((GtToken){ whole, 0, length }), work);
      return;
    }

  list_characters (model, word, length, &scratch->characters, work);
  merge_in_windows (model, scratch, work);
  for (gsize i = 0; i < scratch->tokens.length; i++)
    {
      GtToken *token = &scratch->tokens.items[i];

      token->start = scratch->characters.items[token->start].start;
      token->end = scratch->characters.items[token->end - 1].end;
    }
}
