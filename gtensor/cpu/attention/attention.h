/* Scaled dot-product attention. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"
#include "gtensor/cpu/product/panel.h"

/* Strided tensors of rank 2 or more that are not empty, save that the queries and keys may have no
 * features. The caller has checked their shapes, and all broadcast to the batch of the output. */
typedef struct
{
  /* Of float32 or float64, with contiguous rows. */
  GtTensor *output;
  GtTensor *query, *key, *value;
  /* NULL, or expanded to (…, queries, keys). */
  GtTensor *mask;
  gboolean is_causal;
  double scale;
} GtAttention;

gboolean gt_attention_run (const GtAttention *attention, GError **error);

/* The faster driver, for float32 and enough queries to repay packing the keys and values. */
gboolean gt_attention_suits_panels (const GtAttention *job);
gboolean gt_attention_run_panels (const GtAttention *job, GError **error);

/* A panel with a row for each key, and a column for each query. */
typedef struct
{
  float *values;
  gint64 n_keys;
  /* Whole vectors. */
  int n_columns;
  /* The first query may attend to so many keys, and each later one to one more. */
  gint64 first_limit;
  float scale;
  /* NULL, or what is added after the scaling: a panel, or if it is shared, a value for each key. */
  const float *mask;
  gboolean is_mask_shared;
  /* What the kernel leaves for each query's weights to be multiplied by. */
  float factors[GT_MAX_PANEL_WIDTH];
} GtScores;

typedef struct
{
  /* Turns the scores into the softmax's weights, which are 0 for a query that may attend to no key.
   */
  void (*exponentiate) (GtScores *scores);
} GtScoresKernel;

GT_ISA_DECLARE (GtScoresKernel, gt_kernel_scores);

/* Scales a row of scores and applies a contiguous @mask, which may be NULL. An additive mask has
 * the scores' dtype, and any other holds bools. Returns FALSE if every score is then −∞. A mask
 * that hides every key gives that even for scores that were NaN or ∞. */
typedef gboolean (*GtMaskScores) (gpointer scores, gint64 count, double scale, gconstpointer mask,
                                  gboolean is_additive);

typedef struct
{
  GtMaskScores loops[GT_N_DTYPES];
} GtMaskKernel;

GT_ISA_DECLARE (GtMaskKernel, gt_kernel_mask_scores);
