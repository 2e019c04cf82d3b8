/* Shortcuts for a tensor whose elements lie in row-major order. */
#pragma once

#include "gtensor/core/tensor.h"

/* @sizes must have passed gt_sizes_check(). */
static inline void
gt_geometry_init_contiguous (GtGeometry *geometry, GtInts sizes, gint64 offset)
{
  *geometry = (GtGeometry){ .rank = (int) sizes.length, .offset = offset };
  for (int d = 0; d < geometry->rank; d++)
    geometry->sizes[d] = sizes.values[d];
  gt_default_strides (sizes, geometry->strides);
}

/* A view of the same elements with other @sizes, which must hold as many. */
static inline GtTensor *
gt_contiguous_view (const GtTensor *tensor, GtInts sizes, GError **error)
{
  GtGeometry geometry;

  gt_geometry_init_contiguous (&geometry, sizes, tensor->offset);
  return gt_tensor_new_view (tensor, &geometry, error);
}

static inline gpointer
gt_contiguous_element (const GtTensor *tensor, gint64 index)
{
  return (char *) gt_tensor_data (tensor) + index * gt_dtype_size (tensor->dtype);
}
