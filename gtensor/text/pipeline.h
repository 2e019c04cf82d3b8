/* The parts of a tokenizer, which a reader of files fills in. */
#pragma once

#include "gtensor/text/models/subword.h"
#include "gtensor/text/steps/step.h"
#include "gtensor/text/tokenizer.h"

#define GT_MAX_TEMPLATE_ITEMS 64

/* In a template, these stand for the tokens of the first and the second text. */
#define GT_TEMPLATE_TEXT (-1)
#define GT_TEMPLATE_PAIR (-2)

typedef struct
{
  gint32 id;
  guint8 type_id;
} GtTemplateItem;

/* The special tokens around a text or a pair. Each text is in it at most once. */
typedef struct
{
  GtTemplateItem items[GT_MAX_TEMPLATE_ITEMS];
  int length;
} GtTemplate;

/* Tokens that are found in a text as they are, before it is split into words. */
typedef struct
{
  GtPairMap trie;
  /* By first byte. */
  guint8 can_start[256];
} GtAddedTokens;

struct GtTokenizer
{
  GtObject object;
  GtAddedTokens raw_tokens;
  GtSteps normalizer;
  GtAddedTokens normalized_tokens;
  GtSteps pre_tokenizer;
  GtSubwordModel model;
  /* Offsets leave out a token's spaces, except perhaps one that was put before the text. */
  gboolean trims_offsets, keeps_prefix_space;
  GtTemplate single, pair;
  GtDecoder decoder;
  gint32 pad_id;
  gint64 max_length;
};

/* It has no model yet, adds no special tokens, and decodes by joining tokens with spaces. */
GtTokenizer *gt_tokenizer_new (void);

typedef struct
{
  const char *content;
  /* Unless the vocabulary has the token already. */
  gint64 id;
  gboolean is_special, is_normalized, is_single_word, strips_left, strips_right;
} GtAddedToken;

/* Needs the normalizer and the model's vocabulary. */
void gt_tokenizer_add_token (GtTokenizer *self, const GtAddedToken *token, GtWork *work);

/* The tokens of one text, with offsets in its bytes, and without the template's. The caller has
 * checked that it is UTF-8. Progress moves through @range. */
void gt_tokenizer_tokenize (const GtTokenizer *self, const char *text, gsize length,
                            const GtEncodeOptions *options, GtProgressRange range, GtTokens *tokens,
                            GtWork *work);
