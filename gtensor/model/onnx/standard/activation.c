/* The activations that have parameters, or are no single operator of the registry. */
#include "gtensor/model/onnx/apply.h"

#include <float.h>
#include <math.h>

/* Replaces @x, which holds float32 or float64, with its activation. */
typedef struct
{
  gboolean (*apply) (GtTensor **x, const GtNode *node, GError **error);
  gboolean takes_integers;
} Formula;

static gboolean
run_formula (GtStep *step, GError **error)
{
  const Formula *formula = step->node->op->data;

  if (!formula->takes_integers && !gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error))
    return FALSE;

  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  GtDType dtype = x->dtype;
  return gt_replace (&x, gt_cast (x, gt_dtype_for_formula (dtype), error))
         && formula->apply (&x, step->node, error)
         && gt_step_give_as (step, 0, g_steal_pointer (&x), dtype, error);
}

static gboolean
scale (GtTensor **x, const GtOp *op, double factor, GError **error)
{
  return factor == 1 || gt_rewrite_real (x, op, factor, error);
}

static gboolean
clip_between (GtTensor **x, double low, double high, GError **error)
{
  g_autoptr (GtTensor) min = gt_real_scalar (low, error);
  g_autoptr (GtTensor) max = min != NULL ? gt_real_scalar (high, error) : NULL;

  return max != NULL
         && gt_replace (
             x,
             gt_apply (&gt_op_clip,
                       (GtArg[]){ { .tensor = *x }, { .tensor = min }, { .tensor = max } }, error));
}

/* Where the comparison of @x with @bound holds, @result becomes @x + @shift. */
static gboolean
take_where (GtTensor **result, GtTensor *x, const GtOp *comparison, double bound, double shift,
            GError **error)
{
  g_autoptr (GtTensor) mask = gt_ref (x);
  g_autoptr (GtTensor) shifted = gt_ref (x);

  return gt_rewrite_real (&mask, comparison, bound, error)
         && (shift == 0 || gt_rewrite_real (&shifted, &gt_op_add, shift, error))
         && gt_replace (result, gt_where (mask, shifted, *result, error));
}

static gboolean
leaky_relu (GtTensor **x, const GtNode *node, GError **error)
{
  return gt_rewrite_real (x, &gt_op_leaky_relu, gt_node_get_float (node, "alpha", 0.01F), error);
}

static gboolean
elu (GtTensor **x, const GtNode *node, GError **error)
{
  return gt_rewrite_real (x, &gt_op_elu, gt_node_get_float (node, "alpha", 1), error);
}

static gboolean
selu (GtTensor **x, const GtNode *node, GError **error)
{
  gboolean is_first = node->opset < 6;

  return gt_rewrite_real (x, &gt_op_elu,
                          gt_node_get_float (node, "alpha", is_first ? 1.6732F : 1.67326319F),
                          error)
         && scale (x, &gt_op_mul,
                   gt_node_get_float (node, "gamma", is_first ? 1.0507F : 1.05070102F), error);
}

static gboolean
celu (GtTensor **x, const GtNode *node, GError **error)
{
  float alpha = gt_node_get_float (node, "alpha", 1);

  if (alpha == 1)
    return elu (x, node, error);

  /* max (0, x) + min (0, alpha (exp (x / alpha) - 1)), whatever the sign of alpha. */
  g_autoptr (GtTensor) below = gt_ref (*x);
  return gt_rewrite_real (&below, &gt_op_div, alpha, error)
         && gt_rewrite (&below, &gt_op_expm1, NULL, error)
         && gt_rewrite_real (&below, &gt_op_mul, alpha, error)
         && gt_rewrite_real (&below, &gt_op_minimum, 0, error)
         && gt_rewrite (x, &gt_op_relu, NULL, error) && gt_rewrite (x, &gt_op_add, below, error);
}

static gboolean
hard_sigmoid (GtTensor **x, const GtNode *node, GError **error)
{
  float alpha = gt_node_get_float (node, "alpha", 0.2F);
  float beta = gt_node_get_float (node, "beta", 0.5F);

  if (alpha == 1.0F / 6 && beta == 0.5F)
    return gt_rewrite (x, &gt_op_hardsigmoid, NULL, error);
  return scale (x, &gt_op_mul, alpha, error) && gt_rewrite_real (x, &gt_op_add, beta, error)
         && clip_between (x, 0, 1, error);
}

static gboolean
softplus (GtTensor **x, const GtNode *node, GError **error)
{
  return gt_rewrite_real (x, &gt_op_softplus, 1, error);
}

static gboolean
softsign (GtTensor **x, const GtNode *node, GError **error)
{
  g_autoptr (GtTensor) divisor = gt_abs (*x, error);

  return divisor != NULL && gt_rewrite_real (&divisor, &gt_op_add, 1, error)
         && gt_rewrite (x, &gt_op_div, divisor, error);
}

static gboolean
thresholded_relu (GtTensor **x, const GtNode *node, GError **error)
{
  g_autoptr (GtTensor) input = *x;

  *x = gt_real_scalar (0, error);
  return *x != NULL
         && take_where (x, input, &gt_op_gt, gt_node_get_float (node, "alpha", 1), 0, error);
}

static gboolean
shrink (GtTensor **x, const GtNode *node, GError **error)
{
  float bound = gt_node_get_float (node, "lambd", 0.5F);
  float bias = gt_node_get_float (node, "bias", 0);
  g_autoptr (GtTensor) input = *x;

  *x = gt_real_scalar (0, error);
  return *x != NULL && take_where (x, input, &gt_op_gt, bound, -bias, error)
         && take_where (x, input, &gt_op_lt, -bound, bias, error);
}

static gboolean
clip_to_attributes (GtTensor **x, const GtNode *node, GError **error)
{
  return clip_between (x, gt_node_get_float (node, "min", -FLT_MAX),
                       gt_node_get_float (node, "max", FLT_MAX), error);
}

/* A bound as a scalar, since sizes [1] must not add to the rank. */
static gboolean
read_bound (const GtStep *step, int index, GtTensor **bound, GError **error)
{
  GtTensor *input = gt_step_tensor (step, index);

  return input == NULL
         || gt_replace (bound,
                        input->rank == 0 ? gt_ref (input) : gt_reshape (input, GT_NO_INTS, error));
}

static gboolean
run_clip (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) min = NULL;
  g_autoptr (GtTensor) max = NULL;

  if (step->node->opset < 11)
    return run_formula (step, error);
  return gt_step_expect_alike (step, 0, error) && read_bound (step, 1, &min, error)
         && read_bound (step, 2, &max, error)
         && gt_step_give (step, 0,
                          gt_apply (&gt_op_clip,
                                    (GtArg[]){ { .tensor = gt_step_tensor (step, 0) },
                                               { .tensor = min },
                                               { .tensor = max } },
                                    error));
}

static gboolean
run_prelu (GtStep *step, GError **error)
{
  if (!gt_step_expect_alike (step, 0, error))
    return FALSE;

  g_autoptr (GtTensor) x = gt_step_take (step, 0);
  g_autoptr (GtTensor) slope = gt_step_take (step, 1);
  if (gt_dtype_category (x->dtype) >= GT_CATEGORY_FLOAT && x->rank > 1)
    {
      /* gt_prelu() applies a vector of slopes along the channels, as ONNX did before opset 7. Later
       * opsets broadcast it along the last dimension. */
      if (slope->rank == 1 && step->node->opset >= 7
          && !gt_replace (&slope, gt_unsqueeze (slope, 0, error)))
        return FALSE;
      return gt_rewrite (&x, &gt_op_prelu, slope, error)
             && gt_step_give (step, 0, g_steal_pointer (&x));
    }

  g_autoptr (GtTensor) is_negative = gt_ref (x);
  return gt_replace (&slope, gt_expand (slope, gt_tensor_sizes (x), error))
         && gt_replace (&slope, gt_mul (x, slope, error))
         && gt_rewrite_real (&is_negative, &gt_op_lt, 0, error)
         && gt_step_give (step, 0, gt_where (is_negative, slope, x, error));
}

const GtNodeOp gt_onnx_activation[] = {
  { "LeakyRelu", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ leaky_relu },
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "Elu", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ elu },
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "Selu", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ selu },
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("gamma", FLOAT)) },
  { "Celu", .since = 12, .n_inputs = 1, .run = run_formula, .data = &(const Formula){ celu },
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "HardSigmoid", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ hard_sigmoid },
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT)) },
  { "Softplus", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ softplus } },
  { "Softsign", .n_inputs = 1, .run = run_formula, .data = &(const Formula){ softsign } },
  { "ThresholdedRelu", .n_inputs = 1, .run = run_formula,
    .data = &(const Formula){ thresholded_relu }, GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "Shrink", .since = 9, .n_inputs = 1, .run = run_formula,
    .data = &(const Formula){ shrink, .takes_integers = TRUE },
    GT_ATTRIBUTES (GT_OPTIONAL ("bias", FLOAT), GT_OPTIONAL ("lambd", FLOAT)) },
  { "Clip", .n_inputs = 1, .n_optional_inputs = 2, .run = run_clip,
    .data = &(const Formula){ clip_to_attributes },
    GT_ATTRIBUTES (GT_OPTIONAL ("min", FLOAT), GT_OPTIONAL ("max", FLOAT)) },
  { "PRelu", .n_inputs = 2, .run = run_prelu },
  { NULL },
};
