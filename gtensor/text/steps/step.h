/* A normalizer and a pre-tokenizer are both lists of steps. Each step rewrites a text, or splits it
 * for the next step to take piece by piece. */
#pragma once

#include "gtensor/text/steps/aligned-text.h"
#include "gtensor/text/steps/pattern.h"

#define GT_MAX_STEPS 32

typedef struct GtStep GtStep;

/* Appends to @out, which is empty. @text is not. */
typedef void GtRewriteFunc (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work);

GtRewriteFunc gt_rewrite_replace, gt_rewrite_prepend, gt_rewrite_strip, gt_rewrite_lowercase;
GtRewriteFunc gt_rewrite_drop_marks, gt_rewrite_drop_nonspacing_marks;
/* BERT drops control characters, and puts spaces around Chinese ones. */
GtRewriteFunc gt_rewrite_clean, gt_rewrite_space_chinese;
GtRewriteFunc gt_rewrite_byte_level, gt_rewrite_unicode_form, gt_rewrite_charsmap;

/* What becomes of a match. */
typedef enum
{
  GT_SPLIT_ISOLATED,
  GT_SPLIT_REMOVED,
  GT_SPLIT_MERGED_WITH_PREVIOUS,
  GT_SPLIT_MERGED_WITH_NEXT,
  GT_SPLIT_CONTIGUOUS,
} GtSplitBehavior;

struct GtStep
{
  /* NULL for a split. */
  GtRewriteFunc *rewrite;
  /* What is split at, or replaced. */
  GtPattern pattern;
  GtSplitBehavior behavior;
  gboolean is_inverted;
  /* What is prepended, or put in place of a match. */
  char *content;
  /* No prepending where the content is there already; none after the start of the caller's text. */
  gboolean prepends_once, prepends_first_only;
  gboolean strips_left, strips_right;
  /* The K and the C of NFKC. */
  gboolean is_compatible, composes;
  GBytes *charsmap;
};

/* Starts zeroed. */
typedef struct
{
  GtStep items[GT_MAX_STEPS];
  int length;
} GtSteps;

/* Takes what @step holds, even on failure. */
void gt_steps_add (GtSteps *steps, GtStep step, GtWork *work);
void gt_steps_clear (GtSteps *steps);

/* Whether gt_rewrite_charsmap() can take it. */
gboolean gt_charsmap_is_valid (GBytes *charsmap);

/* Runs steps that only rewrite, between the two @buffers. */
GtSlice gt_steps_normalize (const GtSteps *steps, GtSlice text, GtAlignedText *buffers,
                            GtWork *work);

typedef struct
{
  const GtSteps *steps;
  /* One for each step. */
  GtAlignedText *buffers;
  /* Gets each word that is not empty. */
  void (*take_word) (GtSlice word, gpointer data);
  gpointer data;
  GtWork *work;
} GtPreTokenizing;

void gt_steps_pre_tokenize (const GtPreTokenizing *run, GtSlice text);
