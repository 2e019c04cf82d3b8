#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/channels.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/window.h"

/* The result where there is nothing to multiply. @bias lies along dimension @dim. */
static GtTensor *
bias_alone (const GtCall *call, GtTensor *bias, const GtShape *shape, int dim, GError **error)
{
  g_autoptr (GtTensor) result =
      gt_zeros (gt_shape_sizes (shape), call->dtype, GT_LAYOUT_STRIDED, error);
  g_autoptr (GtTensor) aligned = NULL;

  if (result == NULL
      || (bias != NULL && (aligned = gt_channels_align (bias, shape->rank - dim, error)) == NULL))
    return NULL;
  if (aligned != NULL)
    gt_cpu_copy (result, aligned);
  return g_steal_pointer (&result);
}

static gboolean
check_filters (const GtTensor *input, const GtTensor *weight, gint64 groups, GError **error)
{
  if (groups < 1)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _("“groups” must be at least 1, not %" PRId64), groups);
  if (weight->sizes[0] % groups != 0 || input->sizes[1] % groups != 0
      || input->sizes[1] / groups != weight->sizes[1])
    return gt_fail (error, GT_ERROR_SHAPE,
                    _("weights of sizes %s with groups = %" PRId64 " do not match the channels of an input of sizes %s"),
                       GT_SIZES_TEXT (weight), groups, GT_SIZES_TEXT (input));
  return TRUE;
}

GtTensor *
gt_conv2d_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias, GtInts stride,
                GtInts padding, GtInts dilation, gint64 groups, GError **error)
{
  const int rank = 2;
  GtWindowArgs args = { { weight->sizes + 2, rank }, stride, padding, dilation };
  GtWindow window;
  GtShape shape;

  if (weight->rank != rank + 2)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _("the weights need %d dimensions, but have sizes %s"), rank + 2,
                            GT_SIZES_TEXT (weight));
  if (!gt_window_init (&window, rank, &args, self, error)
      || !check_filters (self, weight, groups, error)
      || !gt_channels_check ("bias", bias, weight->sizes[0], error)
      || !gt_window_fit (&window, self, FALSE, &shape, error))
    return NULL;

  shape.sizes[1] = weight->sizes[0];
  if (!gt_sizes_check (gt_shape_sizes (&shape), error))
    return NULL;
  if (self->numel == 0 || weight->numel == 0)
    return bias_alone (call, bias, &shape, 1, error);
  if (call->dtype == GT_FLOAT64)
    return gt_call_refuse_dtype (call, error), NULL;
  return gt_dnnl_convolve (self, weight, bias, &window, groups, gt_shape_sizes (&shape), error);
}

GtTensor *
gt_linear_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias,
                GError **error)
{
  GtShape shape;

  if (self->rank == 0 || weight->rank != 2 || self->sizes[self->rank - 1] != weight->sizes[1])
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _("an input of sizes %s does not match weights of sizes %s, which are (outputs, inputs)"),
           GT_SIZES_TEXT (self), GT_SIZES_TEXT (weight));
  if (!gt_channels_check ("bias", bias, weight->sizes[0], error))
    return NULL;

  gt_shape_init (&shape, gt_tensor_sizes (self));
  shape.sizes[shape.rank - 1] = weight->sizes[0];
  if (!gt_sizes_check (gt_shape_sizes (&shape), error))
    return NULL;
  if (self->numel == 0 || weight->numel == 0)
    return bias_alone (call, bias, &shape, shape.rank - 1, error);
  if (call->dtype == GT_FLOAT64)
    return gt_call_refuse_dtype (call, error), NULL;
  return gt_dnnl_linear (self, weight, bias, gt_shape_sizes (&shape), error);
}
