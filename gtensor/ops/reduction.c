#include "gtensor/cpu/reduce.h"
#include "gtensor/ops/operators.h"

static GtTensor *
drop_dims (const GtTensor *tensor, GtDimSet dims, GError **error)
{
  GtShape kept = { .rank = 0 };

  for (int d = 0; d < tensor->rank; d++)
    if (!(dims & 1U << d))
      kept.sizes[kept.rank++] = tensor->sizes[d];
  return gt_tensor_new_on_storage (tensor->storage, tensor->dtype, gt_shape_sizes (&kept), error);
}

static GtTensor *
reduce (const GtReductionKernel *kernel, GtTensor *input, GtInts dims, gboolean keepdim,
        GtDType dtype, GError **error)
{
  GtDimSet reduced = ~(GtDimSet) 0;
  GtShape shape;

  if (dims.length > 0 && !gt_dims_resolve (dims, input->rank, &reduced, error))
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int d = 0; d < shape.rank; d++)
    if (reduced & 1U << d)
      shape.sizes[d] = 1;

  g_autoptr (GtTensor) output = gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
  if (output == NULL || !gt_reduce_run (kernel, output, input, reduced, error))
    return NULL;
  return keepdim ? g_steal_pointer (&output) : drop_dims (output, reduced, error);
}

gboolean
gt_reduction_driver (const GtCall *call, const GtArg *args, GtArg *results, GError **error)
{
  const GtReductionKernel *kernel = gt_op_kernel (call->op);

  if (kernel->folds[gt_dtype_for_compute (call->dtype)] == NULL)
    return gt_call_refuse_dtype (call, error);
  results[0].tensor =
      reduce (kernel, args[0].tensor, args[1].ints, args[2].boolean, call->dtype, error);
  return results[0].tensor != NULL;
}

GtTensor *
gt_mean_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  /* The sum of 16-bit floats stays wide until it is divided, or it could overflow. */
  g_autoptr (GtTensor) sum = reduce (gt_op_kernel (&gt_op_sum), self, dims, keepdim,
                                     gt_dtype_for_compute (call->dtype), error);
  if (sum == NULL)
    return NULL;

  gint64 count = self->numel / MAX (sum->numel, 1);
  g_autoptr (GtTensor) divisor = gt_tensor_new_weak_scalar (GT_INT64, &count, error);
  g_autoptr (GtTensor) mean = divisor != NULL ? gt_div (sum, divisor, error) : NULL;
  return mean != NULL ? gt_cast (mean, call->dtype, error) : NULL;
}
