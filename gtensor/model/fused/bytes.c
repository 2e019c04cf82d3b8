#include "gtensor/model/fused/bytes.h"

#include "gtensor/cpu/integer/bytes.h"
#include "gtensor/cpu/integer/pool.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/model/onnx/standard/window.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/resampling/pooling.h"

#include <math.h>
#include <string.h>

typedef struct
{
  GtObject object;
  GtByteScale of[3];
} Scales;

GtObject *
gt_byte_scales_new (const GtByteScale *scales, int count)
{
  static const GtObjectClass klass = { NULL };
  Scales *state = gt_object_new0 (&klass, sizeof *state);

  memcpy (state->of, scales, count * sizeof *scales);
  return &state->object;
}

/* NULL unless the first @n_inputs have the dtypes of their scales. */
static const GtByteScale *
get_scales (const GtStep *step, int n_inputs, GError **error)
{
  const GtByteScale *scales = ((const Scales *) step->node->state)->of;

  for (int i = 0; i < n_inputs; i++)
    if (!gt_step_expect_dtype (step, i, gt_byte_scale_dtype (scales[i]), error))
      return NULL;
  return scales;
}

static gboolean
run_arithmetic (GtStep *step, GError **error)
{
  const GtByteScale *scales = get_scales (step, 2, error);

  return scales != NULL
         && gt_step_give (step, 0,
                          gt_bytes_combine (gt_step_tensor (step, 0), gt_step_tensor (step, 1),
                                            step->node->op == &gt_fused_byte_mul, scales, error));
}

static GtTensor *
average (GtTensor *input, GtPoolKind kind, const GtWindow *window, const GtShape *shape,
         const GtByteScale *scales, GError **error)
{
  g_auto (GtResampling) pooling = { 0 };

  if (input->numel > 0)
    return gt_pool_plan (&pooling, input, kind, window, shape, error)
               ? gt_bytes_pool (input, &pooling, gt_shape_sizes (shape), scales, error)
               : NULL;

  /* The mean of nothing is NaN. */
  g_autoptr (GtTensor) nan = gt_real_scalar (NAN, error);
  return nan != NULL && gt_replace (&nan, gt_expand (nan, gt_shape_sizes (shape), error))
             ? gt_bytes_quantize (nan, scales[1], error)
             : NULL;
}

static gboolean
run_mean (GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  const GtByteScale *scales = get_scales (step, 1, error);
  GtTensor *input = gt_step_tensor (step, 0);
  GtPoolKind kind =
      gt_node_get_int (node, "count_include_pad", 0) ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN;
  GtWindow window;
  GtShape shape;

  if (scales == NULL || !gt_step_expect (step, GT_INPUTS ({ GT_ANY_8_BIT, .min_rank = 3 }), error))
    return FALSE;
  if (gt_node_find_attribute (node, "kernel_shape", GT_ATTRIBUTE_INTS) != NULL)
    return gt_onnx_fit_window (node, input, GT_NO_INTS, &window, &shape, error)
           && gt_step_give (step, 0, average (input, kind, &window, &shape, scales, error));

  g_autoptr (GtTensor) y = gt_flatten (input, 2, -1, error);
  shape = (GtShape){ 3, { input->sizes[0], input->sizes[1], 1 } };
  if (y == NULL || !gt_replace (&y, average (y, kind, NULL, &shape, scales, error)))
    return FALSE;
  while (shape.rank < input->rank)
    shape.sizes[shape.rank++] = 1;
  return gt_step_give (step, 0, gt_reshape (y, gt_shape_sizes (&shape), error));
}

static gboolean
run_table (GtStep *step, GError **error)
{
  return get_scales (step, 1, error) != NULL
         && gt_step_give (
             step, 0, gt_bytes_look_up (gt_step_tensor (step, 0), gt_step_tensor (step, 1), error));
}

const GtNodeOp gt_fused_byte_add = { "QuantizedAdd", .run = run_arithmetic };
const GtNodeOp gt_fused_byte_mul = { "QuantizedMul", .run = run_arithmetic };
const GtNodeOp gt_fused_byte_mean = { "QuantizedAveragePool", .run = run_mean,
                                      .flags = GT_NODE_IS_QUADRATIC };
const GtNodeOp gt_fused_byte_table = { "QuantizedLookup", .run = run_table };
