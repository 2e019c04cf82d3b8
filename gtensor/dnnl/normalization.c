#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"

static dnnl_status_t
describe (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_batch_norm (request, key->source->desc, (float) key->values.epsilon,
                                      (unsigned) key->values.variant);
}

static gboolean
get_parameter (GtTensor *parameter, GtTensor **plain, GError **error)
{
  return parameter == NULL || (*plain = gt_dnnl_as_plain_input (parameter, error)) != NULL;
}

GtTensor *
gt_dnnl_batch_norm (GtTensor *input, GtTensor *mean, GtTensor *variance, GtTensor *scale,
                    GtTensor *shift, double epsilon, GError **error)
{
  g_autoptr (GtTensor) given = gt_dnnl_as_input (input, error);
  g_autoptr (GtTensor) plain_mean = NULL;
  g_autoptr (GtTensor) plain_variance = NULL;
  g_autoptr (GtTensor) plain_scale = NULL;
  g_autoptr (GtTensor) plain_shift = NULL;

  if (given == NULL || !get_parameter (mean, &plain_mean, error)
      || !get_parameter (variance, &plain_variance, error)
      || !get_parameter (scale, &plain_scale, error) || !get_parameter (shift, &plain_shift, error))
    return NULL;

  GtDnnlBuffer *source = gt_dnnl_buffer (given);
  unsigned flags = dnnl_use_global_stats | (scale != NULL ? dnnl_use_scale : 0)
                   | (shift != NULL ? dnnl_use_shift : 0);
  GtDnnlKey key = {
    .describe = describe,
    .source = source->layout,
    .values = { .numel = input->numel, .variant = flags, .epsilon = epsilon },
  };
  g_autoptr (GtDnnlPrimitive) primitive =
      gt_dnnl_primitive_get (&key, (double) input->numel, error);
  if (primitive == NULL)
    return NULL;

  GtDnnlOperand inputs[] = {
    { DNNL_ARG_SRC, source->elements },    { DNNL_ARG_MEAN, plain_mean },
    { DNNL_ARG_VARIANCE, plain_variance }, { DNNL_ARG_SCALE, plain_scale },
    { DNNL_ARG_SHIFT, plain_shift },       { 0 },
  };
  g_autoptr (GtTensor) output = gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error);
  return output != NULL ? gt_dnnl_new_like (given, output, error) : NULL;
}

static dnnl_status_t
describe_backward (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_batch_norm_backward (
      request, key->source->desc, (float) key->values.epsilon,
      dnnl_use_global_stats | dnnl_use_scale | dnnl_use_shift);
}

GtTensor *
gt_dnnl_batch_norm_backward (GtTensor *grad, GtTensor *input, GtTensor *mean, GtTensor *variance,
                             GtTensor *scale, double epsilon, GtTensor **scale_grad,
                             GtTensor **shift_grad, GError **error)
{
  static const GtDnnlRoles roles = { .source = DNNL_ARG_DIFF_DST,
                                     .destination = DNNL_ARG_DIFF_SRC };
  GtInts channels = gt_tensor_sizes (mean);
  g_autoptr (GtTensor) given = gt_dnnl_as_input (input, error);
  g_autoptr (GtTensor) means = NULL;
  g_autoptr (GtTensor) variances = NULL;
  g_autoptr (GtTensor) scales = NULL;

  if (given == NULL || !get_parameter (mean, &means, error)
      || !get_parameter (variance, &variances, error) || !get_parameter (scale, &scales, error)
      || !gt_replace (scale_grad, gt_tensor_new (GT_FLOAT32, channels, error))
      || !gt_replace (shift_grad, gt_tensor_new (GT_FLOAT32, channels, error)))
    return NULL;

  GtDnnlKey key = { describe_backward, gt_dnnl_buffer (given)->layout,
                    .values = { .numel = input->numel, .epsilon = epsilon }, .roles = &roles };
  g_autoptr (GtDnnlPrimitive) primitive =
      gt_dnnl_primitive_get (&key, (double) input->numel, error);
  g_autoptr (GtTensor) grads =
      primitive != NULL ? gt_dnnl_lay_out (grad, primitive->source, error) : NULL;
  /* oneDNN 2 asks for a shift, which it does not read. */
  GtDnnlOperand operands[] = {
    { DNNL_ARG_SHIFT, scales },
    { DNNL_ARG_SRC, gt_dnnl_buffer (given)->elements },
    { DNNL_ARG_DIFF_DST, grads },
    { DNNL_ARG_MEAN, means },
    { DNNL_ARG_VARIANCE, variances },
    { DNNL_ARG_SCALE, scales },
    { DNNL_ARG_DIFF_SCALE, *scale_grad },
    { DNNL_ARG_DIFF_SHIFT, *shift_grad },
    { 0 },
  };
  g_autoptr (GtTensor) output =
      grads != NULL ? gt_dnnl_primitive_run (primitive, operands, GT_FLOAT32, error) : NULL;
  return output != NULL ? gt_dnnl_new_like (given, output, error) : NULL;
}
