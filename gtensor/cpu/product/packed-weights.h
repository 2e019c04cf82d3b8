/* The weights of a convolution or a linear layer, packed once into panels for the product kernels.
 */
#pragma once

#include "gtensor/cpu/product/weight-formats.h"

#include <gio/gio.h>

struct GtPackedWeights
{
  GtObject object;
  const GtWeightFormat *format;
  const GtPanelKernel *kernel;
  /* The sizes of the weights that were packed. */
  GtShape shape;
  gint64 groups;
  /* Per group. */
  gint64 n_outputs, n_channels, n_panels;
  gint64 n_taps;
  /* If each group has one channel or keeps its width, and its outputs fit evenly into a vector,
   * there is one float32 panel for all groups. */
  gboolean is_depthwise;

  /* The last panel of a group is padded with zeros to the full width. */
  char *data;
  gint64 total_panels;
  gint64 width, panel_rows, panel_bytes;
  /* Only a format with same_dtype_kernels looks for them. */
  _Atomic gboolean has_subnormals;
  /* Quantized weights only: one for each column of the panels. Zero points of 0 are left out. */
  float *scales;
  gint32 *sums, *zero_points;
  /* NULL, or those of all panels, and where each panel's start and the last one's end. */
  char *outliers;
  gint64 *first_outliers;
  /* Weights of a few bits only. */
  GtNbitLayout layout;
  /* What Winograd's algorithm derives from the panels, at its first use of them. */
  GtObject *_Atomic winograd;
  /* For precision.h. */
  GtPackedWeights *_Atomic as_bfloat16, *_Atomic as_int8;
  _Atomic gboolean is_not_finite;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtPackedWeights, gt_unref)

/* @weight is not empty, and has sizes (outputs, channels per group, window…), with no window in a
 * linear layer. @groups divides the outputs. Weights without a format of their dtype become
 * float32. @cancellable may be NULL. */
GtPackedWeights *gt_packed_weights_new (GtTensor *weight, gint64 groups, GCancellable *cancellable,
                                        GError **error);

/* The same in one group. Float32 that float16 holds exactly, as in models that were trained so, is
 * kept as that. */
GtPackedWeights *gt_packed_weights_new_narrowed (GtTensor *weight, GCancellable *cancellable,
                                                 GError **error);

/* gt_packed_weights_new() for a @weight that may be opaque. The result is kept with the storage of
 * @elements, the strided tensor that holds its elements, and found again until they change. */
GtPackedWeights *gt_packed_weights_obtain (GtTensor *weight, const GtTensor *elements,
                                           gint64 groups, GCancellable *cancellable,
                                           GError **error);

/* For weights that are (@weight − @zero_points) × @scales, where @weight is int8 or uint8. The
 * other two have one element, or are vectors of one per output. @zero_points may be NULL, and so
 * may
 * @scales for a GtIntegerLayer. @is_dense_window says that it has no strides or dilations. */
GtPackedWeights *gt_packed_weights_new_quantized (GtTensor *weight, gint64 groups,
                                                  gboolean is_dense_window, GtTensor *scales,
                                                  GtTensor *zero_points, GCancellable *cancellable,
                                                  GError **error);

/* With no format or data yet. */
GtPackedWeights *gt_packed_weights_new_empty (GtInts sizes, gint64 groups);

/* Takes @packed, and gives equal weights that were packed from @source before, or else @packed. So
 * layers that share weights hold them once. */
GtPackedWeights *gt_packed_weights_share (GtPackedWeights *packed, const GtTensor *source,
                                          GError **error);

/* From gt_alloc(): an entry for each column of the panels. Those of the outputs are @values, which
 * has one element or one for each, and the rest are 0. So are all if @values is NULL. */
gpointer gt_packed_weights_spread (const GtPackedWeights *packed, const GtTensor *values,
                                   GtDType dtype, GError **error);

/* Writes back floats that were packed, to a @weight of those sizes and that dtype. */
void gt_packed_weights_unpack (const GtPackedWeights *packed, GtTensor *weight);

/* The weights of one output of a linear layer that is not quantized. */
void gt_packed_weights_read_row (const GtPackedWeights *packed, gint64 output, float *values);

/* Below, a panel's @index counts through all groups. */

static inline char *
gt_packed_weights_panel (const GtPackedWeights *packed, gint64 index)
{
  return packed->data + index * packed->panel_bytes;
}

/* Past the last panel, it is the number of outputs. */
static inline gint64
gt_packed_weights_first_output (const GtPackedWeights *packed, gint64 index)
{
  if (index == packed->total_panels)
    return packed->shape.sizes[0];
  if (index < packed->n_panels)
    return index * packed->width;
  return index / packed->n_panels * packed->n_outputs + index % packed->n_panels * packed->width;
}

/* The scratch memory that the function below needs. */
static inline gint64
gt_packed_weights_scratch_floats (const GtPackedWeights *packed)
{
  return packed->kernel->widen != NULL ? packed->n_taps * packed->n_channels * packed->width : 0;
}

/* A panel of unquantized weights as float32: where it lies, or else widened into @scratch. */
static inline const float *
gt_packed_weights_float_panel (const GtPackedWeights *packed, gint64 index, float *scratch)
{
  if (packed->kernel->widen == NULL)
    return (const float *) gt_packed_weights_panel (packed, index);
  packed->kernel->widen (scratch, gt_packed_weights_panel (packed, index),
                         packed->n_taps * packed->n_channels, &packed->layout);
  return scratch;
}
