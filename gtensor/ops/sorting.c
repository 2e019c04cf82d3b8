#include "gtensor/base/error.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/select.h"
#include "gtensor/ops/operators.h"

GtTensor *
gt_topk_impl (const GtCall *call, GtTensor *self, gint64 k, gint64 dim, gboolean largest,
              GtTensor **indices, GError **error)
{
  GtDType compute = gt_dtype_for_compute (call->dtype);
  GtShape shape;

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  if (k < 0 || k > self->sizes[dim])
    return gt_fail_null (error, GT_ERROR_INDEX,
                         _("cannot take %" PRId64 " of %" PRId64 " elements"), k,
                            self->sizes[dim]);

  gt_shape_init (&shape, gt_tensor_sizes (self));
  shape.sizes[dim] = k;
  g_autoptr (GtTensor) values = gt_tensor_new (call->dtype, gt_shape_sizes (&shape), error);
  if (values == NULL
      || (*indices = gt_tensor_new (GT_INT64, gt_shape_sizes (&shape), error)) == NULL)
    return NULL;

  GtLanes lanes = {
    .func = GT_ISA_SELECT (gt_kernel_topk)->loops[compute],
    .data = &largest,
    .dim = (int) dim,
    .n_outputs = 2,
    .n_operands = 3,
    .operands = { values, *indices, self },
    .dtypes = { compute, GT_INT64, compute },
    .scratch_bytes = k * sizeof (GtCandidate),
  };
  return gt_lanes_run (&lanes, error) ? g_steal_pointer (&values) : NULL;
}
