#include "gtensor/ops/elementwise/activation.h"

#include "gtensor/base/error.h"
#include "gtensor/ops/elementwise/elementwise.h"
#include "gtensor/ops/operators.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_geglu);
GT_ISA_DECLARE (GtKernel, gt_kernel_geglu_tanh);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_tanh);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu);

GtTensor *
gt_gelu_impl (const GtCall *call, GtTensor *self, GtGeluApproximation approximate, GError **error)
{
  const GtKernel *kernel = approximate == GT_GELU_APPROXIMATION_TANH
                               ? GT_ISA_SELECT (gt_kernel_gelu_tanh)
                               : GT_ISA_SELECT (gt_kernel_gelu);
  GtArg args[] = { { .tensor = self }, { .choice = approximate } };

  return gt_elementwise_run (call, kernel, args, error);
}

GtTensor *
gt_geglu_impl (const GtCall *call, GtTensor *self, GtTensor *other, GtGeluApproximation approximate,
               GError **error)
{
  const GtKernel *kernel = approximate == GT_GELU_APPROXIMATION_TANH
                               ? GT_ISA_SELECT (gt_kernel_geglu_tanh)
                               : GT_ISA_SELECT (gt_kernel_geglu);
  GtArg args[] = { { .tensor = self }, { .tensor = other }, { .choice = approximate } };

  return gt_elementwise_run (call, kernel, args, error);
}

GtTensor *
gt_prelu_align_slopes (const GtTensor *self, GtTensor *weight, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (weight));
  if (weight->rank == 1)
    {
      shape.rank = weight->numel == 1 ? 0 : MAX (self->rank - 1, 1);
      for (int d = 1; d < shape.rank; d++)
        shape.sizes[d] = 1;
    }
  if (!gt_sizes_broadcast_to (gt_shape_sizes (&shape), gt_tensor_sizes (self))
      || (weight->rank == 1 && weight->numel != 1 && self->rank < 2))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("a weight of sizes %s does not fit an input of sizes %s"),
                         GT_SIZES_TEXT (weight), GT_SIZES_TEXT (self));
  return weight->rank == 1 ? gt_reshape (weight, gt_shape_sizes (&shape), error) : gt_ref (weight);
}

GtTensor *
gt_prelu_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GError **error)
{
  g_autoptr (GtTensor) slopes = gt_prelu_align_slopes (self, weight, error);
  GtArg args[] = { { .tensor = self }, { .tensor = slopes } };

  return slopes != NULL
             ? gt_elementwise_run (call, GT_ISA_SELECT (gt_kernel_leaky_relu), args, error)
             : NULL;
}
