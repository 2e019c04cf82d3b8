#include "gtensor/cpu/reduce/reduce.h"
#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"

#include <float.h>

GT_ISA_DECLARE (GtReductionKernel, gt_kernel_min);

static const dnnl_alg_kind_t algorithms[] = {
  [GT_POOL_MAX] = dnnl_pooling_max,
  [GT_POOL_MEAN] = dnnl_pooling_avg_exclude_padding,
  [GT_POOL_PADDED_MEAN] = dnnl_pooling_avg_include_padding,
};

static dnnl_status_t
describe (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_pooling (request, dnnl_forward_inference, algorithms[key->values.variant],
                                   key->source->desc, key->destination->desc, &key->values.window);
}

/* It also notes where each maximum was, in a workspace. */
static dnnl_status_t
describe_training (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  return gt_dnnl_describe_pooling (request, dnnl_forward_training, algorithms[key->values.variant],
                                   key->source->desc, key->destination->desc, &key->values.window);
}

/* The key is that of the forward primitive. */
static dnnl_status_t
describe_backward (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  dnnl_primitive_desc_t forward = NULL;
  dnnl_status_t status =
      describe_training (&(GtDnnlRequest){ &forward, request->engine, request->attributes }, key);

  if (status == dnnl_success)
    status = gt_dnnl_describe_pooling_backward (
        &(GtDnnlRequest){ request->result, request->engine, request->attributes, forward },
        algorithms[key->values.variant], key->source->desc, key->destination->desc,
        &key->values.window);
  dnnl_primitive_desc_destroy (forward);
  return status;
}

static GtDnnlPrimitive *
get_primitive (GtDnnlDescribe describe_kind, GtDnnlLayout *source, GtPoolKind kind,
               const GtWindow *window, GtInts sizes, GError **error)
{
  static const GtDnnlRoles backward = { .source = DNNL_ARG_DIFF_DST,
                                        .destination = DNNL_ARG_DIFF_SRC };
  g_autoptr (GtDnnlLayout) destination =
      gt_dnnl_layout_new (GT_FLOAT32, sizes, dnnl_format_tag_any, error);
  gint64 numel = (gint64) (source->n_bytes / sizeof (float));
  GtDnnlKey key = {
    .describe = describe_kind,
    .source = source,
    .destination = destination,
    .values = { .window = *window, .numel = numel, .variant = kind },
    .roles = describe_kind == describe_backward ? &backward : NULL,
  };

  return destination != NULL ? gt_dnnl_primitive_get (&key, (double) numel, error) : NULL;
}

/* oneDNN's maximum starts at the lowest float and takes only what is larger, so it would miss NaN
 * and −∞. The minimum shows both. */
static GtTensor *
as_pool_input (GtTensor *tensor, GtPoolKind kind, GError **error)
{
  g_autoptr (GtTensor) given = gt_dnnl_as_input (tensor, error);
  if (given == NULL || kind != GT_POOL_MAX)
    return g_steal_pointer (&given);

  g_autoptr (GtTensor) minimum = gt_tensor_new (GT_FLOAT32, GT_INTS (1), error);
  if (minimum == NULL
      || !gt_reduce_run (GT_ISA_SELECT (gt_kernel_min), minimum, gt_dnnl_buffer (given)->elements,
                         1, error))
    return NULL;
  return *(float *) gt_tensor_data (minimum) > -FLT_MAX ? g_steal_pointer (&given) : NULL;
}

GtTensor *
gt_dnnl_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, GtInts sizes,
              GError **error)
{
  g_autoptr (GtTensor) given = as_pool_input (input, kind, error);
  g_autoptr (GtDnnlPrimitive) primitive =
      given != NULL
          ? get_primitive (describe, gt_dnnl_buffer (given)->layout, kind, window, sizes, error)
          : NULL;
  if (primitive == NULL)
    return NULL;

  GtDnnlOperand inputs[] = { { DNNL_ARG_SRC, gt_dnnl_buffer (given)->elements }, { 0 } };
  g_autoptr (GtTensor) output = gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error);
  return output != NULL ? gt_dnnl_tensor_new (output, primitive->destination, sizes, error) : NULL;
}

/* Pools again for the workspace, so that the forward pass is the same with and without gradients.
 */
static GtTensor *
find_maxima (const GtDnnlBuffer *source, const GtWindow *window, GtInts sizes, GError **error)
{
  g_autoptr (GtDnnlPrimitive) primitive =
      get_primitive (describe_training, source->layout, GT_POOL_MAX, window, sizes, error);
  g_autoptr (GtTensor) workspace =
      primitive != NULL ? gt_dnnl_primitive_new_buffer (primitive, DNNL_ARG_WORKSPACE, error)
                        : NULL;
  GtDnnlOperand operands[] = { { DNNL_ARG_SRC, source->elements },
                               { DNNL_ARG_WORKSPACE, workspace },
                               { 0 } };
  g_autoptr (GtTensor) maxima =
      workspace != NULL ? gt_dnnl_primitive_run (primitive, operands, GT_FLOAT32, error) : NULL;

  return maxima != NULL ? g_steal_pointer (&workspace) : NULL;
}

/* The layout of @sizes that is most like that of @grad. */
static GtDnnlLayout *
choose_layout (GtTensor *grad, GtInts sizes, GError **error)
{
  static const dnnl_format_tag_t by_rank[][4] = {
    { dnnl_nCw8c, dnnl_nCw16c, dnnl_nwc, dnnl_ncw },
    { dnnl_nChw8c, dnnl_nChw16c, dnnl_nhwc, dnnl_nchw },
    { dnnl_nCdhw8c, dnnl_nCdhw16c, dnnl_ndhwc, dnnl_ncdhw },
  };
  const dnnl_format_tag_t *tag = by_rank[grad->rank - 3];

  for (int tried = 0; tried < 3; tried++, tag++)
    {
      g_autoptr (GtDnnlLayout) layout =
          gt_dnnl_layout_new (GT_FLOAT32, gt_tensor_sizes (grad), *tag, NULL);

      if (gt_dnnl_layout_equal (layout, gt_dnnl_buffer (grad)->layout))
        break;
    }
  return gt_dnnl_layout_new (GT_FLOAT32, sizes, *tag, error);
}

GtTensor *
gt_dnnl_pool_backward (GtTensor *grad, GtTensor *input, GtPoolKind kind, const GtWindow *window,
                       GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) given = as_pool_input (input != NULL ? input : grad, kind, error);
  g_autoptr (GtTensor) workspace = NULL;

  if (given == NULL
      || (input != NULL
          && (workspace =
                  find_maxima (gt_dnnl_buffer (given), window, gt_tensor_sizes (grad), error))
                 == NULL))
    return NULL;

  g_autoptr (GtDnnlLayout) layout =
      input != NULL ? gt_ref (gt_dnnl_buffer (given)->layout) : choose_layout (given, sizes, error);
  g_autoptr (GtDnnlPrimitive) primitive =
      layout != NULL
          ? get_primitive (describe_backward, layout, kind, window, gt_tensor_sizes (grad), error)
          : NULL;
  g_autoptr (GtTensor) grads =
      primitive != NULL ? gt_dnnl_lay_out (grad, primitive->source, error) : NULL;
  GtDnnlOperand inputs[] = { { DNNL_ARG_DIFF_DST, grads },
                             { DNNL_ARG_WORKSPACE, workspace },
                             { 0 } };
  g_autoptr (GtTensor) output =
      grads != NULL ? gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error) : NULL;
  return output != NULL ? gt_dnnl_tensor_new (output, primitive->destination, sizes, error) : NULL;
}
