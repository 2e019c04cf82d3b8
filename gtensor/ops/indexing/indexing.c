#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/creation/values.h"
#include "gtensor/ops/indexing/indices.h"
#include "gtensor/ops/indexing/subscript.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/quantized/quantized.h"

static const GtCombine combines[] = {
  [GT_SCATTER_REDUCE_REPLACE] = GT_COMBINE_REPLACE,   [GT_SCATTER_REDUCE_ADD] = GT_COMBINE_ADD,
  [GT_SCATTER_REDUCE_MULTIPLY] = GT_COMBINE_MULTIPLY, [GT_SCATTER_REDUCE_MAX] = GT_COMBINE_MAX,
  [GT_SCATTER_REDUCE_MIN] = GT_COMBINE_MIN,
};

GtTensor *
gt_index_impl (const GtCall *call, GtTensor *self, const char *subscript, GtTensors tensors,
               GError **error)
{
  GtSubscript parsed;

  return gt_subscript_parse (&parsed, subscript, tensors, error)
             ? gt_subscript_read (self, &parsed, error)
             : NULL;
}

GtTensor *
gt_index_put_impl (const GtCall *call, GtTensor *self, const char *subscript, GtTensors tensors,
                   GtTensor *values, gboolean accumulate, GError **error)
{
  GtSubscript parsed;

  if (!gt_subscript_parse (&parsed, subscript, tensors, error)
      || !gt_subscript_write (self, &parsed, values, accumulate, error))
    return NULL;
  return gt_ref (self);
}

/* The subscript that indexes @dim alone. */
static gboolean
subscript_along (GtSubscript *subscript, const GtTensor *self, gint64 dim, GtTensor *index,
                 GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error) || !gt_check_integers (index, error))
    return FALSE;

  subscript->length = (int) dim + 1;
  for (int d = 0; d < dim; d++)
    subscript->items[d] = (GtSubscriptItem){ GT_SUBSCRIPT_SLICE, .slice = { 0, G_MAXINT64, 1 } };
  subscript->items[dim] = (GtSubscriptItem){ GT_SUBSCRIPT_TENSOR, .tensor = index };
  return TRUE;
}

GtTensor *
gt_index_select_impl (const GtCall *call, GtTensor *self, gint64 dim, GtTensor *index,
                      GError **error)
{
  GtSubscript subscript;

  return subscript_along (&subscript, self, dim, index, error)
             ? gt_subscript_read (self, &subscript, error)
             : NULL;
}

GtTensor *
gt_embedding_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GError **error)
{
  if (weight->rank != 2)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a weight of sizes %s is not a matrix"),
                         GT_SIZES_TEXT (weight));
  return gt_tensor_is_quantized (weight) ? gt_quantized_embedding (self, weight, error)
                                         : gt_index_select_impl (call, weight, 0, self, error);
}

/* A copy of @self to write into, or @self if that is where the caller wants the result. */
static GtTensor *
start_from (const GtCall *call, GtTensor *self, GtDType dtype, GError **error)
{
  return call->out == self && self->dtype == dtype ? gt_ref (self)
                                                   : gt_cpu_clone (self, dtype, error);
}

GtTensor *
gt_index_add_impl (const GtCall *call, GtTensor *self, gint64 dim, GtTensor *index,
                   GtTensor *source, GError **error)
{
  GtSubscript subscript;

  if (!subscript_along (&subscript, self, dim, index, error))
    return NULL;

  g_autoptr (GtTensor) result = start_from (call, self, gt_dtype_for_compute (self->dtype), error);
  if (result == NULL || !gt_subscript_write (result, &subscript, source, TRUE, error))
    return NULL;
  return gt_cast_impl (call, result, call->dtype, error);
}

/* Sets up a gather or scatter along @dim, of one element for each of @index. @self broadcasts only
 * if @is_read. */
static gboolean
init_element_indices (GtIndices *indices, GtGeometry *base, const GtTensor *self, gint64 dim,
                      GtTensor *index, gboolean is_read, GError **error)
{
  gboolean fits = index->rank == self->rank;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return FALSE;

  gt_tensor_get_geometry (self, base);
  for (int d = 0; d < self->rank && fits; d++)
    if (d == dim || (is_read && self->sizes[d] == 1))
      {
        base->sizes[d] = index->sizes[d];
        base->strides[d] = 0;
      }
    else
      fits = index->sizes[d] == self->sizes[d] || index->sizes[d] == 1;
  if (!fits)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("indices of sizes %s do not suit dimension %" PRId64 " of sizes %s"),
                    GT_SIZES_TEXT (index), dim, GT_SIZES_TEXT (self));
  return gt_indices_init (indices, index, self->sizes[dim], self->strides[dim], error);
}

GtTensor *
gt_gather_impl (const GtCall *call, GtTensor *self, gint64 dim, GtTensor *index, GError **error)
{
  g_auto (GtIndices) indices = { 0 };
  GtGeometry base;

  return init_element_indices (&indices, &base, self, dim, index, TRUE, error)
             ? gt_indices_read (&indices, self, &base, error)
             : NULL;
}

static gboolean
scatter_into (GtTensor *target, gint64 dim, GtTensor *index, GtTensor *source, GtCombine combine,
              GError **error)
{
  g_auto (GtIndices) indices = { 0 };
  GtGeometry base;

  if (!init_element_indices (&indices, &base, target, dim, index, FALSE, error))
    return FALSE;

  g_autoptr (GtTensor) values =
      gt_values_prepare (source, target->dtype, gt_geometry_sizes (&base), error);
  return values != NULL && gt_indices_write (&indices, target, &base, values, combine, error);
}

GtTensor *
gt_scatter_impl (const GtCall *call, GtTensor *self, gint64 dim, GtTensor *index, GtTensor *source,
                 GtScatterReduce reduce, GError **error)
{
  GtCombine combine = combines[reduce];

  if (!gt_combine_check (combine, self->dtype, source, error))
    return NULL;
  if (call->kept != NULL && combine != GT_COMBINE_REPLACE && combine != GT_COMBINE_ADD)
    {
      call->kept[0] = gt_ref (self);
      call->kept[1] = gt_ref (source);
    }

  g_autoptr (GtTensor) result =
      start_from (call, self, gt_combine_dtype (combine, self->dtype), error);
  if (result == NULL || !scatter_into (result, dim, index, source, combine, error))
    return NULL;
  return gt_cast_impl (call, result, call->dtype, error);
}

GtTensor *
gt_one_hot_impl (const GtCall *call, GtTensor *self, gint64 num_classes, GtDType dtype,
                 GError **error)
{
  g_autoptr (GtTensor) index = gt_unsqueeze_impl (call, self, -1, error);
  GtShape shape;

  if (index == NULL)
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (index));
  shape.sizes[self->rank] = num_classes;

  g_autoptr (GtTensor) result =
      gt_zeros_impl (call, gt_shape_sizes (&shape), dtype, GT_LAYOUT_STRIDED, error);
  g_autoptr (GtTensor) one =
      result != NULL ? gt_ones_impl (call, GT_NO_INTS, dtype, GT_LAYOUT_STRIDED, error) : NULL;
  if (one == NULL || !scatter_into (result, -1, index, one, GT_COMBINE_REPLACE, error))
    return NULL;
  return g_steal_pointer (&result);
}

GtTensor *
gt_masked_fill_impl (const GtCall *call, GtTensor *self, GtTensor *mask, GtTensor *value,
                     GError **error)
{
  if (mask->dtype != GT_BOOL)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("a mask must be of bools, not %s"),
                         gt_dtype_name (mask->dtype));
  if (!gt_sizes_broadcast_to (gt_tensor_sizes (mask), gt_tensor_sizes (self)))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"),
                         GT_SIZES_TEXT (mask), GT_SIZES_TEXT (self));

  g_autoptr (GtTensor) filler =
      gt_values_prepare (value, self->dtype, gt_tensor_sizes (self), error);
  return filler != NULL ? gt_where (mask, filler, self, error) : NULL;
}
