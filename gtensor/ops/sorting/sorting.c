#include "gtensor/base/error.h"
#include "gtensor/cpu/sort/sort.h"
#include "gtensor/cpu/sort/top-k.h"
#include "gtensor/ops/operators.h"

static GtTensor *
sort (const GtCall *call, GtTensor *self, gint64 dim, gboolean descending, GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;

  gboolean gives_indices = call->op->result_rule == GT_RESULT_INDEX;
  g_autoptr (GtTensor) result = gt_tensor_new (call->dtype, gt_tensor_sizes (self), error);
  if (result == NULL || !gt_sort_run (result, self, (int) dim, descending, gives_indices, error))
    return NULL;
  return g_steal_pointer (&result);
}

GtTensor *
gt_sort_impl (const GtCall *call, GtTensor *self, gint64 dim, gboolean descending, GError **error)
{
  return sort (call, self, dim, descending, error);
}

GtTensor *
gt_argsort_impl (const GtCall *call, GtTensor *self, gint64 dim, gboolean descending,
                 GError **error)
{
  return sort (call, self, dim, descending, error);
}

GtTensor *
gt_topk_impl (const GtCall *call, GtTensor *self, gint64 k, gint64 dim, gboolean largest,
              GtTensor **indices, GError **error)
{
  GtShape shape;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  if (k < 0 || k > self->sizes[dim])
    return gt_fail_null (error, GT_ERROR_INDEX,
                         _ ("cannot take %" PRId64 " of %" PRId64 " elements"), k,
                         self->sizes[dim]);

  gt_shape_init (&shape, gt_tensor_sizes (self));
  shape.sizes[dim] = k;
  g_autoptr (GtTensor) values = gt_tensor_new (call->dtype, gt_shape_sizes (&shape), error);
  if (values == NULL
      || (*indices = gt_tensor_new (GT_INT64, gt_shape_sizes (&shape), error)) == NULL)
    return NULL;

  return gt_top_k_run (values, *indices, self, (int) dim, largest, error)
             ? g_steal_pointer (&values)
             : NULL;
}
