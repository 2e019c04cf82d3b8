/* How the elements of a tensor lie in a file, and the tensor that they make. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/io/files/source.h"

typedef struct
{
  GtDType dtype; /* GT_DTYPE_NONE for one that we lack */
  GtShape shape;
  gboolean is_big_endian;
  gboolean is_column_major;
} GtFileLayout;

static inline gsize
gt_layout_n_bytes (const GtFileLayout *layout)
{
  return gt_ints_product (gt_shape_sizes (&layout->shape)) * gt_dtype_size (layout->dtype);
}

/* Wraps @elements in a tensor. Nothing else may use them. */
GtTensor *gt_layout_adopt (const GtFileLayout *layout, GtStorage *elements, GError **error);

/* A tensor of the elements at @offset. It owns them, unless @source is shared. */
GtTensor *gt_layout_read (const GtFileLayout *layout, GtSource *source, gsize offset,
                          const GtProgress *progress, GError **error);
