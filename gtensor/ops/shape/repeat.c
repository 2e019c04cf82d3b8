/* Rolling and repeating. Each is a few strided copies, which move whole rows on every thread. */
#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/indexing/indices.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/shape/geometry.h"

/* A tiled dimension takes two of a view, and those before and after take one each. */
#define TILED_DIMS_PER_PASS ((GT_MAX_RANK - 2) / 2)
/* Counts up to this are expanded without a branch. */
#define SHORT_RUN 4

/* From @dim on, each shifted dimension cuts the copy in two. */
static void
copy_rolled (GtTensor *result, GtGeometry to, GtTensor *self, GtGeometry from, const gint64 *shifts,
             int dim)
{
  for (; dim < self->rank; dim++)
    if (shifts[dim] != 0)
      {
        gint64 kept = self->sizes[dim] - shifts[dim];
        GtGeometry wrapped_to = to;
        GtGeometry wrapped_from = from;

        gt_geometry_keep (&wrapped_to, dim, 0, shifts[dim], 1);
        gt_geometry_keep (&wrapped_from, dim, kept, shifts[dim], 1);
        copy_rolled (result, wrapped_to, self, wrapped_from, shifts, dim + 1);
        gt_geometry_keep (&to, dim, shifts[dim], kept, 1);
        gt_geometry_keep (&from, dim, 0, kept, 1);
      }
  gt_copy_part (result, &to, self, &from);
}

GtTensor *
gt_roll_impl (const GtCall *call, GtTensor *self, GtInts shifts, GtInts dims, GError **error)
{
  gint64 totals[GT_MAX_RANK] = { 0 };
  GtGeometry to;
  GtGeometry from;

  if (shifts.length != 1 && shifts.length != dims.length)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("shifts %s and dimensions %s differ in length"), GT_TEXT (shifts),
                         GT_TEXT (dims));
  if (dims.length == 0 && shifts.length == 1)
    {
      g_autoptr (GtTensor) line = gt_flatten_impl (call, self, 0, -1, error);

      return line != NULL
                     && gt_replace (&line, gt_roll_impl (call, line, shifts, GT_INTS (0), error))
                 ? gt_reshape_impl (call, line, gt_tensor_sizes (self), error)
                 : NULL;
    }

  for (gsize i = 0; i < dims.length; i++)
    {
      gint64 dim = dims.values[i];

      if (!gt_dim_resolve (&dim, self->rank, error))
        return NULL;
      gint64 size = MAX (self->sizes[dim], 1);
      totals[dim] = (totals[dim] + shifts.values[shifts.length == 1 ? 0 : i] % size + size) % size;
    }

  GtTensor *result = gt_tensor_new (self->dtype, gt_tensor_sizes (self), error);
  if (result == NULL)
    return NULL;
  gt_tensor_get_geometry (result, &to);
  gt_tensor_get_geometry (self, &from);
  copy_rolled (result, to, self, from, totals, 0);
  return result;
}

/* Multiplies one size by a count. */
static gboolean
repeat_size (gint64 *size, gint64 count, GError **error)
{
  if (count < 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("cannot repeat %" PRId64 " times"), count);
  if (__builtin_mul_overflow (*size, count, size))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the result would be too large"));
  return TRUE;
}

/* A copy of @self that is reshaped to @sizes, then expanded to @expanded. */
static GtTensor *
copy_expanded (const GtCall *call, GtTensor *self, GtInts sizes, GtInts expanded, GError **error)
{
  g_autoptr (GtTensor) view = gt_reshape_impl (call, self, sizes, error);

  if (view == NULL || !gt_replace (&view, gt_expand_impl (call, view, expanded, error)))
    return NULL;
  return gt_cpu_clone (view, view->dtype, error);
}

/* Tiles the dimensions from @begin to @end of the elements of @self, taken to be of @shape, and
 * updates that. */
static GtTensor *
tile_dims (const GtCall *call, GtTensor *self, GtShape *shape, const gint64 *counts, int begin,
           int end, GError **error)
{
  GtShape once = { 1, { gt_ints_product ((GtInts){ shape->sizes, begin }) } };

  for (int d = begin; d < end; d++)
    {
      once.sizes[once.rank++] = 1;
      once.sizes[once.rank++] = shape->sizes[d];
      shape->sizes[d] *= counts[d];
    }
  once.sizes[once.rank++] = gt_ints_product ((GtInts){ shape->sizes + end, shape->rank - end });

  GtShape repeated = once;
  for (int d = begin; d < end; d++)
    repeated.sizes[1 + 2 * (d - begin)] = counts[d];
  return copy_expanded (call, self, gt_shape_sizes (&once), gt_shape_sizes (&repeated), error);
}

GtTensor *
gt_tile_impl (const GtCall *call, GtTensor *self, GtInts repeats, GError **error)
{
  gint64 counts[GT_MAX_RANK];

  if (!gt_rank_check (repeats.length, error))
    return NULL;

  int rank = MAX (self->rank, (int) repeats.length);
  GtShape shape = { .rank = rank };
  GtShape tiled = { .rank = rank };
  for (int d = 0; d < rank; d++)
    {
      int from_end = rank - d;

      counts[d] = from_end <= (int) repeats.length ? repeats.values[repeats.length - from_end] : 1;
      tiled.sizes[d] = shape.sizes[d] =
          from_end <= self->rank ? self->sizes[self->rank - from_end] : 1;
      if (!repeat_size (&tiled.sizes[d], counts[d], error))
        return NULL;
    }
  if (!gt_sizes_check (gt_shape_sizes (&tiled), error))
    return NULL;
  if (gt_ints_product (gt_shape_sizes (&tiled)) == 0)
    return gt_tensor_new (self->dtype, gt_shape_sizes (&tiled), error);

  g_autoptr (GtTensor) result = gt_ref (self);
  for (int end = rank; end > 0 || result == self; end -= TILED_DIMS_PER_PASS)
    if (!gt_replace (&result, tile_dims (call, result, &shape, counts,
                                         MAX (end - TILED_DIMS_PER_PASS, 0), end, error)))
      return NULL;
  return gt_reshape_impl (call, result, gt_shape_sizes (&tiled), error);
}

static GtTensor *
repeat_evenly (const GtCall *call, GtTensor *self, gint64 count, int dim, GError **error)
{
  gint64 outer = gt_ints_product ((GtInts){ self->sizes, dim + 1 });
  gint64 inner = gt_ints_product ((GtInts){ self->sizes + dim + 1, self->rank - dim - 1 });
  GtShape shape = { 0 };

  gt_shape_init (&shape, gt_tensor_sizes (self));
  if (!repeat_size (&shape.sizes[dim], count, error))
    return NULL;

  g_autoptr (GtTensor) copy =
      copy_expanded (call, self, GT_INTS (outer, 1, inner), GT_INTS (outer, count, inner), error);
  return copy != NULL ? gt_reshape_impl (call, copy, gt_shape_sizes (&shape), error) : NULL;
}

/* Each index below @length, as many times as its count says. */
static GtTensor *
expand_counts (const GtCall *call, const gint64 *counts, gint64 length, GError **error)
{
  gint64 capacity = SHORT_RUN;

  for (gint64 i = 0; i < length; i++)
    {
      if (counts[i] < 0)
        return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("cannot repeat %" PRId64 " times"),
                             counts[i]);
      if (__builtin_add_overflow (capacity, counts[i], &capacity))
        return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the result would be too large"));
    }

  g_autoptr (GtTensor) indices = gt_tensor_new (GT_INT64, GT_INTS (capacity), error);
  if (indices == NULL)
    return NULL;

  gint64 *next = gt_tensor_data (indices);
  for (gint64 i = 0; i < length; i++)
    {
      gint64 count = counts[i];

      for (int k = 0; k < SHORT_RUN; k++)
        next[k] = i;
      for (gint64 k = SHORT_RUN; k < count; k++)
        next[k] = i;
      next += count;
    }
  return gt_narrow_impl (call, indices, 0, 0, capacity - SHORT_RUN, error);
}

GtTensor *
gt_repeat_interleave_impl (const GtCall *call, GtTensor *self, GtTensor *repeats, gint64 dim,
                           GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error) || !gt_check_integers (repeats, error))
    return NULL;
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (repeats), GT_INTS (self->sizes[dim])))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("counts of sizes %s do not suit a dimension of size %" PRId64),
                         GT_SIZES_TEXT (repeats), self->sizes[dim]);

  g_autoptr (GtTensor) counts = gt_cpu_contiguous (repeats, GT_INT64, error);
  if (counts == NULL)
    return NULL;
  if (counts->numel == 1)
    return repeat_evenly (call, self, *(const gint64 *) gt_tensor_data (counts), (int) dim, error);

  g_autoptr (GtTensor) indices =
      expand_counts (call, gt_tensor_data (counts), counts->numel, error);
  return indices != NULL ? gt_index_select_impl (call, self, dim, indices, error) : NULL;
}
