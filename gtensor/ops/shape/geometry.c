#include "gtensor/ops/shape/geometry.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"

void
gt_geometry_keep (GtGeometry *view, int dim, gint64 start, gint64 length, gint64 step)
{
  view->sizes[dim] = length;
  /* The strides of an empty view may lead anywhere, even before the storage. */
  if (gt_ints_product (gt_geometry_sizes (view)) > 0)
    view->offset += start * view->strides[dim];
  if (length > 1)
    view->strides[dim] *= step;
}

static gint64
clamp_bound (gint64 bound, gint64 size, gint64 step)
{
  gint64 from_start = bound < 0 ? bound + size : bound;

  return step > 0 ? CLAMP (from_start, 0, size) : CLAMP (from_start, -1, size - 1);
}

gboolean
gt_geometry_slice (GtGeometry *view, int dim, GtSlice slice, GError **error)
{
  if (slice.step == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the step cannot be 0"));

  gint64 start = clamp_bound (slice.start, view->sizes[dim], slice.step);
  gint64 distance = clamp_bound (slice.stop, view->sizes[dim], slice.step) - start;
  gint64 direction = slice.step > 0 ? 1 : -1;
  gint64 length = distance * direction > 0 ? (distance - direction) / slice.step + 1 : 0;

  gt_geometry_keep (view, dim, start, length, slice.step);
  return TRUE;
}

gboolean
gt_refuse_index (gint64 index, gint64 size, GError **error)
{
  return gt_fail (error, GT_ERROR_INDEX, _ ("index %" PRId64 " is out of range for size %" PRId64),
                  index, size);
}

gboolean
gt_geometry_pick (GtGeometry *view, int dim, gint64 index, GError **error)
{
  gint64 size = view->sizes[dim];

  if (index < -size || index >= size)
    return gt_refuse_index (index, size, error);
  gt_geometry_keep (view, dim, index < 0 ? index + size : index, 1, 1);
  return TRUE;
}

void
gt_geometry_remove_dim (GtGeometry *view, int dim)
{
  view->rank--;
  for (int d = dim; d < view->rank; d++)
    {
      view->sizes[d] = view->sizes[d + 1];
      view->strides[d] = view->strides[d + 1];
    }
}

void
gt_geometry_insert_dim (GtGeometry *view, int dim, gint64 size, gint64 stride)
{
  for (int d = view->rank++; d > dim; d--)
    {
      view->sizes[d] = view->sizes[d - 1];
      view->strides[d] = view->strides[d - 1];
    }
  view->sizes[dim] = size;
  view->strides[dim] = stride;
}

void
gt_copy_part (GtTensor *to, const GtGeometry *to_part, GtTensor *from, const GtGeometry *from_part)
{
  if (gt_ints_product (gt_geometry_sizes (to_part)) == 0)
    return;

  g_autoptr (GtTensor) target = gt_tensor_new_view (to, to_part, NULL);
  g_autoptr (GtTensor) source = gt_tensor_new_view (from, from_part, NULL);
  gt_cpu_copy (target, source);
}

gboolean
gt_sizes_infer (GtInts sizes, gint64 numel, GtShape *shape, GError **error)
{
  gint64 *free_size = NULL;

  if (!gt_rank_check (sizes.length, error))
    return FALSE;
  gt_shape_init (shape, sizes);
  for (int d = 0; d < shape->rank && free_size == NULL; d++)
    if (shape->sizes[d] == -1)
      *(free_size = &shape->sizes[d]) = 1;
  if (!gt_sizes_check (gt_shape_sizes (shape), NULL))
    return gt_sizes_check (sizes, error);

  gint64 known = gt_ints_product (gt_shape_sizes (shape));
  if (free_size != NULL ? known == 0 || numel % known != 0 : known != numel)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not hold %" PRId64 " elements"),
                    GT_TEXT (sizes), numel);
  if (free_size != NULL)
    *free_size = numel / known;
  return TRUE;
}
