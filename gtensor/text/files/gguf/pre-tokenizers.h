/* The pre-tokenizers of byte-level vocabularies. A GGUF file has only the name of its own. */
#pragma once

#include "gtensor/text/pipeline.h"

#define GT_SENTENCEPIECE_SPACE "▁"

typedef struct
{
  /* The first is the one that is written. */
  const char *names[8];
  /* Applied in turn. A match is a word. */
  struct
  {
    GtMatchFunc *match;
    const char *regex;
  } splits[4];
  gboolean ignores_merges;
  /* Unless the file says otherwise. */
  gboolean adds_bos, composes;
} GtGgufPreTokenizer;

/* NULL if there is none of that name. */
const GtGgufPreTokenizer *gt_gguf_pre_tokenizer_find (const char *name);

void gt_gguf_pre_tokenizer_add_steps (const GtGgufPreTokenizer *self, GtSteps *steps, GtWork *work);

/* The one that has the steps of @tokenizer and treats merges as it does, or NULL. */
const GtGgufPreTokenizer *gt_gguf_pre_tokenizer_identify (const GtTokenizer *tokenizer,
                                                          GtWork *work);
