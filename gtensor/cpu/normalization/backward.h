/* The gradients that have kernels or drivers of their own. */
#pragma once

#include "gtensor/cpu/normalization/normalize.h"
#include "gtensor/cpu/resample/resample.h"

#define GT_SELU_SCALE 1.0507009873554804934
#define GT_SELU_ALPHA 1.6732632423543772848

/* Of the result's gradient and the result. */
GT_ISA_DECLARE (GtKernel, gt_kernel_relu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_sigmoid_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_tanh_backward);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_softmax_backward);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_log_softmax_backward);

/* Of the result's gradient and the input; the last takes the negative slope too. */
GT_ISA_DECLARE (GtKernel, gt_kernel_silu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_tanh_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu_backward);

/* A row that was normalised. Each weight serves an equal run of it. */
typedef struct
{
  GtNorm norm;
  gint64 length;
  gint64 n_weights;
  gconstpointer grad, input, weight;
  /* It may be grad. */
  gpointer input_grad;
  /* These are added to. */
  gpointer weight_grad, bias_grad;
} GtNormRow;

typedef struct
{
  void (*loops[GT_N_DTYPES]) (const GtNormRow *row);
} GtNormBackwardKernel;

GT_ISA_DECLARE (GtNormBackwardKernel, gt_kernel_norm_backward);

/* The tensors are contiguous, not empty, and all float32 or all float64. @input is rows of @length,
 * which take turns at the rows of the matrix @weight. Fills @input_grad, which may be @grad.
 * Returns partial sums of the gradients of weight and bias, of sizes (2, parts, weights). */
GtTensor *gt_normalize_rows_backward (GtTensor *input_grad, GtTensor *grad, GtTensor *input,
                                      GtTensor *weight, gint64 length, GtNorm norm, GError **error);

/* The gradient of a resampling from @sizes that is linear, as a maximum of one tap is too. */
GtTensor *gt_resample_backward (GtTensor *grad, const GtResampling *resampling, GtInts sizes,
                                GError **error);

/* The gradient of a maximum over up to three dimensions after the first two. It goes to the first
 * of a window's largest elements, or to its last NaN, and has the memory order of @input. */
GtTensor *gt_resample_max_backward (GtTensor *grad, GtTensor *input, const GtResampling *resampling,
                                    GError **error);
