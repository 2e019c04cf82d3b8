/* One text's way through the pipeline: added tokens, the normalizer, the added tokens that match
 * normalized text, the pre-tokenizer, and the model. */
#include "gtensor/text/pipeline.h"

typedef struct
{
  const GtTokenizer *tokenizer;
  const GtEncodeOptions *options;
  const char *text;
  gsize length;
  GtProgressRange range;
  GtTokens *tokens;
  GtWork *work;
  GtPreTokenizing pre_tokenizing;
  GtAlignedText *normalized;
  GtSubwordScratch scratch;
} Run;

static inline gboolean
spells_space (const char *at)
{
  gunichar c = gt_utf8_peek (at);

  return c == gt_byte_to_unichar (' ') || gt_unichar_is_space (c);
}

static void
trim_offsets (const Run *run, GtToken *token, const char *spelling, const char *end)
{
  gsize n_leading = 0, n_trailing = 0;

  for (const char *at = spelling; at < end && spells_space (at); at = g_utf8_next_char (at))
    n_leading++;
  for (const char *at = end; at > spelling && spells_space (at = g_utf8_prev_char (at));)
    n_trailing++;
  if (n_leading == 1 && run->tokenizer->keeps_prefix_space
      && (run->tokens->length == 0 || token->start == 0))
    n_leading = 0;

  for (; n_leading > 0 && token->start < token->end; n_leading--)
    token->start += g_utf8_skip[(guchar) run->text[token->start]];
  for (; n_trailing > 0 && token->start < token->end; n_trailing--)
    token->end = gt_utf8_align (run->text, token->end - 1);
}

/* @token has offsets in @slice. */
static inline void
add_token (Run *run, GtSlice slice, GtToken token, const char *spelling, gsize length)
{
  guint32 last = slice.origins[token.end - 1];

  token.start = slice.origins[token.start];
  token.end = last + g_utf8_skip[(guchar) run->text[last]];
  if (run->options->wants_offsets && run->tokenizer->trims_offsets)
    trim_offsets (run, &token, spelling, spelling + length);
  gt_array_append (run->tokens, token, run->work);
}

static void
take_word (GtSlice word, gpointer data)
{
  Run *run = data;
  const GtSubwordModel *model = &run->tokenizer->model;
  GtTokens *tokens = &run->scratch.tokens;
  double fraction = gt_progress_range_at (run->range, (double) word.origins[0] / run->length);

  run->work->fraction = MAX (run->work->fraction, fraction);
  tokens->length = 0;
  model->tokenize (model, word.bytes, word.length, &run->scratch, run->work);
  for (gsize i = 0; i < tokens->length && gt_work_continues (run->work); i++)
    {
      const GtVocabularyEntry *entry = &model->vocabulary.entries.items[tokens->items[i].id];

      add_token (run, word, tokens->items[i], gt_vocabulary_spell (&model->vocabulary, entry),
                 entry->length);
    }
}

/* Whether any of the caller's bytes that became those from @start to @end of @slice is quoted. */
static gboolean
is_quoted (const Run *run, GtSlice slice, const char *start, const char *end)
{
  const GArray *quoted = run->options->quoted;
  guint32 first = slice.origins[start - slice.bytes], last = slice.origins[end - 1 - slice.bytes];
  guint low = 0;

  if (quoted == NULL)
    return FALSE;
  for (guint high = quoted->len; low < high;)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (quoted, GtOffsets, middle).end <= first)
        low = middle + 1;
      else
        high = middle;
    }
  return low < quoted->len && g_array_index (quoted, GtOffsets, low).start <= MAX (first, last);
}

/* The longest added token at *@at that is not both special and quoted, or -1. Quoted text may
 * lengthen a token's spelling into another's, and must not hide the first that way. */
static gint32
find_added (const Run *run, const GtAddedTokens *added, GtSlice slice, const char **at)
{
  const char *start = *at, *end = start;
  gint32 id =
      gt_trie_find_longest (&added->trie, GT_TRIE_ROOT, NULL, at, slice.bytes + slice.length);

  if (id < 0 || !run->tokenizer->model.vocabulary.entries.items[id].is_special
      || !is_quoted (run, slice, start, *at))
    return id;
  while (!is_quoted (run, slice, start, g_utf8_next_char (end)))
    end = g_utf8_next_char (end);
  *at = start;
  return gt_trie_find_longest (&added->trie, GT_TRIE_ROOT, NULL, at, end);
}

/* Adds the tokens of @added that are in @slice, and passes on the text around them. */
static void
split_at_added (Run *run, const GtAddedTokens *added, GtSlice slice,
                void (*pass_on) (Run *, GtSlice))
{
  if (slice.length == 0)
    return;

  const char *text = slice.bytes, *end = text + slice.length, *done = text;
  for (const char *at = text; added->trie.length > 0 && at < end && gt_work_continues (run->work);)
    {
      const char *start = at;
      gint32 id = added->can_start[(guchar) *at] ? find_added (run, added, slice, &at) : -1;
      if (id < 0)
        {
          at++;
          continue;
        }

      const GtVocabularyEntry *entry = &run->tokenizer->model.vocabulary.entries.items[id];
      if ((entry->is_special && !run->options->parses_special_tokens)
          || (entry->is_single_word
              && ((start > text && gt_unichar_is_word (gt_utf8_peek (g_utf8_prev_char (start))))
                  || (at < end && gt_unichar_is_word (gt_utf8_peek (at))))))
        continue;
      if (entry->strips_left)
        start = gt_utf8_skip_spaces_back (done, start);
      if (entry->strips_right)
        at = gt_utf8_skip_spaces (at, end);

      if (start > done)
        pass_on (run, gt_slice_cut (slice, done - text, start - text));
      add_token (run, slice, (GtToken){ id, start - text, at - text }, start, at - start);
      done = at;
    }
  if (end > done)
    pass_on (run, gt_slice_cut (slice, done - text, slice.length));
}

static void
take_normalized (Run *run, GtSlice slice)
{
  gt_steps_pre_tokenize (&run->pre_tokenizing, slice);
}

static void
take_raw (Run *run, GtSlice slice)
{
  slice = gt_steps_normalize (&run->tokenizer->normalizer, slice, run->normalized, run->work);
  split_at_added (run, &run->tokenizer->normalized_tokens, slice, take_normalized);
}

void
gt_tokenizer_tokenize (const GtTokenizer *self, const char *text, gsize length,
                       const GtEncodeOptions *options, GtProgressRange range, GtTokens *tokens,
                       GtWork *work)
{
  /* The text, two for the normalizer, and the pre-tokenizer's. */
  GtAlignedText buffers[3 + GT_MAX_STEPS];
  int n_buffers = 3 + self->pre_tokenizer.length;
  Run run = { self,       options,
              text,       length,
              range,      tokens,
              work,       { &self->pre_tokenizer, buffers + 3, take_word, &run, work },
              buffers + 1 };

  for (int i = 0; i < n_buffers; i++)
    buffers[i] = gt_aligned_text_for (length);
  tokens->length = 0;
  gt_aligned_text_set (buffers, text, length, work);
  split_at_added (&run, &self->raw_tokens, gt_aligned_text_view (buffers), take_raw);

  for (int i = 0; i < n_buffers; i++)
    gt_aligned_text_clear (&buffers[i]);
  gt_subword_scratch_clear (&run.scratch);
}
