/* Tokens by id and by spelling. */
#pragma once

#include "gtensor/text/models/pair-map.h"

#define GT_MAX_TOKEN_BYTES 4096

typedef struct
{
  /* Unigram's log-probability. */
  double score;
  /* In the vocabulary's spellings. */
  guint32 offset;
  guint16 length;
  /* Ids may have gaps. */
  guint exists : 1;
  /* Whether the model may find it in a word. It never finds a special token. */
  guint is_piece : 1;
  guint is_special : 1;
  /* How an added token matches: only as a whole word, and with the spaces on either side. */
  guint is_single_word : 1;
  guint strips_left : 1;
  guint strips_right : 1;
} GtVocabularyEntry;

/* Starts zeroed. */
typedef struct
{
  GT_ARRAY (GtVocabularyEntry) entries;
  /* Each ends in a NUL, and may hold others. */
  GT_ARRAY (char) spellings;
  GtPairMap trie;
  /* These two bound the ids. */
  gsize n_added, n_expected;
} GtVocabulary;

void gt_vocabulary_clear (GtVocabulary *self);

/* Gives @id this spelling. Returns its entry, valid until the next call, or NULL on failure. */
GtVocabularyEntry *gt_vocabulary_add (GtVocabulary *self, gint64 id, const char *text, gsize length,
                                      GtWork *work);

/* The same, but the token cannot be found by this spelling. */
GtVocabularyEntry *gt_vocabulary_respell (GtVocabulary *self, gint64 id, const char *text,
                                          gsize length, GtWork *work);

/* The id, or -1. @text must be valid UTF-8. */
gint32 gt_vocabulary_find (const GtVocabulary *self, const char *text, gsize length);

/* The longest token at the start of a text, from @node of @trie on, and where it ends. With
 * @pieces, only pieces of that vocabulary count. Returns -1 if there is none. */
gint32 gt_trie_find_longest (const GtPairMap *trie, guint32 node, const GtVocabulary *pieces,
                             const char **at, const char *end);

/* NULL if there is no such token. */
static inline const GtVocabularyEntry *
gt_vocabulary_get (const GtVocabulary *self, gint64 id)
{
  return (guint64) id < self->entries.length && self->entries.items[id].exists
             ? &self->entries.items[id]
             : NULL;
}

static inline const char *
gt_vocabulary_spell (const GtVocabulary *self, const GtVocabularyEntry *entry)
{
  return self->spellings.items + entry->offset;
}

/* @id is -1, or that of a token. */
static inline gboolean
gt_vocabulary_is_piece (const GtVocabulary *self, gint32 id)
{
  return id >= 0 && self->entries.items[id].is_piece;
}
