/* WordPiece takes the longest piece each time. A word that it cannot finish is unknown. */
#include "gtensor/text/characters.h"
#include "gtensor/text/models/subword.h"

#define NO_NODE G_MAXUINT32

void
gt_wordpiece_set_prefix (GtSubwordModel *model, const char *prefix)
{
  const GtPair *edge =
      gt_trie_follow (&model->vocabulary.trie, GT_TRIE_ROOT, prefix, strlen (prefix));

  model->continuation_node = edge != NULL ? edge->value : *prefix == '\0' ? GT_TRIE_ROOT : NO_NODE;
}

void
gt_wordpiece_tokenize (const GtSubwordModel *model, const char *word, gsize length,
                       GtSubwordScratch *scratch, GtWork *work)
{
  const char *at = word, *end = word + length;
  gboolean is_known = length <= model->max_word_characters
                      || gt_utf8_count (word, length) <= model->max_word_characters;

  while (is_known && at < end && gt_work_continues (work))
    {
      GtToken token = { .start = at - word };
      guint32 node = at == word ? GT_TRIE_ROOT : model->continuation_node;

      token.id = gt_trie_find_longest (&model->vocabulary.trie, node, &model->vocabulary, &at, end);
      token.end = at - word;
      is_known = token.id >= 0;
      gt_array_append (&scratch->tokens, token, work);
    }
  if (!is_known)
    {
      GtToken token = { gt_subword_model_need_unknown (model, work), 0, length };

      scratch->tokens.length = 0;
      gt_array_append (&scratch->tokens, token, work);
    }
}
