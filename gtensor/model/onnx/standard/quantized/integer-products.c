/* Matrix products and convolutions of 8-bit integers, in dtypes that hold their sums exactly.
 * Those with constant weights become integer layers instead. */
#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/convolution.h"
#include "gtensor/ops/elementwise/quantize.h"
#include "gtensor/ops/normalization/channels.h"

/* Where a node has its two operands and their zero points. */
typedef struct
{
  int operands[2];
  int zero_points[2];
  GtInputSpecs inputs;
} Places;

static const GtInputSpec integer_inputs[] = {
  { GT_ANY_8_BIT, .min_rank = 1 },
  { GT_ANY_8_BIT, .min_rank = 1 }, /* the operands */
  { GT_ANY_8_BIT },
  { GT_ANY_8_BIT }, /* their zero points */
};

/* Each operand and then the output has a scale and a zero point. The bias is last. */
static const GtInputSpec linear_inputs[] = {
  { GT_ANY_8_BIT, .min_rank = 1 },
  { GT_ANY_FLOAT },
  { GT_ANY_8_BIT },
  { GT_ANY_8_BIT, .min_rank = 1 },
  { GT_ANY_FLOAT },
  { GT_ANY_8_BIT },
  { GT_ANY_FLOAT },
  { GT_ANY_8_BIT },
  { GT_ANY_INTEGER, .rank = 1 },
};

static const Places integer_places = { .operands = { 0, 1 },
                                       .zero_points = { 2, 3 },
                                       .inputs = { integer_inputs,
                                                   G_N_ELEMENTS (integer_inputs) } };
static const Places linear_places = { .operands = { 0, 3 },
                                      .zero_points = { 2, 5 },
                                      .inputs = { linear_inputs, G_N_ELEMENTS (linear_inputs) } };

/* The other inputs of the QLinear operators. */
enum
{
  FIRST_SCALE = 1,
  SECOND_SCALE = 4,
  OUTPUT_SCALE = 6,
  OUTPUT_ZERO_POINT,
  BIAS
};

static GtTensor *
get_operand (const GtStep *step, int side)
{
  return gt_step_tensor (step, ((const Places *) step->node->op->data)->operands[side]);
}

/* Gives input @index, a parameter of operand @side, sizes that broadcast to that operand. */
typedef GtTensor *(*AlignFunc) (const GtStep *step, int index, int side, GError **error);

static GtTensor *
to_scalar (const GtStep *step, int index, GError **error)
{
  GtTensor *parameter = gt_step_tensor (step, index);

  if (parameter->numel != 1 && !gt_step_expect_sizes (step, index, GT_NO_INTS, error))
    return NULL;
  return gt_reshape (parameter, GT_NO_INTS, error);
}

/* A matrix may have parameters for each row on the left, and for each column on the right. */
static GtTensor *
align_to_matrix (const GtStep *step, int index, int side, GError **error)
{
  GtTensor *parameter = gt_step_tensor (step, index);
  GtShape most;

  if (parameter->numel == 1 || get_operand (step, side)->rank < 2)
    return to_scalar (step, index, error);

  g_autoptr (GtTensor) aligned =
      side == 0 && parameter->rank == 1 ? gt_unsqueeze (parameter, 1, error) : gt_ref (parameter);
  gt_shape_init (&most, gt_tensor_sizes (get_operand (step, side)));
  most.sizes[most.rank - 1 - side] = 1;
  if (aligned != NULL && !gt_sizes_broadcast_to (gt_tensor_sizes (aligned), gt_shape_sizes (&most)))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("“%s” has sizes %s, which do not broadcast to %s"),
                         step->node->inputs[index]->name, GT_SIZES_TEXT (parameter),
                         GT_TEXT (gt_shape_sizes (&most)));
  return g_steal_pointer (&aligned);
}

/* The weights may have a scale and a zero point for each output channel. */
static GtTensor *
align_to_channels (const GtStep *step, int index, int side, GError **error)
{
  GtTensor *parameter = gt_step_tensor (step, index);
  const GtTensor *weight = get_operand (step, 1);

  if (parameter->numel == 1 || side == 0)
    return to_scalar (step, index, error);
  return gt_step_expect_sizes (step, index, GT_INTS (weight->sizes[0]), error)
             ? gt_channels_align (parameter, weight->rank, error)
             : NULL;
}

/* An operand less its zero point. */
static GtTensor *
center (const GtStep *step, int side, AlignFunc align, GtDType dtype, GError **error)
{
  const Places *places = step->node->op->data;
  int index = places->zero_points[side];

  if (!gt_step_expect_dtype_of (step, index, places->operands[side], error))
    return NULL;

  g_autoptr (GtTensor) operand = gt_cast (get_operand (step, side), dtype, error);
  if (operand == NULL || gt_step_tensor (step, index) == NULL)
    return g_steal_pointer (&operand);

  g_autoptr (GtTensor) zero_point = align (step, index, side, error);
  return zero_point != NULL ? gt_sub (operand, zero_point, error) : NULL;
}

/* @scale is that of the second operand, and broadcasts to @sums. */
static GtTensor *
requantize (const GtStep *step, GtTensor *sums, GtTensor *scale, AlignFunc align, GError **error)
{
  g_autoptr (GtTensor) divisor = to_scalar (step, OUTPUT_SCALE, error);
  g_autoptr (GtTensor) y = divisor != NULL ? align (step, FIRST_SCALE, 0, error) : NULL;
  g_autoptr (GtTensor) reals = y != NULL ? gt_cast (sums, GT_FLOAT32, error) : NULL;
  g_auto (GtScaling) scaling = { .precision = GT_FLOAT32 };

  if (reals == NULL || !gt_replace (&y, gt_cast (y, GT_FLOAT32, error))
      || !gt_rewrite (&y, &gt_op_mul, scale, error) || !gt_rewrite (&y, &gt_op_div, divisor, error)
      || !gt_rewrite (&reals, &gt_op_mul, y, error)
      || !gt_replace (&scaling.scales, gt_real_scalar (1, error))
      || !gt_replace (&scaling.zero_points, to_scalar (step, OUTPUT_ZERO_POINT, error)))
    return NULL;
  return gt_quantize_linear (reals, &scaling, scaling.zero_points->dtype, error);
}

static gboolean
run_matmul (GtStep *step, GError **error)
{
  const Places *places = step->node->op->data;
  const GtTensor *left = get_operand (step, 0);

  if (!gt_step_expect (step, places->inputs, error))
    return FALSE;

  GtDType dtype = left->sizes[left->rank - 1] <= GT_MAX_FLOAT_BYTE_PRODUCTS ? GT_FLOAT32 : GT_INT32;
  g_autoptr (GtTensor) sums = center (step, 0, align_to_matrix, dtype, error);
  g_autoptr (GtTensor) right =
      sums != NULL ? center (step, 1, align_to_matrix, dtype, error) : NULL;

  /* A vector stays a matrix until the end, so that the other operand's scales fit the sums. */
  gboolean is_row = left->rank == 1, is_column = get_operand (step, 1)->rank == 1;
  if (right == NULL || (is_row && !gt_replace (&sums, gt_unsqueeze (sums, 0, error)))
      || (is_column && !gt_replace (&right, gt_unsqueeze (right, 1, error)))
      || !gt_replace (&sums, gt_matmul (sums, right, error)))
    return FALSE;
  if (places == &linear_places)
    {
      g_autoptr (GtTensor) scale = align_to_matrix (step, SECOND_SCALE, 1, error);

      if (scale == NULL
          || !gt_replace (&sums, requantize (step, sums, scale, align_to_matrix, error)))
        return FALSE;
    }
  else if (!gt_replace (&sums, gt_cast (sums, GT_INT32, error)))
    return FALSE;
  return (!is_row || gt_replace (&sums, gt_select (sums, -2, 0, error)))
         && (!is_column || gt_replace (&sums, gt_select (sums, -1, 0, error)))
         && gt_step_give (step, 0, g_steal_pointer (&sums));
}

/* A fast algorithm such as Winograd's may divide, so the sums are in float64 and then rounded. */
static gboolean
run_conv (GtStep *step, GError **error)
{
  const Places *places = step->node->op->data;

  if (!gt_step_expect (step, places->inputs, error))
    return FALSE;

  g_autoptr (GtTensor) sums = center (step, 0, align_to_channels, GT_FLOAT64, error);
  g_autoptr (GtTensor) weight =
      sums != NULL ? center (step, 1, align_to_channels, GT_FLOAT64, error) : NULL;
  if (weight == NULL
      || !gt_replace (
          &sums, gt_onnx_convolve (step->node, sums, weight, gt_step_tensor (step, BIAS), error))
      || !gt_replace (&sums, gt_round (sums, error)))
    return FALSE;
  if (places == &integer_places)
    return gt_step_give (step, 0, gt_cast (sums, GT_INT32, error));

  /* The output channels are the result's second dimension, not its first. */
  g_autoptr (GtTensor) scale = align_to_channels (step, SECOND_SCALE, 1, error);
  return scale != NULL
         && (scale->rank == 0 || gt_replace (&scale, gt_transpose (scale, 0, 1, error)))
         && gt_step_give (step, 0, requantize (step, sums, scale, align_to_channels, error));
}

const GtNodeOp gt_onnx_integer_products[] = {
  { "MatMulInteger", .since = 10, .n_inputs = 2, .n_optional_inputs = 2, .run = run_matmul,
    .data = &integer_places },
  { "QLinearMatMul", .since = 10, .n_inputs = 8, .run = run_matmul, .data = &linear_places },
  { "ConvInteger", .since = 10, .n_inputs = 2, .n_optional_inputs = 2, .run = run_conv,
    .data = &integer_places, .flags = GT_NODE_IS_QUADRATIC, .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (GT_ONNX_CONV_ATTRIBUTES) },
  { "QLinearConv", .since = 10, .n_inputs = 8, .n_optional_inputs = 1, .run = run_conv,
    .data = &linear_places, .flags = GT_NODE_IS_QUADRATIC, .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (GT_ONNX_CONV_ATTRIBUTES) },
  { NULL },
};
