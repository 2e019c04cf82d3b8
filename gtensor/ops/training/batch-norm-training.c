#include "gtensor/ops/training/batch-norm-training.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"

GtTensor *
gt_batch_norm_arrange (GtTensor *tensor, GtDType dtype, GError **error)
{
  GtGeometry wanted = { tensor->rank, .sizes = { [1] = tensor->sizes[1] }, .strides = { [1] = 1 } };
  gboolean is_arranged =
      tensor->dtype == dtype && (tensor->sizes[1] == 1 || tensor->strides[1] == 1);
  gint64 stride = tensor->sizes[1];

  for (int dim = tensor->rank - 1; dim >= 0; dim--)
    if (dim != 1)
      {
        is_arranged &= tensor->sizes[dim] == 1 || tensor->strides[dim] == stride;
        wanted.sizes[dim] = tensor->sizes[dim];
        wanted.strides[dim] = stride;
        stride *= tensor->sizes[dim];
      }
  if (is_arranged)
    return gt_ref (tensor);

  g_autoptr (GtTensor) copy = gt_tensor_new (dtype, gt_tensor_sizes (tensor), error);
  if (copy == NULL || !gt_tensor_set_geometry (copy, &wanted, error))
    return NULL;
  gt_cpu_copy (copy, tensor);
  return g_steal_pointer (&copy);
}

gboolean
gt_batch_norm_arrange_vector (GtTensor *vector, GtDType dtype, GtTensor **copy, GError **error)
{
  if (vector != NULL && gt_dtype_category (vector->dtype) == GT_CATEGORY_COMPLEX)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("the parameters must be real, not %s"),
                    gt_dtype_name (vector->dtype));
  return vector == NULL || gt_replace (copy, gt_cpu_contiguous (vector, dtype, error));
}

static gboolean
check_arguments (const GtTensor *self, const GtTensor *weight, const GtTensor *bias, double epsilon,
                 GError **error)
{
  if (self->rank < 2)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the input needs batch and channel dimensions, but has sizes %s"),
                    GT_SIZES_TEXT (self));
  if (self->numel == 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("an empty input, of sizes %s, has no statistics"),
                    GT_SIZES_TEXT (self));
  if (!(epsilon >= 0))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“epsilon” must be at least 0, not %g"), epsilon);
  return gt_channels_check ("weight", weight, self->sizes[1], error)
         && gt_channels_check ("bias", bias, self->sizes[1], error);
}

GtTensor *
gt_batch_norm_training_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias,
                             double epsilon, GtTensor **mean, GtTensor **variance, GError **error)
{
  GtDType dtype = gt_dtype_for_compute (self->dtype);
  GtInts channels = { &self->sizes[1], 1 };
  g_autoptr (GtTensor) factors = NULL;
  g_autoptr (GtTensor) terms = NULL;
  g_autoptr (GtTensor) input = NULL;
  g_autoptr (GtTensor) result = NULL;

  if (!check_arguments (self, weight, bias, epsilon, error)
      || !gt_batch_norm_arrange_vector (weight, dtype, &factors, error)
      || !gt_batch_norm_arrange_vector (bias, dtype, &terms, error)
      || !gt_replace (&input, gt_batch_norm_arrange (self, dtype, error))
      || !gt_replace (&result,
                      gt_tensor_new_ordered_like (dtype, gt_tensor_sizes (input), input, error))
      || !gt_replace (mean, gt_tensor_new (dtype, channels, error))
      || !gt_replace (variance, gt_tensor_new (dtype, channels, error))
      || !gt_batch_norm_forward (&(GtBatchNorm){ .input = input,
                                                 .weight = factors,
                                                 .mean = *mean,
                                                 .variance = *variance,
                                                 .epsilon = epsilon },
                                 terms, result, error))
    return NULL;
  return gt_batch_norm_arrange (result, call->dtype, error);
}
