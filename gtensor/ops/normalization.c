#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/map.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/channels.h"
#include "gtensor/ops/operators.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_multiply_add);
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_softmax);

/* weight / √(variance + epsilon), in @dtype or wider. */
static GtTensor *
get_scale (GtTensor *variance, GtTensor *weight, double epsilon, GtDType dtype, GError **error)
{
  static const double one = 1;
  g_autoptr (GtTensor) term = gt_tensor_new_weak_scalar (GT_FLOAT64, &epsilon, error);
  g_autoptr (GtTensor) scale = term != NULL ? gt_cast (variance, dtype, error) : NULL;

  if (scale == NULL || !gt_replace (&scale, gt_add (scale, term, error))
      || !gt_replace (&scale, gt_sqrt (scale, error))
      || !gt_replace (&term, weight != NULL ? gt_ref (weight)
                                            : gt_tensor_new_weak_scalar (GT_FLOAT64, &one, error)))
    return NULL;
  return gt_div (term, scale, error);
}

/* Folds the parameters into input × scale + shift. */
static GtTensor *
batch_norm_strided (const GtCall *call, GtTensor *self, GtTensor *mean, GtTensor *variance,
                    GtTensor *weight, GtTensor *bias, double epsilon, GError **error)
{
  GtDType compute = gt_dtype_for_compute (call->dtype);
  g_autoptr (GtTensor) input = gt_tensor_to_dense (self, error);
  g_autoptr (GtTensor) scale =
      input != NULL ? get_scale (variance, weight, epsilon, compute, error) : NULL;
  g_autoptr (GtTensor) scaled_mean = scale != NULL ? gt_mul (mean, scale, error) : NULL;
  if (scaled_mean == NULL)
    return NULL;

  g_autoptr (GtTensor) shift =
      bias != NULL ? gt_ref (bias) : gt_zeros (GT_NO_INTS, compute, GT_LAYOUT_STRIDED, error);
  if (shift == NULL || !gt_replace (&shift, gt_sub (shift, scaled_mean, error))
      || !gt_replace (&shift, gt_channels_align (shift, input->rank - 1, error))
      || !gt_replace (&scale, gt_channels_align (scale, input->rank - 1, error)))
    return NULL;

  GtMap map = {
    .loop = GT_ISA_SELECT (gt_kernel_multiply_add)->loops[compute],
    .n_operands = 4,
    .operands = { NULL, input, scale, shift },
    .dtypes = { compute, compute, compute, compute },
  };
  return gt_map_into (&map, call->dtype, NULL, error);
}

GtTensor *
gt_batch_norm_impl (const GtCall *call, GtTensor *self, GtTensor *mean, GtTensor *variance,
                    GtTensor *weight, GtTensor *bias, double epsilon, GError **error)
{
  if (self->rank < 2)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("the input needs batch and channel dimensions, but has sizes %s"),
                            GT_SIZES_TEXT (self));

  gint64 n_channels = self->sizes[1];
  if (!gt_channels_check ("mean", mean, n_channels, error)
      || !gt_channels_check ("variance", variance, n_channels, error)
      || !gt_channels_check ("weight", weight, n_channels, error)
      || !gt_channels_check ("bias", bias, n_channels, error))
    return NULL;

  /* With no epsilon, the zeros that pad oneDNN's blocks would become 0 / 0. */
  if (gt_dnnl_is_tensor (self) && self->numel > 0 && (float) epsilon > 0)
    return gt_dnnl_batch_norm (self, mean, variance, weight, bias, epsilon, error);
  return batch_norm_strided (call, self, mean, variance, weight, bias, epsilon, error);
}

GtTensor *
gt_softmax_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  GtDType compute = gt_dtype_for_compute (call->dtype);

  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;
  g_autoptr (GtTensor) result = gt_tensor_new (call->dtype, gt_tensor_sizes (self), error);
  if (result == NULL)
    return NULL;

  GtLanes lanes = {
    .func = GT_ISA_SELECT (gt_kernel_softmax)->loops[compute],
    .dim = (int) dim,
    .n_outputs = 1,
    .n_operands = 2,
    .operands = { result, self },
    .dtypes = { compute, compute },
  };
  return gt_lanes_run (&lanes, error) ? g_steal_pointer (&result) : NULL;
}
