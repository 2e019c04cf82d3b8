/* The precision that the caller of a model or a task asked for. It is kept with the thread, so that
 * it reaches every layer. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

/* GTensorPrecision documents these and shares their values. */
typedef enum
{
  GT_PRECISION_EXACT,
  GT_PRECISION_BFLOAT16,
  GT_PRECISION_INT8,
} GtPrecision;

typedef struct
{
  GtPrecision outer;
} GtPrecisionScope;

GtPrecisionScope gt_precision_enter (GtPrecision precision);
void gt_precision_leave (GtPrecisionScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtPrecisionScope, gt_precision_leave)

GtPrecision gt_precision_get (void);

/* The kernel that multiplies in bfloat16, or NULL if the processor has no fast instruction for it.
 */
const GtPanelKernel *gt_get_bfloat16_kernel (void);

/* That kernel if heads of so many features are to be rounded for it, or else NULL. */
const GtPanelKernel *gt_precision_get_attention_kernel (gint64 n_features);

/* The thread's precision, or the exact one where a layer of @weights would gain nothing by it. */
GtPrecision gt_precision_for (const GtPackedWeights *weights);

/* Borrowed: @weights rounded to @precision, which is done at the first call. They are @weights
 * themselves if those need no rounding, or cannot be rounded since they are not finite. */
GtPackedWeights *gt_packed_weights_lower (GtPackedWeights *weights, GtPrecision precision,
                                          GError **error);
