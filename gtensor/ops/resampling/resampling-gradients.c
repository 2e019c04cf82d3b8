/* Pooling and interpolation. */
#include "gtensor/cpu/resample/resample.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/resampling/interpolation.h"
#include "gtensor/ops/resampling/pooling.h"

GT_GRADIENT (interpolate, .linear_in = GT_ARG (0))
{
  const GtTensor *self = OPERAND (0);
  g_auto (GtResampling) resampling = { 0 };

  return self->numel == 0
         || (gt_interpolation_plan (&resampling, self, back->args[1].ints, back->args[2].choice,
                                    back->args[3].boolean, back->args[4].boolean, error)
             && GT_GIVE (
                 0, gt_resample_backward (back->grad, &resampling, gt_tensor_sizes (self), error)));
}

/* As in the forward pass, only oneDNN tensors go to oneDNN. NULL for others, or if it refuses. */
static GtTensor *
try_dnnl (const GtBackward *back, const GtPooling *pooling)
{
  GtTensor *input = pooling->kind == GT_POOL_MAX ? OPERAND (0) : NULL;

  if (!pooling->suits_dnnl || !gt_dnnl_is_tensor (input != NULL ? input : back->grad))
    return NULL;
  return gt_dnnl_pool_backward (back->grad, input, pooling->kind, &pooling->grown,
                                gt_tensor_sizes (OPERAND (0)), NULL);
}

/* For a recorded pass: scatters the gradient of each plane to the places of its maxima. */
static GtTensor *
scatter_to_maxima (const GtBackward *back, const GtResampling *resampling, GError **error)
{
  GtTensor *self = OPERAND (0);
  gint64 n_planes = self->sizes[0] * self->sizes[1];
  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *places = DO (resample_argmax, self, resampling, gt_tensor_sizes (back->grad));
  GtTensor *planes =
      DO (scatter, ZEROS (back->grad->dtype, GT_INTS (n_planes, self->numel / n_planes)), 1,
          DO (reshape, places, GT_INTS (n_planes, -1)),
          DO (reshape, back->grad, GT_INTS (n_planes, -1)), GT_SCATTER_REDUCE_ADD);

  return gt_steps_return (steps, DO (reshape, planes, gt_tensor_sizes (self)), error);
}

static GtTensor *
pool_gradient (const GtBackward *back, const GtPooling *pooling, GError **error)
{
  GtTensor *self = OPERAND (0);
  g_auto (GtResampling) resampling = { 0 };
  GtTensor *gradient = try_dnnl (back, pooling);
  if (gradient != NULL)
    return gradient;

  g_autoptr (GtTensor) grad = gt_to_dense (back->grad, error);
  if (grad == NULL
      || !gt_pool_plan (&resampling, self, pooling->kind,
                        pooling->is_adaptive ? NULL : &pooling->window, &pooling->shape, error))
    return NULL;
  if (pooling->kind == GT_POOL_MAX && gt_grad_is_enabled ())
    return scatter_to_maxima (back, &resampling, error);
  if (pooling->kind == GT_POOL_MAX)
    {
      g_autoptr (GtTensor) input = gt_to_dense (self, error);

      if (input == NULL
          || (gt_dnnl_lies_in_pixels (input)
              && !gt_replace (&grad, gt_to_channels_last (grad, error))))
        return NULL;
      return gt_resample_max_backward (grad, input, &resampling, error);
    }
  return gt_resample_backward (grad, &resampling, gt_tensor_sizes (self), error);
}

static gboolean
pool_backward (const GtBackward *back, GtPoolKind kind, GtInts dilation, gboolean ceil_mode,
               GError **error)
{
  const GtTensor *self = OPERAND (0);
  GtWindowArgs args = { .kernel = back->args[1].ints,
                        .stride = back->args[2].ints,
                        .padding = back->args[3].ints,
                        .dilation = dilation };
  GtPooling pooling;

  return self->numel == 0
         || (gt_pooling_init (&pooling, self, kind, self->rank - 2, args, ceil_mode, error)
             && GT_GIVE (0, pool_gradient (back, &pooling, error)));
}

static gboolean
max_pool_backward (const GtBackward *back, GError **error)
{
  return pool_backward (back, GT_POOL_MAX, back->args[4].ints, back->args[5].boolean, error);
}

static gboolean
avg_pool_backward (const GtBackward *back, GError **error)
{
  return pool_backward (back, back->args[5].boolean ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN,
                        GT_INTS (1), back->args[4].boolean, error);
}

/* The mean of a whole plane needs no taps: its gradient is broadcast. */
static GtTensor *
global_mean_formula (const GtBackward *back, int position, GtSteps *steps)
{
  return DO (div, DO (to_dense, back->grad),
             NUMBER ((double) OPERAND (0)->numel / (double) back->grad->numel));
}

static gboolean
adaptive_pool_backward (const GtBackward *back, GError **error)
{
  GtPoolKind kind = back->op == &gt_op_adaptive_max_pool ? GT_POOL_MAX : GT_POOL_MEAN;
  GtInts sizes = back->args[1].ints;
  GtPooling pooling;

  if (kind == GT_POOL_MEAN && gt_ints_product (sizes) == 1)
    return gt_formula_run (back, global_mean_formula, error);
  return OPERAND (0)->numel == 0
         || (gt_pooling_init_adaptive (&pooling, OPERAND (0), kind, sizes, error)
             && GT_GIVE (0, pool_gradient (back, &pooling, error)));
}

GT_GRADIENT_FROM (max_pool1d, max_pool_backward, .reads = { GT_ARG (0) }, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (max_pool2d, max_pool_backward, .reads = { GT_ARG (0) }, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (max_pool3d, max_pool_backward, .reads = { GT_ARG (0) }, .takes_dnnl = TRUE);
GT_GRADIENT_FROM (adaptive_max_pool, adaptive_pool_backward, .reads = { GT_ARG (0) },
                  .takes_dnnl = TRUE);
GT_GRADIENT_FROM (avg_pool1d, avg_pool_backward, .takes_dnnl = TRUE, .linear_in = GT_ARG (0));
GT_GRADIENT_FROM (avg_pool2d, avg_pool_backward, .takes_dnnl = TRUE, .linear_in = GT_ARG (0));
GT_GRADIENT_FROM (avg_pool3d, avg_pool_backward, .takes_dnnl = TRUE, .linear_in = GT_ARG (0));
GT_GRADIENT_FROM (adaptive_avg_pool, adaptive_pool_backward, .takes_dnnl = TRUE,
                  .linear_in = GT_ARG (0));
