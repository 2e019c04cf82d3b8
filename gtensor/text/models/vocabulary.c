#include "gtensor/text/models/vocabulary.h"

#include "gtensor/text/characters.h"

/* Keeps a small file from claiming much memory with one large id. */
#define MAX_UNUSED_IDS (1 << 18)
#define MAX_SPELLING_BYTES (64 << 20)

void
gt_vocabulary_clear (GtVocabulary *self)
{
  gt_free (self->entries.items);
  gt_free (self->spellings.items);
  gt_free (self->trie.slots);
}

GtVocabularyEntry *
gt_vocabulary_respell (GtVocabulary *self, gint64 id, const char *text, gsize length, GtWork *work)
{
  if ((guint64) id > MAX (self->n_added, self->n_expected) + MAX_UNUSED_IDS)
    gt_work_fail_invalid (work, _ ("the id %" PRId64 " is out of range"), id);
  else if (length > GT_MAX_TOKEN_BYTES)
    gt_work_fail_invalid (work, _ ("token %" PRId64 " is longer than %d bytes"), id,
                          GT_MAX_TOKEN_BYTES);
  else if (gt_utf8_measure_valid (text, length) < length)
    gt_work_fail_invalid (work, _ ("token %" PRId64 " is not valid UTF-8"), id);
  else if (self->spellings.length > MAX_SPELLING_BYTES)
    gt_work_fail_too_large (work);
  if (!gt_work_continues (work) || !gt_array_reserve (&self->entries, (gsize) id + 1, work)
      || !gt_array_reserve (&self->spellings, self->spellings.length + length + 1, work))
    return NULL;

  while (self->entries.length <= (gsize) id)
    self->entries.items[self->entries.length++] = (GtVocabularyEntry){ 0 };

  GtVocabularyEntry *entry = &self->entries.items[id];
  entry->exists = TRUE;
  entry->offset = self->spellings.length;
  entry->length = length;
  memcpy (self->spellings.items + entry->offset, text, length);
  self->spellings.items[entry->offset + length] = '\0';
  self->spellings.length += length + 1;
  return entry;
}

GtVocabularyEntry *
gt_vocabulary_add (GtVocabulary *self, gint64 id, const char *text, gsize length, GtWork *work)
{
  GtVocabularyEntry *entry = gt_vocabulary_respell (self, id, text, length, work);

  if (entry != NULL)
    gt_trie_insert (&self->trie, text, length, id, work);
  self->n_added++;
  return entry;
}

gint32
gt_vocabulary_find (const GtVocabulary *self, const char *text, gsize length)
{
  const GtPair *edge = gt_trie_follow (&self->trie, GT_TRIE_ROOT, text, length);

  return edge != NULL ? edge->id : -1;
}

gint32
gt_trie_find_longest (const GtPairMap *trie, guint32 node, const GtVocabulary *pieces,
                      const char **at, const char *end)
{
  const GtPair *edge;
  gint32 id = -1;

  for (const char *next = *at;
       next < end && (edge = gt_pair_map_find (trie, node, gt_utf8_read (&next))) != NULL;
       node = edge->value)
    if (pieces != NULL ? gt_vocabulary_is_piece (pieces, edge->id) : edge->id >= 0)
      {
        id = edge->id;
        *at = next;
      }
  return id;
}
