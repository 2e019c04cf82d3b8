#include "gtensor/io/archives/layout.h"

#include "gtensor/io/files/bytes.h"

gsize
gt_layout_n_stored_bytes (const GtFileLayout *layout)
{
  if (!layout->is_quantized)
    return gt_layout_n_bytes (layout);
  return gt_ints_product (gt_shape_sizes (&layout->shape)) / gt_block_length (layout->block_type)
         * gt_block_bytes (layout->block_type);
}

/* @flat has the elements in the order of the file. NULL gives NULL. */
static GtTensor *
arrange (const GtFileLayout *layout, GtTensor *flat, GError **error)
{
  if (flat == NULL)
    return NULL;
  if (layout->is_big_endian)
    gt_tensor_swap_bytes (flat);
  if (!layout->is_column_major)
    return gt_ref (flat);

  GtGeometry geometry;
  gint64 stride = 1;
  gt_tensor_get_geometry (flat, &geometry);
  for (int d = 0; d < geometry.rank; d++)
    {
      geometry.strides[d] = stride;
      stride *= MAX (geometry.sizes[d], 1);
    }
  return gt_tensor_new_view (flat, &geometry, error);
}

GtTensor *
gt_layout_adopt (const GtFileLayout *layout, GtStorage *elements, GError **error)
{
  g_autoptr (GtTensor) flat =
      gt_tensor_new_on_storage (elements, layout->dtype, gt_shape_sizes (&layout->shape), error);

  return arrange (layout, flat, error);
}

typedef struct
{
  const GtFileLayout *layout;
  GtSource *source;
  gsize offset;
  GCancellable *cancellable;
} Blocks;

/* The fields of a block that are wider than a byte: scales, minimums, and Q5's word of high bits.
 */
static const GtExtent wide_fields[GT_N_BLOCK_TYPES][3] = {
  [GT_Q8_0] = { { 0, 2 } },
  [GT_Q4_0] = { { 0, 2 } },
  [GT_Q4_1] = { { 0, 2 }, { 2, 2 } },
  [GT_Q5_0] = { { 0, 2 }, { 2, 4 } },
  [GT_Q5_1] = { { 0, 2 }, { 2, 2 }, { 4, 4 } },
  [GT_Q4_K] = { { 0, 2 }, { 2, 2 } },
  [GT_Q5_K] = { { 0, 2 }, { 2, 2 } },
  [GT_Q6_K] = { { 208, 2 } },
};

static gboolean
read_blocks (gpointer buffer, gsize offset, gsize n_bytes, gpointer data, GError **error)
{
  const Blocks *blocks = data;
  GtBlockType type = blocks->layout->block_type;

  if (!gt_source_read (blocks->source, (GtExtent){ blocks->offset + offset, n_bytes }, buffer,
                       &(GtProgress){ blocks->cancellable }, error))
    return FALSE;
  for (gsize at = 0; blocks->layout->is_big_endian && at < n_bytes; at += gt_block_bytes (type))
    for (gsize i = 0; i < G_N_ELEMENTS (wide_fields[type]); i++)
      gt_reverse_bytes ((guint8 *) buffer + at + wide_fields[type][i].offset,
                        wide_fields[type][i].n_bytes);
  return TRUE;
}

GtTensor *
gt_layout_read (const GtFileLayout *layout, GtSource *source, gsize offset,
                const GtProgress *progress, GError **error)
{
  GtExtent extent = { offset, gt_layout_n_bytes (layout) };

  if (layout->is_quantized)
    {
      Blocks blocks = { layout, source, offset, gt_progress_get_cancellable (progress) };

      return gt_progress_step (progress, 0, error) ? gt_quantized_new (
                 layout->block_type, gt_shape_sizes (&layout->shape), read_blocks, &blocks, error)
                                                   : NULL;
    }
  if (source->is_shared && !layout->is_big_endian)
    {
      g_autoptr (GBytes) bytes = g_bytes_new_from_bytes (source->contents, offset, extent.n_bytes);
      g_autoptr (GtTensor) flat = gt_tensor_new_from_bytes (bytes, source->flags, layout->dtype,
                                                            gt_shape_sizes (&layout->shape), error);

      return arrange (layout, flat, error);
    }

  g_autoptr (GtStorage) elements = gt_source_read_storage (source, extent, progress, error);
  return elements != NULL ? gt_layout_adopt (layout, elements, error) : NULL;
}
