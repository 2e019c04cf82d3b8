/* Separable resampling. Interpolation and pooling are one pass of it per dimension. */
#pragma once

#include "gtensor/core/tensor.h"

typedef enum
{
  /* Each output is the weighted sum of its taps. Integer results are rounded and saturate. */
  GT_RESAMPLE_WEIGHTED,
  /* The sum of its taps, divided by its one weight. For floats only. */
  GT_RESAMPLE_MEAN,
  /* The largest of its taps, or NaN if one of them is. It has no weights. */
  GT_RESAMPLE_MAX,
  GT_N_RESAMPLE_KINDS
} GtResampleKind;

/* The inputs that make one output: count of them, at least one, from first on. */
typedef struct
{
  gint64 first;
  gint64 count;
} GtTapRange;

typedef struct
{
  gint64 n_outputs;
  gint64 n_weights;
  /* The distance between an output's inputs. */
  gint64 step;
  GtTapRange *ranges;
  /* n_weights for each output, all 0 at first. */
  double *weights;
} GtTaps;

typedef struct
{
  GtResampleKind kind;
  /* By dimension. One with no ranges stays as it is. */
  GtTaps taps[GT_MAX_RANK];
  /* Sums in float64 even where float32 holds the elements. */
  gboolean is_precise;
} GtResampling;

gboolean gt_taps_init (GtTaps *taps, gint64 n_outputs, gint64 n_weights, GError **error);

void gt_resampling_clear (GtResampling *resampling);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtResampling, gt_resampling_clear)

/* The result has the dtype and the memory order of @input, and does not depend on the number of
 * threads. Weighted integers are rounded after each dimension, from the last to the first. */
GtTensor *gt_resample (GtTensor *input, const GtResampling *resampling, GError **error);

/* The gradient of a linear resampling from @sizes. A maximum of one tap, as for nearest, is linear
 * too. */
GtTensor *gt_resample_backward (GtTensor *grad, const GtResampling *resampling, GtInts sizes,
                                GError **error);

/* The gradient of a maximum over up to three dimensions after the first two. It goes to the first
 * of a window's largest elements, or to its last NaN, and has the memory order of @input. */
GtTensor *gt_resample_max_backward (GtTensor *grad, GtTensor *input, const GtResampling *resampling,
                                    GError **error);

/* For each output of such a maximum, of @sizes, the number of that element within its plane. */
GtTensor *gt_resample_argmax (GtTensor *input, const GtResampling *resampling, GtInts sizes,
                              GError **error);
