/* Arithmetic, comparisons, logic and casts. A row's data is the registry's operator. */
#include "gtensor/cpu/map.h"
#include "gtensor/model/onnx/apply.h"

#include <math.h>

/* Before opset 7, the second input could be aligned with any axis of the first. */
#define OLD_BROADCAST_ATTRIBUTES GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("broadcast", INT)

static gboolean
run_unary (GtStep *step, GError **error)
{
  const GtOp *op = step->node->op->data;

  return (op->dtype_rule != GT_RULE_INEXACT
          || gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error))
         && gt_step_give (step, 0,
                          gt_apply (op, &(GtArg){ .tensor = gt_step_tensor (step, 0) }, error));
}

/* Until opset 13 it took integers too. */
static gboolean
run_erf (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);

  if (gt_dtype_category (x->dtype) != GT_CATEGORY_INTEGER)
    return run_unary (step, error);
  return gt_step_give_as (step, 0, gt_erf (x, error), x->dtype, error);
}

static gboolean
run_is_inf (GtStep *step, GError **error)
{
  gboolean detects_positive = gt_node_get_int (step->node, "detect_positive", 1) != 0;
  gboolean detects_negative = gt_node_get_int (step->node, "detect_negative", 1) != 0;

  if (detects_positive && detects_negative)
    return run_unary (step, error);

  /* Nothing equals NaN. */
  double sought = detects_positive ? INFINITY : detects_negative ? -INFINITY : NAN;
  GtTensor *x = gt_step_take (step, 0);
  return gt_rewrite_real (&x, &gt_op_eq, sought, error) && gt_step_give (step, 0, x);
}

/* Takes the second input, aligned as the attribute from before opset 7 says. */
static GtTensor *
take_second (GtStep *step, GError **error)
{
  GtTensor *second = gt_step_take (step, 1);

  if (step->node->opset >= 7
      || gt_node_find_attribute (step->node, "axis", GT_ATTRIBUTE_INT) == NULL
      || second->numel == 1)
    return second;

  int rank = gt_step_tensor (step, 0)->rank;
  int axis = gt_step_get_axis (step, 0, error);
  if (axis < 0)
    gt_replace (&second, NULL);
  while (second != NULL && axis + second->rank < rank)
    gt_replace (&second, gt_unsqueeze (second, -1, error));
  return second;
}

static gboolean
combine (GtStep *step, const GtOp *op, GError **error)
{
  g_autoptr (GtTensor) second =
      gt_step_expect_alike (step, 0, error) ? take_second (step, error) : NULL;
  GtArg args[] = { { .tensor = gt_step_tensor (step, 0) }, { .tensor = second } };

  return second != NULL && gt_step_give (step, 0, gt_apply (op, args, error));
}

static gboolean
run_binary (GtStep *step, GError **error)
{
  return combine (step, step->node->op->data, error);
}

/* The divisions that would trap, by 0 and of the lowest integer by −1, give what floor_divide
 * gives. */
static void
divide_towards_zero (char *const *data, const gint64 *strides, gint64 count)
{
  for (gint64 i = 0; i < count; i++)
    {
      gint64 a = *(const gint64 *) (data[1] + i * strides[1]);
      gint64 b = *(const gint64 *) (data[2] + i * strides[2]);

      ((gint64 *) data[0])[i] = b == 0 ? 0 : b == -1 ? (gint64) - (guint64) a : a / b;
    }
}

static gboolean
run_div (GtStep *step, GError **error)
{
  GtTensor *a = gt_step_tensor (step, 0);

  if (gt_dtype_category (a->dtype) >= GT_CATEGORY_FLOAT)
    return combine (step, &gt_op_div, error);
  if (!gt_dtype_info[a->dtype].is_signed)
    return combine (step, &gt_op_floor_divide, error);

  g_autoptr (GtTensor) b = gt_step_expect_alike (step, 0, error) ? take_second (step, error) : NULL;
  GtMap map = { .loop = divide_towards_zero,
                .n_operands = 3,
                .operands = { NULL, a, b },
                .dtypes = { GT_INT64, GT_INT64, GT_INT64 } };
  return b != NULL && gt_step_give (step, 0, gt_map_into (&map, a->dtype, NULL, error));
}

static gboolean
run_mod (GtStep *step, GError **error)
{
  return combine (
      step, gt_node_get_int (step->node, "fmod", 0) != 0 ? &gt_op_fmod : &gt_op_remainder, error);
}

static const char *const directions[] = { "LEFT", "RIGHT", NULL };

static gboolean
prepare_bit_shift (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "direction", directions, error) >= 0;
}

static gboolean
run_bit_shift (GtStep *step, GError **error)
{
  gboolean is_left = gt_node_get_choice (step->node, "direction", directions, NULL) == 0;

  return combine (step, is_left ? &gt_op_bitwise_left_shift : &gt_op_bitwise_right_shift, error);
}

/* The exponent may have any dtype, and the result has that of the base. */
static gboolean
run_pow (GtStep *step, GError **error)
{
  GtTensor *base = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) exponent = take_second (step, error);

  if (exponent == NULL)
    return FALSE;
  if (gt_dtype_category (base->dtype) >= GT_CATEGORY_FLOAT || base->dtype == exponent->dtype)
    return gt_step_give_as (
        step, 0,
        gt_apply (&gt_op_pow, (GtArg[]){ { .tensor = base }, { .tensor = exponent } }, error),
        base->dtype, error);

  GtDType wide = gt_dtype_category (exponent->dtype) >= GT_CATEGORY_FLOAT ? GT_FLOAT64 : GT_INT64;
  return gt_replace (&exponent, gt_cast (exponent, wide, error))
         && gt_step_give_as (step, 0, gt_pow (base, exponent, error), base->dtype, error);
}

static GtTensor *
fold_inputs (GtStep *step, GError **error)
{
  if (!gt_step_expect_alike (step, 0, error))
    return NULL;

  GtTensor *total = gt_step_take (step, 0);
  for (int i = 1; i < step->node->n_inputs && total != NULL; i++)
    {
      g_autoptr (GtTensor) next = gt_step_take (step, i);

      gt_replace (&total, gt_apply (step->node->op->data,
                                    (GtArg[]){ { .tensor = total }, { .tensor = next } }, error));
    }
  return total;
}

static gboolean
run_variadic (GtStep *step, GError **error)
{
  return gt_step_give (step, 0, fold_inputs (step, error));
}

static gboolean
run_mean (GtStep *step, GError **error)
{
  GtTensor *total =
      gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error) ? fold_inputs (step, error) : NULL;

  return total != NULL && gt_rewrite_real (&total, &gt_op_div, step->node->n_inputs, error)
         && gt_step_give (step, 0, total);
}

static gboolean
run_where (GtStep *step, GError **error)
{
  GtArg args[3];

  for (int i = 0; i < 3; i++)
    args[i].tensor = gt_step_tensor (step, i);
  return gt_step_expect_alike (step, 1, error)
         && gt_step_give (step, 0, gt_apply (&gt_op_where, args, error));
}

static gboolean
run_cast (GtStep *step, GError **error)
{
  const GtTensor *like = gt_step_tensor (step, 1);
  GtDType dtype = like != NULL ? like->dtype : gt_node_get_result_dtype (step->node, GT_DTYPE_NONE);

  return gt_step_give_as (step, 0, gt_step_take (step, 0), dtype, error);
}

static gboolean
run_bit_cast (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GtDType dtype = gt_node_get_result_dtype (step->node, GT_DTYPE_NONE);

  if (gt_dtype_size (dtype) != gt_dtype_size (x->dtype))
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%s and %s differ in width"),
                    gt_dtype_name (x->dtype), gt_dtype_name (dtype));
  /* A bool must be 0 or 1. */
  return gt_step_give (
      step, 0, dtype == GT_BOOL ? gt_cast (x, dtype, error) : gt_view_dtype (x, dtype, error));
}

const GtNodeOp gt_onnx_elementwise[] = {
  { "Abs", .n_inputs = 1, .run = run_unary, .data = &gt_op_abs },
  { "Neg", .n_inputs = 1, .run = run_unary, .data = &gt_op_neg },
  { "Ceil", .n_inputs = 1, .run = run_unary, .data = &gt_op_ceil },
  { "Floor", .n_inputs = 1, .run = run_unary, .data = &gt_op_floor },
  { "Exp", .n_inputs = 1, .run = run_unary, .data = &gt_op_exp },
  { "Log", .n_inputs = 1, .run = run_unary, .data = &gt_op_log },
  { "Sqrt", .n_inputs = 1, .run = run_unary, .data = &gt_op_sqrt },
  { "Reciprocal", .n_inputs = 1, .run = run_unary, .data = &gt_op_reciprocal },
  { "Tanh", .n_inputs = 1, .run = run_unary, .data = &gt_op_tanh },
  { "Sigmoid", .n_inputs = 1, .run = run_unary, .data = &gt_op_sigmoid },
  { "Relu", .n_inputs = 1, .run = run_unary, .data = &gt_op_relu },
  { "Sin", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_sin },
  { "Cos", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_cos },
  { "Tan", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_tan },
  { "Asin", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_asin },
  { "Acos", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_acos },
  { "Atan", .since = 7, .n_inputs = 1, .run = run_unary, .data = &gt_op_atan },
  { "Sinh", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_sinh },
  { "Cosh", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_cosh },
  { "Asinh", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_asinh },
  { "Acosh", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_acosh },
  { "Atanh", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_atanh },
  { "Sign", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_sign },
  { "IsNaN", .since = 9, .n_inputs = 1, .run = run_unary, .data = &gt_op_isnan },
  { "Round", .since = 11, .n_inputs = 1, .run = run_unary, .data = &gt_op_round },
  { "Expm1", .since = 29, .n_inputs = 1, .run = run_unary, .data = &gt_op_expm1 },
  { "Log1p", .since = 29, .n_inputs = 1, .run = run_unary, .data = &gt_op_log1p },
  { "Not", .n_inputs = 1, .run = run_unary, .data = &gt_op_logical_not },
  { "BitwiseNot", .since = 18, .n_inputs = 1, .run = run_unary, .data = &gt_op_bitwise_not },
  { "Erf", .since = 9, .n_inputs = 1, .run = run_erf, .data = &gt_op_erf },
  { "IsInf", .since = 10, .n_inputs = 1, .run = run_is_inf, .data = &gt_op_isinf,
    GT_ATTRIBUTES (GT_OPTIONAL ("detect_negative", INT), GT_OPTIONAL ("detect_positive", INT)) },
  { "Add", .n_inputs = 2, .run = run_binary, .data = &gt_op_add,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Sub", .n_inputs = 2, .run = run_binary, .data = &gt_op_sub,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Mul", .n_inputs = 2, .run = run_binary, .data = &gt_op_mul,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Equal", .n_inputs = 2, .run = run_binary, .data = &gt_op_eq,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Less", .n_inputs = 2, .run = run_binary, .data = &gt_op_lt,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Greater", .n_inputs = 2, .run = run_binary, .data = &gt_op_gt,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "LessOrEqual", .since = 12, .n_inputs = 2, .run = run_binary, .data = &gt_op_le },
  { "GreaterOrEqual", .since = 12, .n_inputs = 2, .run = run_binary, .data = &gt_op_ge },
  { "And", .n_inputs = 2, .run = run_binary, .data = &gt_op_logical_and,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Or", .n_inputs = 2, .run = run_binary, .data = &gt_op_logical_or,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Xor", .n_inputs = 2, .run = run_binary, .data = &gt_op_logical_xor,
    GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "BitwiseAnd", .since = 18, .n_inputs = 2, .run = run_binary, .data = &gt_op_bitwise_and },
  { "BitwiseOr", .since = 18, .n_inputs = 2, .run = run_binary, .data = &gt_op_bitwise_or },
  { "BitwiseXor", .since = 18, .n_inputs = 2, .run = run_binary, .data = &gt_op_bitwise_xor },
  { "Div", .n_inputs = 2, .run = run_div, GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "Mod", .since = 10, .n_inputs = 2, .run = run_mod, GT_ATTRIBUTES (GT_OPTIONAL ("fmod", INT)) },
  { "Pow", .n_inputs = 2, .run = run_pow, GT_ATTRIBUTES (OLD_BROADCAST_ATTRIBUTES) },
  { "BitShift", .since = 11, .n_inputs = 2, .run = run_bit_shift, .prepare = prepare_bit_shift,
    GT_ATTRIBUTES (GT_REQUIRED ("direction", STRING)) },
  { "Sum", .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_variadic,
    .data = &gt_op_add },
  { "Max", .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_variadic,
    .data = &gt_op_maximum },
  { "Min", .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_variadic,
    .data = &gt_op_minimum },
  { "Mean", .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_mean,
    .data = &gt_op_add },
  { "Where", .since = 9, .n_inputs = 3, .run = run_where },
  { "Cast", .since = 6, .n_inputs = 1, .run = run_cast, .flags = GT_NODE_TAKES_4_BITS,
    .prepare = gt_node_check_result_dtype,
    GT_ATTRIBUTES (GT_REQUIRED ("to", INT), GT_OPTIONAL ("saturate", INT),
                   GT_OPTIONAL ("round_mode", STRING)) },
  { "CastLike", .since = 15, .n_inputs = 2, .run = run_cast,
    GT_ATTRIBUTES (GT_OPTIONAL ("saturate", INT), GT_OPTIONAL ("round_mode", STRING)) },
  { "BitCast", .since = 26, .n_inputs = 1, .run = run_bit_cast,
    .prepare = gt_node_check_result_dtype, GT_ATTRIBUTES (GT_REQUIRED ("to", INT)) },
  { NULL },
};
