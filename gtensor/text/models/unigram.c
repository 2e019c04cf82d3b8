/* Unigram takes the pieces whose scores have the highest sum, by Viterbi's algorithm. */
#include "gtensor/text/characters.h"
#include "gtensor/text/models/subword.h"

/* An unknown character scores this much below the worst piece, as in SentencePiece. */
#define UNKNOWN_PENALTY 10

/* The best way to reach a byte of the word. */
typedef struct GtUnigramPath
{
  double score;
  /* Of its last piece. The length is 0 until there is a way, and the id -1 for an unknown one. */
  guint32 length;
  gint32 id;
} Path;

static inline void
offer (Path *from, gsize length, gint32 id, double score)
{
  score += from->score;
  if (from[length].length == 0 || score > from[length].score)
    from[length] = (Path){ score, length, id };
}

static void
offer_pieces (const GtSubwordModel *model, const char *start, const char *end, Path *from)
{
  const GtVocabulary *vocabulary = &model->vocabulary;
  const char *second = g_utf8_next_char (start);
  gboolean is_known = FALSE;
  guint32 node = GT_TRIE_ROOT;
  const GtPair *edge;

  for (const char *at = start;
       at < end && (edge = gt_pair_map_find (&vocabulary->trie, node, gt_utf8_read (&at))) != NULL;
       node = edge->value)
    if (gt_vocabulary_is_piece (vocabulary, edge->id))
      {
        offer (from, at - start, edge->id, vocabulary->entries.items[edge->id].score);
        is_known |= at == second;
      }
  if (!is_known)
    offer (from, second - start, -1, model->lowest_score - UNKNOWN_PENALTY);
}

void
gt_unigram_tokenize (const GtSubwordModel *model, const char *word, gsize length,
                     GtSubwordScratch *scratch, GtWork *work)
{
  if (!gt_array_reserve (&scratch->paths, length + 1, work))
    return;

  Path *paths = memset (scratch->paths.items, 0, (length + 1) * sizeof (Path));
  for (const char *at = word; at < word + length && gt_work_continues (work);
       at = g_utf8_next_char (at))
    offer_pieces (model, at, word + length, &paths[at - word]);

  GtTokens *tokens = &scratch->tokens;
  for (gsize start, end = length; end > 0 && gt_work_continues (work); end = start)
    {
      gint32 id = paths[end].id;

      /* A run of unknown characters is one token. */
      start = end - paths[end].length;
      while (id < 0 && start > 0 && paths[start].id < 0)
        start -= paths[start].length;

      if (id < 0 && gt_subword_model_has_bytes (model, word + start, end - start))
        for (gsize i = end; i > start; i--)
          gt_array_append (tokens, ((GtToken){ model->byte_ids[(guchar) word[i - 1]], start, end }),
                           work);
      else
        {
          GtToken token = { id >= 0 ? id : gt_subword_model_need_unknown (model, work), start,
                            end };
          gt_array_append (tokens, token, work);
        }
    }

  for (gsize i = 0; i < tokens->length / 2; i++)
    {
      GtToken last = tokens->items[tokens->length - 1 - i];

      tokens->items[tokens->length - 1 - i] = tokens->items[i];
      tokens->items[i] = last;
    }
}
