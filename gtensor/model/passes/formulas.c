/* Finds the operators that exporters decompose into arithmetic. */
#include "gtensor/model/fused/formulas.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

#include <float.h>
#include <math.h>

#define GELU_CUBIC 0.044715

/* Whether @gate is 1 + erf (x / √2). */
static gboolean
is_erf_gate (const GtEdge *gate, const GtEdge *x)
{
  const GtNode *erf = gt_match (gt_match_one_plus (gate), "Erf");

  return erf != NULL && gt_match_monomial (erf->inputs[0], M_SQRT1_2, x, 1);
}

/* Whether it is 1 + tanh (√(2 / π) (x + 0.044715 x³)). */
static gboolean
is_tanh_gate (const GtEdge *gate, const GtEdge *x)
{
  const GtNode *tanh = gt_match (gt_match_one_plus (gate), "Tanh");
  GtProduct angle = gt_match_product (tanh != NULL ? tanh->inputs[0] : NULL, FALSE);
  const GtNode *sum = gt_match (angle.factors[0], "Add");

  if (sum == NULL || angle.n_factors != 1
      || !gt_product_is_scaled_by (&angle, M_2_SQRTPI * M_SQRT1_2))
    return FALSE;
  return (sum->inputs[0] == x && gt_match_monomial (sum->inputs[1], GELU_CUBIC, x, 3))
         || (sum->inputs[1] == x && gt_match_monomial (sum->inputs[0], GELU_CUBIC, x, 3));
}

static gboolean
is_hard_gate (const GtEdge *gate, const GtEdge *x)
{
  const GtNode *node = gt_match (gate, "HardSigmoid");

  return node != NULL && node->inputs[0] == x && gt_node_get_float (node, "alpha", 0) == 1.0F / 6
         && gt_node_get_float (node, "beta", 0.5F) == 0.5F;
}

/* Whether @gate is x + 3, clipped from 0 to 6. */
static gboolean
is_relu6_gate (const GtEdge *gate, const GtEdge *x)
{
  const GtNode *clip = gt_match (gate, "Clip");
  const GtNode *sum = clip != NULL ? gt_match (clip->inputs[0], "Add") : NULL;
  double lowest, highest, shift;

  return sum != NULL && gt_match_number (gt_node_input (clip, 1), 1, &lowest) && lowest == 0
         && gt_match_number (gt_node_input (clip, 2), 1, &highest) && highest == 6
         && (sum->inputs[0] == x || sum->inputs[1] == x)
         && gt_match_operand (sum, sum->inputs[0] == x, &shift) && shift == 3;
}

/* FALSE unless @product, the result of @node, is an activation of its factor at @side. */
static gboolean
become_activation (GtNode *node, const GtProduct *product, int side)
{
  GtEdge *x = product->factors[side];
  const GtEdge *gate = product->factors[1 - side];
  const GtNode *sigmoid = gt_match (gate, "Sigmoid");
  gboolean has_tanh = is_tanh_gate (gate, x);

  if (product->coefficient == 0.5 && (has_tanh || is_erf_gate (gate, x)))
    {
      gt_node_become_fused (node, &gt_fused_gelu, GT_EDGES (x));
      if (has_tanh)
        gt_node_add_attribute (
            node, "approximate",
            (GtAttribute){ .type = GT_ATTRIBUTE_STRING, .string = g_strdup ("tanh") });
      /* The original halves x × gate last, and the gate is up to 2, so it overflows above this. */
      if (product->scaling == node)
        gt_node_add_float (node, "highest", FLT_MAX / 2);
    }
  else if (product->scaling == NULL && sigmoid != NULL && sigmoid->inputs[0] == x)
    gt_node_become (node, gt_onnx_find_op ("", "Swish"), GT_EDGES (x));
  else if (product->scaling == NULL
               ? is_hard_gate (gate, x)
               : gt_product_is_scaled_by (product, 1.0 / 6) && is_relu6_gate (gate, x))
    gt_node_become (node, gt_onnx_find_op ("", "HardSwish"), GT_EDGES (x));
  else
    return FALSE;
  return TRUE;
}

gboolean
gt_pass_find_activations (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtProduct product = gt_match_product (node->outputs[0], TRUE);

  if (product.n_factors == 2 && !become_activation (node, &product, 0))
    become_activation (node, &product, 1);
  return TRUE;
}

/* The input of a ReduceMean that keeps the last dimension as 1. */
static GtEdge *
match_row_mean (const GtEdge *edge)
{
  const GtNode *mean = gt_match (edge, "ReduceMean");
  if (mean == NULL || gt_node_get_int (mean, "keepdims", 1) != 1)
    return NULL;

  const GtTensor *axes = gt_edge_tensor (gt_node_input (mean, 1));
  gboolean is_last = gt_node_input (mean, 1) == NULL
                         ? gt_ints_equal (gt_node_get_ints (mean, "axes"), GT_INTS (-1))
                         : axes != NULL && axes->dtype == GT_INT64 && axes->numel == 1
                               && *(gint64 *) gt_tensor_data (axes) == -1;
  return is_last ? mean->inputs[0] : NULL;
}

/* The x of (x − mean) / √(variance + epsilon). */
static GtEdge *
match_standardized (const GtNode *division, double *epsilon)
{
  GtEdge *centred = division->inputs[0], *other = NULL;
  const GtNode *root = gt_match (division->inputs[1], "Sqrt");
  const GtNode *mean = gt_match_either (root != NULL ? gt_match (root->inputs[0], "Add") : NULL,
                                        "ReduceMean", &other);

  if (mean == NULL || !gt_match_number (other, 1, epsilon)
      || !gt_node_is (centred->producer, "Sub"))
    return NULL;

  GtProduct square = gt_match_product (match_row_mean (mean->outputs[0]), FALSE);
  GtEdge *x = centred->producer->inputs[0];
  return square.coefficient == 1 && square.n_factors == 2 && square.factors[0] == centred
                 && square.factors[1] == centred
                 && match_row_mean (centred->producer->inputs[1]) == x
             ? x
             : NULL;
}

static gboolean
is_vector (const GtEdge *edge)
{
  return gt_match_floats (edge) != NULL && gt_edge_tensor (edge)->rank == 1;
}

gboolean
gt_pass_find_layer_norms (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEdge *scale = NULL, *shift = NULL, *x = NULL;
  const GtNode *scaling = gt_node_is (node, "Add") ? gt_match_either (node, "Mul", &shift) : NULL;
  const GtNode *division = gt_match_either (scaling, "Div", &scale);
  double epsilon;

  /* With any other epsilon, rounding decides whether a constant row gives NaN. */
  if (division == NULL || !is_vector (scale) || !is_vector (shift)
      || (x = match_standardized (division, &epsilon)) == NULL
      || !(epsilon >= FLT_MIN && epsilon <= FLT_MAX))
    return TRUE;
  gt_node_become_fused (node, &gt_fused_layer_norm, GT_EDGES (x, scale, shift));
  gt_node_add_float (node, "epsilon", (float) epsilon);
  return TRUE;
}
