/* Moves what follows a layer into it: first scales and shifts, then a residual, then an activation.
 * Each is applied to the sums in the file's order. Scaled weights would overflow on other inputs.
 */
#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/fused/formulas.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/fused/original.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/gated.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

#include <float.h>
#include <string.h>

GT_ISA_DECLARE (GtKernel, gt_kernel_gated_gelu);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu);

/* The layer whose result only @edge's reader sees, if that is floats and has no activation yet. */
static GtNode *
match_layer (const GtEdge *edge, gboolean may_have_residual)
{
  const GtLayerState *state =
      edge != NULL && edge->n_uses == 1 ? gt_node_get_layer (edge->producer) : NULL;

  if (state == NULL || state->has_activation || gt_dtype_is_byte (state->dtype)
      || (!may_have_residual && gt_node_input (edge->producer, 1) != NULL))
    return NULL;
  return edge->producer;
}

static void
absorb (GtNode *layer, GtNode *node, GtEdge *residual)
{
  gt_node_take_over_layer (node, layer, GT_LAYER_RESIDUAL, residual);
}

/* Whether @values broadcast along the layer's outputs alone, without adding dimensions. */
static gboolean
is_per_output (const GtTensor *values, const GtLayerState *state)
{
  const GtShape *weight = &state->shape;
  int max_rank = weight->rank > 2 || state->needs_matrix ? weight->rank : 1;

  if (values == NULL || values->dtype != state->dtype || values->rank > max_rank)
    return FALSE;

  int dim = values->rank - weight->rank + 1;
  return values->numel == 1
         || (dim >= 0 && values->sizes[dim] == values->numel && values->numel == weight->sizes[0]);
}

/* A new contiguous vector of float32. */
static GtTensor *
spread (GtTensor *values, const GtLayerState *state, GError **error)
{
  g_autoptr (GtTensor) vector = gt_reshape (values, GT_INTS (-1), error);

  if (vector == NULL
      || !gt_replace (&vector, gt_expand (vector, GT_INTS (state->shape.sizes[0]), error)))
    return NULL;
  return gt_cpu_clone (vector, GT_FLOAT32, error);
}

/* @vector is from spread(). */
static gboolean
add_column_op (GtLayerState *state, GtTensor *vector, gboolean multiplies, GError **error)
{
  float *values = gt_alloc ((vector->numel + GT_MAX_PANEL_WIDTH) * sizeof *values, error);
  if (values == NULL)
    return FALSE;
  memcpy (values, gt_tensor_data (vector), gt_tensor_n_bytes (vector));
  memset (values + vector->numel, 0, GT_MAX_PANEL_WIDTH * sizeof *values);
  state->column_ops[state->n_column_ops++] = (GtColumnOp){ values, multiplies };
  return TRUE;
}

static gboolean
fold_arithmetic (GtNode *node, int side, GError **error)
{
  GtNode *layer = match_layer (node->inputs[side], FALSE);
  GtLayerState *state = gt_node_get_layer (layer);
  GtTensor *constant = gt_edge_tensor (node->inputs[1 - side]);

  if (state == NULL || !is_per_output (constant, state) || state->n_column_ops == GT_MAX_COLUMN_OPS)
    return TRUE;

  g_autoptr (GtTensor) vector = spread (constant, state, error);
  if (vector == NULL || !add_column_op (state, vector, gt_node_is (node, "Mul"), error))
    return FALSE;
  absorb (layer, node, NULL);
  return TRUE;
}

static gboolean
is_fixed_batch_norm (const GtNode *node, const GtLayerState *state)
{
  for (int i = 1; i < node->n_inputs; i++)
    {
      const GtTensor *statistic = gt_match_floats (node->inputs[i]);

      if (statistic == NULL
          || !gt_ints_equal (gt_tensor_sizes (statistic), GT_INTS (state->shape.sizes[0])))
        return FALSE;
    }
  /* Its channels are dimension 1, which is not the last one of just any linear layer. */
  return node->n_outputs == 1 && gt_node_get_int (node, "training_mode", 0) == 0
         && (state->shape.rank > 2 || state->needs_matrix);
}

static gboolean
is_finite (const GtTensor *vector)
{
  for (gint64 i = 0; i < vector->numel; i++)
    if (!isfinite (((const float *) gt_tensor_data (vector))[i]))
      return FALSE;
  return TRUE;
}

static gboolean
fold_batch_norm (GtNode *node, GError **error)
{
  GtNode *layer = match_layer (node->inputs[0], FALSE);
  GtLayerState *state = gt_node_get_layer (layer);

  if (state == NULL || !is_fixed_batch_norm (node, state)
      || state->n_column_ops + 2 > GT_MAX_COLUMN_OPS)
    return TRUE;

  g_autoptr (GtTensor) factors = spread (gt_edge_tensor (node->inputs[4]), state, error);
  g_autoptr (GtTensor) terms =
      factors != NULL ? spread (gt_edge_tensor (node->inputs[3]), state, error) : NULL;
  if (terms == NULL
      || !gt_rewrite_real (&factors, &gt_op_add, gt_node_get_float (node, "epsilon", 1e-5F), error)
      || !gt_rewrite (&factors, &gt_op_rsqrt, NULL, error)
      || !gt_rewrite (&factors, &gt_op_mul, gt_edge_tensor (node->inputs[1]), error)
      || !gt_rewrite (&terms, &gt_op_neg, NULL, error)
      || !gt_rewrite (&terms, &gt_op_mul, factors, error)
      || !gt_rewrite (&terms, &gt_op_add, gt_edge_tensor (node->inputs[2]), error))
    return FALSE;
  /* The node itself works these out in float64. */
  if (!is_finite (factors) || !is_finite (terms))
    return TRUE;
  if (!add_column_op (state, factors, TRUE, error) || !add_column_op (state, terms, FALSE, error))
    return FALSE;
  absorb (layer, node, NULL);
  return TRUE;
}

gboolean
gt_pass_fold_affine (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (gt_node_is (node, "BatchNormalization"))
    return fold_batch_norm (node, error);
  if (gt_node_is (node, "Mul") || gt_node_is (node, "Add"))
    return fold_arithmetic (node, gt_edge_is_constant (node->inputs[0]) ? 1 : 0, error);
  return TRUE;
}

gboolean
gt_pass_fuse_residuals (GtCompiler *compiler, GtNode *node, GError **error)
{
  gboolean is_sum = gt_node_is (node, "Add") || (gt_node_is (node, "Sum") && node->n_inputs == 2);

  for (int side = 0; is_sum && side < 2; side++)
    if (match_layer (node->inputs[side], FALSE) != NULL && node->inputs[1 - side] != NULL)
      {
        absorb (node->inputs[side]->producer, node, node->inputs[1 - side]);
        break;
      }
  return TRUE;
}

/* Leaves @bound as it is if the input is left out. */
static gboolean
read_bound (const GtNode *clip, int input, GtDType dtype, float *bound)
{
  GtEdge *edge = gt_node_input (clip, input);
  double value = *bound;

  if (edge != NULL && !(gt_match_number (edge, 0, &value) && gt_edge_tensor (edge)->dtype == dtype))
    return FALSE;
  *bound = (float) value;
  return TRUE;
}

static gboolean
read_bounds (const GtNode *clip, GtDType dtype, GtActivation *activation)
{
  if (clip->opset < 11)
    {
      activation->lowest = gt_node_get_float (clip, "min", -FLT_MAX);
      activation->highest = gt_node_get_float (clip, "max", FLT_MAX);
    }
  else if (!read_bound (clip, 1, dtype, &activation->lowest)
           || !read_bound (clip, 2, dtype, &activation->highest))
    return FALSE;
  return activation->lowest <= activation->highest;
}

static const GtKernel *
find_kernel (const GtNode *node, float *parameter)
{
  const GtKernel *gated = gt_onnx_find_gated_kernel (node, parameter);

  if (gated != NULL)
    return gated == GT_ISA_SELECT (gt_kernel_gated_gelu) ? GT_ISA_SELECT (gt_kernel_quick_gelu)
                                                         : gated;
  *parameter = gt_node_get_float (node, "alpha", 0.01F);
  if (gt_node_is (node, "LeakyRelu"))
    return GT_ISA_SELECT (gt_kernel_leaky_relu);
  if (gt_node_is (node, "Sigmoid"))
    return gt_op_kernel (&gt_op_sigmoid);
  return gt_node_is (node, "Tanh") ? gt_op_kernel (&gt_op_tanh) : NULL;
}

gboolean
gt_pass_fuse_activations (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtNode *layer = match_layer (gt_node_input (node, 0), TRUE);
  GtLayerState *state = gt_node_get_layer (layer);
  GtActivation activation = GT_NO_ACTIVATION;

  if (layer == NULL || (node->op == &gt_fused_gelu && !gt_original_takes (node, state->dtype)))
    return TRUE;

  const GtKernel *kernel = find_kernel (node, &activation.parameter);
  if (kernel != NULL)
    activation.loop = kernel->loops[GT_FLOAT32];
  else if (gt_node_is (node, "Relu"))
    activation.lowest = 0;
  else if (!gt_node_is (node, "Clip") || !read_bounds (node, state->dtype, &activation))
    return TRUE;

  state->has_activation = TRUE;
  state->activation = activation;
  absorb (layer, node, gt_node_input (layer, 1));
  return TRUE;
}
