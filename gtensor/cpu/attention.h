/* Scaled dot-product attention. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

/* Strided tensors of rank 2 or more that are not empty, save that the queries and keys may have no
 * features. The caller has checked their shapes, and all broadcast to the batch of the output. */
typedef struct
{
  /* Contiguous, float32 or float64. */
  GtTensor *output;
  GtTensor *query, *key, *value;
  /* NULL, or expanded to (…, queries, keys). */
  GtTensor *mask;
  gboolean is_causal;
  double scale;
} GtAttention;

gboolean gt_attention_run (const GtAttention *attention, GError **error);

/* Scales a row of scores and applies a contiguous @mask, which may be NULL. It is of the scores'
 * dtype and added, or else of bools. Returns FALSE if every score is then −∞. */
typedef gboolean (*GtMaskScores) (gpointer scores, gint64 count, double scale, gconstpointer mask,
                                  gboolean is_additive);

typedef struct
{
  GtMaskScores loops[GT_N_DTYPES];
} GtMaskKernel;

GT_ISA_DECLARE (GtMaskKernel, gt_kernel_mask_scores);
