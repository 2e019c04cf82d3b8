/* Resampling along one dimension. Interpolation and pooling are one such pass per dimension. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* The inputs that make one output: count of them, from first on. */
typedef struct
{
  gint64 first;
  gint64 count;
} GtTapRange;

typedef struct
{
  gint64 n_outputs;
  gint64 max_count;
  /* The distance between an output's inputs. Only the maximum takes more than 1. */
  gint64 step;
  GtTapRange *ranges;
  /* max_count for each output, all 0 at first. */
  double *weights;
} GtTaps;

gboolean gt_taps_init (GtTaps *taps, gint64 n_outputs, gint64 max_count, GError **error);
void gt_taps_clear (GtTaps *taps);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtTaps, gt_taps_clear)

/* Each output is the weighted sum of its taps. Integer results are rounded and saturate. */
GtTensor *gt_resample_sum (GtTensor *input, int dim, const GtTaps *taps, GtDType dtype,
                           GError **error);

/* Each output is the largest of its taps, or NaN if one of them is. Weights play no part. */
GtTensor *gt_resample_max (GtTensor *input, int dim, const GtTaps *taps, GError **error);

/* What the kernels get. */
typedef struct
{
  const GtTaps *taps;
  gconstpointer weights; /* in the kernel's dtype */
  gboolean rounds;
} GtResampling;

GT_ISA_DECLARE (GtLaneKernel, gt_kernel_resample_sum);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_resample_max);
