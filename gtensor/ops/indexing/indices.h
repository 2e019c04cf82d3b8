/* The checks around reading and writing through one tensor of indices. See cpu/indexing/indexed.h.
 */
#pragma once

#include "gtensor/cpu/indexing/indexed.h"

gboolean gt_check_integers (const GtTensor *tensor, GError **error);

/* For a @tensor of any integer dtype, which indexes a dimension of @size and @stride. */
gboolean gt_indices_init (GtIndices *indices, GtTensor *tensor, gint64 size, gint64 stride,
                          GError **error);

static inline void
gt_indices_clear (GtIndices *indices)
{
  g_clear_pointer (&indices->tensor, gt_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtIndices, gt_indices_clear)

/* Sets the error that names the first index out of range, of which there must be one. */
gboolean gt_indices_refuse (const GtIndices *indices, GError **error);

gboolean gt_indices_check (const GtIndices *indices, GError **error);

/* @base is a geometry on the storage of @self, with the sizes of the result. */
GtTensor *gt_indices_read (const GtIndices *indices, GtTensor *self, const GtGeometry *base,
                           GError **error);

/* Writes nothing unless every index is in range. @values are of the dtype of @self and broadcast to
 * @base. They and the indices may overlap @self, which the caller has checked can be written. */
gboolean gt_indices_write (GtIndices *indices, GtTensor *self, const GtGeometry *base,
                           GtTensor *values, GtCombine combine, GError **error);

/* Whether @values may be combined with elements of @dtype. */
gboolean gt_combine_check (GtCombine combine, GtDType dtype, const GtTensor *values,
                           GError **error);

/* The dtype that elements of @dtype are combined in. */
static inline GtDType
gt_combine_dtype (GtCombine combine, GtDType dtype)
{
  return combine == GT_COMBINE_REPLACE ? dtype : gt_dtype_for_compute (dtype);
}
