/* How the elements of a tensor lie in a file, and the tensor that they make. */
#pragma once

#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/io/files/source.h"

typedef struct
{
  GtDType dtype; /* GT_DTYPE_NONE for one that we lack */
  GtShape shape;
  gboolean is_big_endian;
  gboolean is_column_major;
  /* Whether they are in blocks, which stand for float32. */
  gboolean is_quantized;
  GtBlockType block_type;
} GtFileLayout;

/* The bytes of a dense tensor. */
static inline gsize
gt_layout_n_bytes (const GtFileLayout *layout)
{
  return gt_ints_product (gt_shape_sizes (&layout->shape)) * gt_dtype_size (layout->dtype);
}

/* The same, or the bytes of the blocks. */
gsize gt_layout_n_stored_bytes (const GtFileLayout *layout);

static inline void
gt_reverse_bytes (guint8 *bytes, gsize n_bytes)
{
  for (gsize i = 0; i < n_bytes / 2; i++)
    {
      guint8 byte = bytes[i];

      bytes[i] = bytes[n_bytes - 1 - i];
      bytes[n_bytes - 1 - i] = byte;
    }
}

/* Wraps @elements in a tensor. Nothing else may use them. */
GtTensor *gt_layout_adopt (const GtFileLayout *layout, GtStorage *elements, GError **error);

/* A tensor of the elements at @offset. It owns them, unless @source is shared and they are not
 * in blocks. */
GtTensor *gt_layout_read (const GtFileLayout *layout, GtSource *source, gsize offset,
                          const GtProgress *progress, GError **error);
