#include "gtensor/io/archives/layout.h"

#include "gtensor/io/files/bytes.h"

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

GtTensor *
gt_layout_read (const GtFileLayout *layout, GtSource *source, gsize offset,
                const GtProgress *progress, GError **error)
{
  GtExtent extent = { offset, gt_layout_n_bytes (layout) };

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
