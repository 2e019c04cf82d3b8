#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"

static dnnl_status_t
describe (const GtDnnlRequest *request, const GtDnnlKey *key)
{
  static const dnnl_alg_kind_t algorithms[] = {
    [GT_POOL_MAX] = dnnl_pooling_max,
    [GT_POOL_MEAN] = dnnl_pooling_avg_exclude_padding,
    [GT_POOL_PADDED_MEAN] = dnnl_pooling_avg_include_padding,
  };

  return gt_dnnl_describe_pooling (request, algorithms[key->values.variant], key->source->desc,
                                   key->destination->desc, &key->values.window);
}

GtTensor *
gt_dnnl_pool (GtTensor *input, GtPoolKind kind, const GtWindow *window, GtInts sizes,
              GError **error)
{
  g_autoptr (GtTensor) given = gt_dnnl_as_input (input, error);
  g_autoptr (GtDnnlLayout) destination =
      given != NULL ? gt_dnnl_layout_new (GT_FLOAT32, sizes, dnnl_format_tag_any, error) : NULL;
  if (destination == NULL)
    return NULL;

  GtDnnlBuffer *source = gt_dnnl_buffer (given);
  GtDnnlKey key = {
    .describe = describe,
    .source = source->layout,
    .destination = destination,
    .values = { .window = *window, .numel = input->numel, .variant = kind },
  };
  g_autoptr (GtDnnlPrimitive) primitive =
      gt_dnnl_primitive_get (&key, (double) input->numel, error);
  if (primitive == NULL)
    return NULL;

  GtDnnlOperand inputs[] = { { DNNL_ARG_SRC, source->elements }, { 0 } };
  g_autoptr (GtTensor) output = gt_dnnl_primitive_run (primitive, inputs, GT_FLOAT32, error);
  return output != NULL ? gt_dnnl_tensor_new (output, primitive->destination, sizes, error) : NULL;
}
