/* The weights of a convolution or a linear layer, packed once for the kernels of layer.h. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

#include <gio/gio.h>

typedef enum
{
  /* Panels of float32: for each group and each panel of outputs, (taps, channels, panel width). */
  GT_FILTERS_PANELS,
  /* One channel per filter, as (taps, outputs). */
  GT_FILTERS_DEPTHWISE,
  /* Panels of int8, as (terms, panel width, depth). */
  GT_FILTERS_QUANTIZED,
} GtPackedKind;

typedef struct
{
  GtObject object;
  GtPackedKind kind;
  gint64 groups;
  /* Per group. The last panel is filled up with zeros. */
  gint64 n_outputs, n_channels, n_panels;
  gint64 n_taps;
  /* The sizes of the weights that were packed. */
  GtShape shape;
  char *data;
  gint64 panel_bytes;
  /* Quantized filters only. A term has this many channels, and there is an even number of them. */
  int depth;
  gint64 n_terms;
  /* One for each column of the panels. Without zero points, all are 0. */
  float *scales;
  gint32 *sums, *zero_points;
  /* Of 3×3 filters only: what gt_winograd_survey() found. */
  _Atomic gint32 peak_bits;
  _Atomic gboolean has_whole_filter;
  /* The panels after Winograd's transform, made when first needed. */
  float *_Atomic transformed;
} GtPackedWeights;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtPackedWeights, gt_unref)

/* @weight holds floats, is not empty, and has sizes (outputs, channels per group, window…), with no
 * window in a linear layer. @groups divides the outputs. @cancellable may be NULL. */
GtPackedWeights *gt_packed_weights_new (GtTensor *weight, gint64 groups, GCancellable *cancellable,
                                        GError **error);

/* The same for a @weight that may be opaque. The result is kept with the storage of @elements, the
 * strided tensor that holds its elements, and found again until they change. */
GtPackedWeights *gt_packed_weights_obtain (GtTensor *weight, const GtTensor *elements,
                                           gint64 groups, GCancellable *cancellable,
                                           GError **error);

/* For a linear layer whose weights are (@weight − @zero_points) × @scales. @weight is int8 or
 * uint8. The other two have one element, or are vectors of one per output; @zero_points may be
 * NULL. */
GtPackedWeights *gt_packed_weights_new_quantized (GtTensor *weight, GtTensor *scales,
                                                  GtTensor *zero_points, GCancellable *cancellable,
                                                  GError **error);

/* Writes back what was packed, to a @weight of those sizes and that dtype. */
void gt_packed_weights_unpack (const GtPackedWeights *filters, GtTensor *weight);
