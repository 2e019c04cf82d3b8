/* Batch norm in training mode, and its gradient: two passes each. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

/* Every tensor is of one dtype, float32 or float64. The large ones are not empty, and dense with
 * the channels innermost. The others are contiguous, with a value for each channel. */
typedef struct
{
  GtTensor *input;
  GtTensor *weight; /* NULL stands for ones */
  GtTensor *mean, *variance;
  double epsilon;
} GtBatchNorm;

/* Writes @output, and the mean and biased variance in @norm. @bias may be NULL. */
gboolean gt_batch_norm_forward (const GtBatchNorm *norm, GtTensor *bias, GtTensor *output,
                                GError **error);

typedef struct
{
  /* Given; the last two may be NULL. */
  GtTensor *output, *mean, *variance;
  /* Written; the first may be NULL. */
  GtTensor *input, *weight, *bias;
} GtBatchNormGradients;

gboolean gt_batch_norm_backward (const GtBatchNorm *norm, const GtBatchNormGradients *gradients,
                                 GError **error);

/* The rows of per-channel terms. Each has @width values, in which the channels repeat. */
enum
{
  GT_TERM_CENTER,
  GT_TERM_SCALE,
  GT_TERM_SHIFT,
  GT_TERM_GRADIENT_SCALE,
  GT_N_TERMS
};

/* Elements in rows of @width, of which the last may be short. */
typedef struct
{
  gpointer output;
  gconstpointer input;
  gconstpointer gradient; /* NULL going forward */
  gconstpointer terms;
  gint64 width;
} GtBatchRows;

/* Both work on the elements from @begin, where a row starts, to below @end. */
typedef struct
{
  /* With d = input − center, and g the gradient or else d: adds g to a row of @sums, and g × d to
   * the next. */
  void (*sum) (const GtBatchRows *rows, gint64 begin, gint64 end, double *sums);
  /* output = d × scale + shift + gradient × gradient scale */
  void (*apply) (const GtBatchRows *rows, gint64 begin, gint64 end);
} GtBatchNormSteps;

typedef struct
{
  GtBatchNormSteps steps[GT_N_DTYPES];
} GtBatchNormKernel;

GT_ISA_DECLARE (GtBatchNormKernel, gt_kernel_batch_norm);
