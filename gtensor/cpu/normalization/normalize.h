/* Standardises rows, and scales and shifts channels: the work of every norm. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* A block stays in the first-level cache while its mean and then its deviations are summed. */
#define GT_NORM_BLOCK 2048

typedef struct
{
  /* TRUE subtracts the mean, as layer norm does. FALSE is RMS norm. */
  gboolean centers;
  double epsilon;
} GtNorm;

/* Normalises along the last dimension. @output is new and contiguous. @weight and @bias are
 * contiguous, of the same sizes, and in the output's compute dtype. Their rows broadcast to the
 * input's, and each of their elements applies to an equal run of a row, such as a channel of group
 * norm. */
gboolean gt_normalize_rows (GtTensor *output, GtTensor *input, GtTensor *weight, GtTensor *bias,
                            GtNorm norm, GError **error);

/* Group norm for float32 tensors that are not empty, and dense with the channels innermost.
 * @weight and @bias are contiguous, with a value for each channel. */
gboolean gt_normalize_pixels (GtTensor *output, GtTensor *input, gint64 n_groups, GtTensor *weight,
                              GtTensor *bias, double epsilon, GError **error);

/* input × weight + bias. @output is new, and the parameters are as above, of sizes (channels, 1,
 * …). */
void gt_scale_channels (GtTensor *output, GtTensor *input, GtTensor *weight, GtTensor *bias);

typedef struct
{
  double count;
  double mean;
  /* The sum of the squared deviations from the mean. */
  double squares;
} GtMoments;

/* Chan, Golub and LeVeque's update. */
static inline GtMoments
gt_moments_merge (GtMoments a, GtMoments b)
{
  double distance = b.mean - a.mean;
  double b_fraction = b.count / (a.count + b.count);

  return (GtMoments){ a.count + b.count, a.mean + distance * b_fraction,
                      a.squares + b.squares + distance * distance * a.count * b_fraction };
}

/* (value − mean) × scale × weight + bias, where element i has channel i / run % n_channels. */
typedef struct
{
  double mean;
  double scale;
  gconstpointer weight;
  gconstpointer bias;
  gint64 run;
  gint64 n_channels;
} GtAffine;

typedef struct
{
  /* The moments of at most GT_NORM_BLOCK values. Without @centers the mean counts as 0. */
  GtMoments (*measure) (gconstpointer in, gint64 count, gboolean centers);
  /* To the elements from @begin to below @end. */
  void (*apply) (gpointer out, gconstpointer in, gint64 begin, gint64 end, const GtAffine *affine);
} GtNormSteps;

typedef struct
{
  GtNormSteps steps[GT_N_DTYPES];
  /* For channels-last pixels of @n_channels each. The first adds up each channel's deviations from
   * @origin in @sums, and their squares after those. The second has three rows of @terms, a to c,
   * and gives (value − a) × b + c. */
  void (*sum_pixels) (double *sums, const float *in, const float *origin, gint64 n_pixels,
                      gint64 n_channels);
  void (*apply_to_pixels) (float *out, const float *in, const float *terms, gint64 n_pixels,
                           gint64 n_channels);
  /* For short rows of float32 with a weight for each element. Its data is a GtNorm, and its
   * operands are the output, the input, the weight and the bias. */
  GtLaneBatchFunc normalize_short_rows;
} GtNormKernel;

GT_ISA_DECLARE (GtNormKernel, gt_kernel_norm);
/* a × b + c. */
GT_ISA_DECLARE (GtKernel, gt_kernel_scale_and_shift);

/* The operands of one row's gradient. Each weight applies to an equal run of the row. */
typedef struct
{
  GtNorm norm;
  gint64 length;
  gint64 n_weights;
  gconstpointer grad, input, weight;
  /* May alias grad. */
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
 * which use the rows of the matrix @weight in rotation. Fills @input_grad, which may be @grad.
 * Returns partial sums of the gradients of weight and bias, of sizes (2, parts, weights). */
GtTensor *gt_normalize_rows_backward (GtTensor *input_grad, GtTensor *grad, GtTensor *input,
                                      GtTensor *weight, gint64 length, GtNorm norm, GError **error);
