#include "gtensor/base/error.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/shape/geometry.h"

/* The tensor's dimensions fall into runs that are evenly spaced in memory. A view exists if the
 * new dimensions split at the same places. */
static gboolean
find_view_strides (const GtTensor *tensor, GtGeometry *view)
{
  int next = tensor->rank - 1;
  gint64 run_left = 1;
  gint64 stride = 1;

  for (int d = view->rank; d-- > 0;)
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

  if (!gt_sizes_infer (sizes, self->numel, &shape, error))
    return NULL;

  GtGeometry view;
  gt_geometry_init_contiguous (&view, gt_shape_sizes (&shape), self->offset);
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
                         _ ("%s is not an order of the dimensions of sizes %s"), GT_TEXT (dims),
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
        _ ("%" PRId64 " indices from %" PRId64 " are out of range for size %" PRId64), length,
        start, size);

  gt_tensor_get_geometry (self, &view);
  gt_geometry_keep (&view, dim, first, length, 1);
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_unsqueeze_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  GtGeometry view;

  if (!gt_rank_check (self->rank + 1, error) || !gt_dim_resolve (&dim, self->rank + 1, error))
    return NULL;

  gt_tensor_get_geometry (self, &view);
  gt_geometry_insert_dim (&view, dim, 1,
                          dim < self->rank ? self->sizes[dim] * self->strides[dim] : 1);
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
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"),
                         GT_SIZES_TEXT (self), GT_TEXT (sizes));
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_as_strided_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtInts strides, gint64 offset,
                    GError **error)
{
  if (!gt_rank_check (sizes.length, error))
    return NULL;
  if (strides.length != sizes.length)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s and strides %s differ in length"),
                         GT_TEXT (sizes), GT_TEXT (strides));

  GtGeometry view = { .rank = (int) sizes.length, .offset = offset };
  for (int d = 0; d < view.rank; d++)
    {
      view.sizes[d] = sizes.values[d];
      view.strides[d] = strides.values[d];
    }
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_flatten_impl (const GtCall *call, GtTensor *self, gint64 start_dim, gint64 end_dim,
                 GError **error)
{
  GtGeometry view;

  gt_tensor_get_geometry (self, &view);
  if (view.rank == 0)
    gt_geometry_insert_dim (&view, 0, 1, 1);
  if (!gt_dim_resolve (&start_dim, view.rank, error)
      || !gt_dim_resolve (&end_dim, view.rank, error))
    return NULL;
  if (start_dim > end_dim)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("dimension %" PRId64 " comes after dimension %" PRId64), start_dim,
                         end_dim);

  for (gint64 d = end_dim; d > start_dim; d--)
    {
      view.sizes[d - 1] *= view.sizes[d];
      gt_geometry_remove_dim (&view, d);
    }
  return gt_reshape_impl (call, self, gt_geometry_sizes (&view), error);
}

GtTensor *
gt_squeeze_impl (const GtCall *call, GtTensor *self, GtInts dims, GError **error)
{
  GtGeometry view;
  GtDimSet named;

  if (!gt_dims_resolve (dims, self->rank, &named, error))
    return NULL;

  gt_tensor_get_geometry (self, &view);
  for (int d = self->rank - 1; d >= 0; d--)
    {
      gboolean is_named = (named & 1U << d) != 0;

      if (is_named && self->sizes[d] != 1)
        return gt_fail_null (error, GT_ERROR_SHAPE, _ ("dimension %d of sizes %s is not of size 1"),
                             d, GT_SIZES_TEXT (self));
      if (self->sizes[d] == 1 && (is_named || dims.length == 0))
        gt_geometry_remove_dim (&view, d);
    }
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_movedim_impl (const GtCall *call, GtTensor *self, GtInts source, GtInts destination,
                 GError **error)
{
  gint64 order[GT_MAX_RANK];
  GtDimSet moved;
  GtDimSet taken;

  if (source.length != destination.length)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("dimensions %s and %s differ in length"),
                         GT_TEXT (source), GT_TEXT (destination));
  if (!gt_dims_resolve (source, self->rank, &moved, error)
      || !gt_dims_resolve (destination, self->rank, &taken, error))
    return NULL;

  for (gsize i = 0; i < source.length; i++)
    order[destination.values[i] + (destination.values[i] < 0 ? self->rank : 0)] = source.values[i];
  for (int d = 0, place = 0; d < self->rank; d++)
    if (!(moved & 1U << d))
      {
        while (taken & 1U << place)
          place++;
        order[place++] = d;
      }
  return gt_permute_impl (call, self, (GtInts){ order, self->rank }, error);
}

GtTensor *
gt_flip_impl (const GtCall *call, GtTensor *self, GtInts dims, GError **error)
{
  GtGeometry view;
  GtDimSet named;

  if (!gt_dims_resolve (dims, self->rank, &named, error))
    return NULL;

  gt_tensor_get_geometry (self, &view);
  for (int d = 0; d < self->rank; d++)
    if (dims.length == 0 || named & 1U << d)
      gt_geometry_keep (&view, d, self->sizes[d] - 1, self->sizes[d], -1);
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_select_impl (const GtCall *call, GtTensor *self, gint64 dim, gint64 index, GError **error)
{
  GtGeometry view;

  gt_tensor_get_geometry (self, &view);
  if (!gt_dim_resolve (&dim, self->rank, error) || !gt_geometry_pick (&view, dim, index, error))
    return NULL;
  gt_geometry_remove_dim (&view, dim);
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_slice_dim_impl (const GtCall *call, GtTensor *self, gint64 dim, gint64 start, gint64 stop,
                   gint64 step, GError **error)
{
  GtGeometry view;

  gt_tensor_get_geometry (self, &view);
  if (!gt_dim_resolve (&dim, self->rank, error)
      || !gt_geometry_slice (&view, dim, (GtSlice){ start, stop, step }, error))
    return NULL;
  return gt_tensor_new_view (self, &view, error);
}

GtTensor *
gt_diagonal_impl (const GtCall *call, GtTensor *self, gint64 offset, gint64 dim1, gint64 dim2,
                  GError **error)
{
  GtGeometry view;

  if (!gt_dim_resolve (&dim1, self->rank, error) || !gt_dim_resolve (&dim2, self->rank, error))
    return NULL;
  if (dim1 == dim2)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("dimensions %s name one dimension twice"),
                         GT_TEXT (GT_INTS (dim1, dim2)));

  gint64 row = -CLAMP (offset, -self->sizes[dim1], 0);
  gint64 column = CLAMP (offset, 0, self->sizes[dim2]);
  gint64 length = MIN (self->sizes[dim1] - row, self->sizes[dim2] - column);

  gt_tensor_get_geometry (self, &view);
  gt_geometry_keep (&view, dim1, row, length, 1);
  gt_geometry_keep (&view, dim2, column, length, 1);
  gt_geometry_remove_dim (&view, MAX (dim1, dim2));
  gt_geometry_remove_dim (&view, MIN (dim1, dim2));
  gt_geometry_insert_dim (&view, view.rank, length,
                          length > 1 ? self->strides[dim1] + self->strides[dim2] : 1);
  return gt_tensor_new_view (self, &view, error);
}

/* Counts @view in elements of @to bytes instead of @from. FALSE if they do not come out whole. */
static gboolean
rescale (GtGeometry *view, gint64 from, gint64 to)
{
  int last = view->rank - 1;

  if (last < 0 || (view->sizes[last] > 1 && view->strides[last] != 1)
      || view->sizes[last] * from % to != 0 || view->offset * from % to != 0)
    return FALSE;
  for (int d = 0; d < last; d++)
    {
      if (view->sizes[d] > 1 && view->strides[d] * from % to != 0)
        return FALSE;
      view->strides[d] = view->strides[d] * from / to;
    }
  view->sizes[last] = view->sizes[last] * from / to;
  view->strides[last] = 1;
  view->offset = view->offset * from / to;
  return TRUE;
}

GtTensor *
gt_view_dtype_impl (const GtCall *call, GtTensor *self, GtDType dtype, GError **error)
{
  gint64 from = gt_dtype_size (self->dtype);
  gint64 to = gt_dtype_size (call->dtype);
  GtGeometry view;

  if (call->dtype == GT_BOOL && self->dtype != GT_BOOL)
    return gt_fail_null (error, GT_ERROR_DTYPE,
                         _ ("not every byte of %s is a bool; cast the tensor instead"),
                         gt_dtype_name (self->dtype));

  gt_tensor_get_geometry (self, &view);
  if (from != to && !rescale (&view, from, to))
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        /* Translators: the first and the last are dtypes, such as “float32”. */
        _ ("%s of sizes %s, strides %s and offset %" PRId64 " does not divide into elements of %s"),
        gt_dtype_name (self->dtype), GT_SIZES_TEXT (self),
        GT_TEXT (((GtInts){ self->strides, self->rank })), self->offset,
        gt_dtype_name (call->dtype));
  if ((guintptr) self->storage->data % to != 0)
    return gt_fail_null (error, GT_ERROR_LAYOUT,
                         _ ("the memory is not aligned for %s; clone the tensor first"),
                         gt_dtype_name (call->dtype));
  return gt_tensor_new_strided (self->storage, call->dtype, &view, error);
}
