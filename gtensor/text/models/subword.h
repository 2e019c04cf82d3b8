/* The models that cut a word into tokens: WordPiece, BPE and Unigram. */
#pragma once

#include "gtensor/text/models/vocabulary.h"

typedef struct
{
  gint32 id;
  /* In bytes. */
  guint32 start, end;
} GtToken;

typedef GT_ARRAY (GtToken) GtTokens;

/* A model's result for one word, and memory that it reuses for the next. Starts zeroed. */
typedef struct
{
  GtTokens tokens;
  GtTokens characters;
  GT_ARRAY (struct GtBpeSymbol) symbols;
  GT_ARRAY (guint64) heap;
  GT_ARRAY (struct GtUnigramPath) paths;
} GtSubwordScratch;

void gt_subword_scratch_clear (GtSubwordScratch *scratch);

typedef struct GtSubwordModel GtSubwordModel;

/* Appends to the scratch's tokens, which are empty. The word is not. */
typedef void GtTokenizeFunc (const GtSubwordModel *model, const char *word, gsize length,
                             GtSubwordScratch *scratch, GtWork *work);

GtTokenizeFunc gt_wordpiece_tokenize, gt_bpe_tokenize, gt_unigram_tokenize;

struct GtSubwordModel
{
  GtTokenizeFunc *tokenize;
  GtVocabulary vocabulary;
  /* -1 if there is none. */
  gint32 unknown_id;
  /* Whether an unknown character becomes the tokens <0x00> to <0xFF>, and their ids or -1. */
  gboolean has_byte_fallback;
  gint32 byte_ids[256];

  /* WordPiece. The node is where “##” leads in the trie. */
  guint32 continuation_node;
  gsize max_word_characters;

  /* BPE. */
  GtPairMap merges;
  guint32 last_rank;
  gboolean fuses_unknown;
  gboolean ignores_merges;

  /* Unigram. */
  double lowest_score;
};

void gt_subword_model_clear (GtSubwordModel *model);

/* These three need the whole vocabulary. Merges come in order of rank, after the special tokens. */
void gt_subword_model_enable_byte_fallback (GtSubwordModel *model);
void gt_wordpiece_set_prefix (GtSubwordModel *model, const char *prefix);
void gt_bpe_add_merge (GtSubwordModel *model, const char *left, gsize left_length,
                       const char *right, gsize right_length, GtWork *work);

/* Whether the byte fallback has a token for each of these bytes. */
gboolean gt_subword_model_has_bytes (const GtSubwordModel *model, const char *text, gsize length);

/* The unknown token's id. Fails if there is none. */
gint32 gt_subword_model_need_unknown (const GtSubwordModel *model, GtWork *work);
