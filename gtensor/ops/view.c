#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

/* Replaces the -1 among @sizes, and checks that they hold @numel elements. */
static gboolean
infer_sizes (GtInts sizes, gint64 numel, GtShape *shape, GError **error)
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
    return gt_fail (error, GT_ERROR_SHAPE,
                    _("sizes %s do not hold %" PRId64 " elements"), GT_TEXT (sizes), numel);
  if (free_size != NULL)
    *free_size = numel / known;
  return TRUE;
}

/* The tensor's dimensions fall into runs that are evenly spaced in memory. A view exists if the
 * new dimensions split at the same places. */
static gboolean
find_view_strides (const GtTensor *tensor, GtGeometry *view)
{
  int next = tensor->rank - 1;
  gint64 run_left = 1;
  gint64 stride = 1;

  for (int d = view->rank - 1; d >= 0; d--)
    {
      for (; run_left % view->sizes[d] != 0; next--)
        {
          if (tensor->sizes[next] == 1)
            continue;
          if (run_left == 1)
            stride = tensor->strides[next];
          else if (tensor->strides[next] != stride * run_left)
            return FALSE;
          run_left *= tensor->sizes[next];
        }
      view->strides[d] = stride;
      stride *= view->sizes[d];
      run_left /= view->sizes[d];
    }
  return TRUE;
}

GtTensor *
gt_reshape_impl (const GtCall *call, GtTensor *self, GtInts sizes, GError **error)
{
  GtShape shape;

  if (!infer_sizes (sizes, self->numel, &shape, error))
    return NULL;

  GtGeometry view = { .rank = shape.rank, .offset = self->offset };
  memcpy (view.sizes, shape.sizes, shape.rank * sizeof *view.sizes);
  gt_default_strides (gt_shape_sizes (&shape), view.strides);
  if (self->is_contiguous || find_view_strides (self, &view))
    return gt_tensor_new_view (self, &view, error);

  g_autoptr (GtTensor) copy = gt_cpu_clone (self, self->dtype, error);
  return copy != NULL
             ? gt_tensor_new_on_storage (copy->storage, copy->dtype, gt_shape_sizes (&shape), error)
             : NULL;
}

GtTensor *
gt_permute_impl (const GtCall *call, GtTensor *self, GtInts dims, GError **error)
{
  GtGeometry view = { .rank = self->rank, .offset = self->offset };
  GtDimSet named;

  if (dims.length != (gsize) self->rank)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("%s is not an order of the dimensions of sizes %s"), GT_TEXT (dims),
                            GT_SIZES_TEXT (self));
  if (!gt_dims_resolve (dims, self->rank, &named, error))
    return NULL;

  for (int d = 0; d < self->rank; d++)
    {
      gint64 source = (dims.values[d] + self->rank) % self->rank;

      view.sizes[d] = self->sizes[source];
      view.strides[d] = self->strides[source];
    }
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_transpose_impl (const GtCall *call, GtTensor *self, gint64 dim0, gint64 dim1, GError **error)
{
  gint64 dims[GT_MAX_RANK];

  if (!gt_dim_resolve (&dim0, self->rank, error) || !gt_dim_resolve (&dim1, self->rank, error))
    return NULL;
  for (int d = 0; d < self->rank; d++)
    dims[d] = d;
  dims[dim0] = dim1;
  dims[dim1] = dim0;
  return gt_permute_impl (call, self, (GtInts){ dims, self->rank }, error);
}

GtTensor *
gt_narrow_impl (const GtCall *call, GtTensor *self, gint64 dim, gint64 start, gint64 length,
                GError **error)
{
  GtGeometry view;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;

  gint64 size = self->sizes[dim];
  gint64 first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first)
    return gt_fail_null (
        error, GT_ERROR_INDEX,
        _("%" PRId64 " indices from %" PRId64 " are out of range for size %" PRId64), length,
           start, size);

  gt_tensor_get_geometry (self, &view);
  view.sizes[dim] = length;
  if (length > 0 && self->numel > 0)
    view.offset += first * view.strides[dim];
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_unsqueeze_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  GtGeometry view;

  if (!gt_rank_check (self->rank + 1, error) || !gt_dim_resolve (&dim, self->rank + 1, error))
    return NULL;

  gt_tensor_get_geometry (self, &view);
  for (int d = view.rank++; d > dim; d--)
    {
      view.sizes[d] = view.sizes[d - 1];
      view.strides[d] = view.strides[d - 1];
    }
  view.sizes[dim] = 1;
  view.strides[dim] = dim < self->rank ? self->sizes[dim] * self->strides[dim] : 1;
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_expand_impl (const GtCall *call, GtTensor *self, GtInts sizes, GError **error)
{
  if (!gt_rank_check (sizes.length, error))
    return NULL;

  GtGeometry view = { .rank = (int) sizes.length, .offset = self->offset };
  for (int d = 0; d < view.rank; d++)
    {
      int source = d - (view.rank - self->rank);
      gboolean is_kept =
          source >= 0 && (sizes.values[d] == -1 || sizes.values[d] == self->sizes[source]);

      view.sizes[d] = is_kept ? self->sizes[source] : sizes.values[d];
      view.strides[d] = is_kept ? self->strides[source] : 0;
    }
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (self), (GtInts){ view.sizes, view.rank }))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("sizes %s do not broadcast to %s"), GT_SIZES_TEXT (self),
                            GT_TEXT (sizes));
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_as_strided_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts strides, gint64 offset,
                    GError **error)
{
  if (!gt_rank_check (sizes.length, error))
    return NULL;
  if (strides.length != sizes.length)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("sizes %s and strides %s differ in length"), GT_TEXT (sizes),
                            GT_TEXT (strides));

  GtGeometry view = { .rank = (int) sizes.length, .offset = offset };
  for (int d = 0; d < view.rank; d++)
    {
      view.sizes[d] = sizes.values[d];
      view.strides[d] = strides.values[d];
    }
  return gt_tensor_new_view (self, &view, error);
}
