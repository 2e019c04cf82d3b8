#include "gtensor/ops/normalization/normalization-gradients.h"
#include "gtensor/ops/training/batch-norm-training.h"

enum
{
  INPUT,
  WEIGHT,
  BIAS,
  EPSILON
};

enum
{
  MEAN = 1,
  VARIANCE
};

#define READS (GT_ARG (INPUT) | GT_ARG (WEIGHT) | GT_RESULT (MEAN) | GT_RESULT (VARIANCE))

static void
gradients_clear (GtBatchNormGradients *gradients)
{
  GtTensor *all[] = { gradients->output, gradients->mean,   gradients->variance,
                      gradients->input,  gradients->weight, gradients->bias };

  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    gt_unref (all[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtBatchNormGradients, gradients_clear)

static gboolean
prepare_gradients (const GtBackward *back, const GtTensor *input, GtBatchNormGradients *gradients,
                   GError **error)
{
  GtInts sizes = gt_tensor_sizes (input);
  GtInts channels = { &input->sizes[1], 1 };
  GtDType dtype = input->dtype;
  gboolean is_scratch = back->grad == NULL || gt_is_scratch (back->grad);

  if ((back->grad == NULL
       && !gt_replace (&gradients->output, gt_zeros (sizes, dtype, GT_LAYOUT_STRIDED, error)))
      || !gt_replace (&gradients->output,
                      gt_batch_norm_arrange (back->grad != NULL ? back->grad : gradients->output,
                                             dtype, error)))
    return FALSE;

  gboolean may_overwrite = is_scratch || gradients->output != back->grad;
  return (!gt_wants (back, INPUT)
          || gt_replace (&gradients->input,
                         may_overwrite ? gt_ref (gradients->output)
                                       : gt_tensor_new_ordered_like (dtype, sizes, input, error)))
         && gt_batch_norm_arrange_vector (back->grads[MEAN], dtype, &gradients->mean, error)
         && gt_batch_norm_arrange_vector (back->grads[VARIANCE], dtype, &gradients->variance, error)
         && gt_replace (&gradients->weight, gt_tensor_new (dtype, channels, error))
         && gt_replace (&gradients->bias, gt_tensor_new (dtype, channels, error));
}

/* It works with the channels last, so that the vectors broadcast. */
static GtTensor *
batch_norm_formula (const GtBackward *back, int position, GtSteps *steps)
{
  const GtTensor *input = OPERAND (INPUT);
  GtTensor *count = NUMBER ((double) input->numel / (double) input->sizes[1]);
  GtTensor *grad =
      DO (transpose,
          back->grad != NULL ? WIDENED (back->grad)
                             : ZEROS (back->results[MEAN]->dtype, gt_tensor_sizes (input)),
          1, -1);
  if (position == BIAS)
    return grad;

  GtTensor *centered = DO (sub, DO (transpose, OPERAND (INPUT), 1, -1), back->results[MEAN]);
  GtTensor *scale =
      DO (rsqrt, DO (add, back->results[VARIANCE], NUMBER (back->args[EPSILON].real)));
  GtTensor *normalized = DO (mul, centered, scale);
  if (position == WEIGHT)
    return DO (mul, grad, normalized);

  gint64 dims[GT_MAX_RANK];
  for (int d = 0; d < input->rank; d++)
    dims[d] = d;
  GtTensor *gradient = gt_steps_normalize_backward (
      steps, grad, normalized, OPERAND (WEIGHT) != NULL ? DO (mul, scale, OPERAND (WEIGHT)) : scale,
      (GtInts){ dims, input->rank - 1 }, TRUE);
  if (back->grads[MEAN] != NULL)
    gradient = DO (add, gradient, DO (div, back->grads[MEAN], count));
  if (back->grads[VARIANCE] != NULL)
    gradient =
        DO (add, gradient,
            DO (mul, centered, DO (div, DO (mul, back->grads[VARIANCE], NUMBER (2)), count)));
  return DO (transpose, gradient, 1, -1);
}

GT_GRADIENT (batch_norm_training, .reads = { READS, READS, READS }, .recorded = batch_norm_formula)
{
  GtDType dtype = back->results[MEAN]->dtype;
  g_auto (GtBatchNormGradients) gradients = { 0 };
  g_autoptr (GtTensor) weight = NULL;
  g_autoptr (GtTensor) input = gt_batch_norm_arrange (back->args[INPUT].tensor, dtype, error);

  if (input == NULL
      || !gt_batch_norm_arrange_vector (back->args[WEIGHT].tensor, dtype, &weight, error)
      || !prepare_gradients (back, input, &gradients, error))
    return FALSE;

  GtBatchNorm norm = { .input = input,
                       .weight = weight,
                       .mean = back->results[MEAN],
                       .variance = back->results[VARIANCE],
                       .epsilon = back->args[EPSILON].real };
  return gt_batch_norm_backward (&norm, &gradients, error)
         && GT_GIVE (INPUT, g_steal_pointer (&gradients.input))
         && GT_GIVE (WEIGHT, g_steal_pointer (&gradients.weight))
         && GT_GIVE (BIAS, g_steal_pointer (&gradients.bias));
}
