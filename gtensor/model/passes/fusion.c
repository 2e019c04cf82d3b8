/* Moves what follows a layer into it: first scales and shifts, then a residual, then an activation.
 */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_tanh);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu);

/* The layer whose result only @edge's reader sees, if it has no activation yet. */
static GtNode *
match_layer (const GtEdge *edge, gboolean may_have_residual)
{
  const GtLayerState *state =
      edge != NULL && edge->n_uses == 1 ? gt_node_get_layer (edge->producer) : NULL;

  if (state == NULL || state->has_activation
      || (!may_have_residual && gt_node_input (edge->producer, 1) != NULL))
    return NULL;
  return edge->producer;
}

static void
absorb (GtNode *layer, GtNode *node, GtEdge *residual)
{
  gt_node_take_over (node, layer, layer->op, GT_EDGES (layer->inputs[0], residual));
}

/* Whether @values broadcast along the layer's outputs alone, without adding dimensions. */
static gboolean
is_per_output (const GtTensor *values, const GtLayerState *state)
{
  const GtTensor *weight = state->weight;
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
      || !gt_replace (&vector, gt_expand (vector, GT_INTS (state->weight->sizes[0]), error)))
    return NULL;
  return gt_cpu_clone (vector, GT_FLOAT32, error);
}

/* Weights that several layers share would be copied for each. */
static gboolean
may_scale (GtCompiler *compiler, const GtLayerState *state)
{
  return state->scales == NULL && gt_is_unique (state->weight)
         && gt_is_unique (state->weight->storage)
         && gt_compiler_spend (compiler, gt_tensor_n_bytes (state->weight));
}

static gboolean
scale_layer (GtLayerState *state, GtTensor *factors, GError **error)
{
  GtShape shape = { state->weight->rank, { factors->numel, 1, 1, 1, 1 } };
  g_autoptr (GtTensor) column = gt_reshape (factors, gt_shape_sizes (&shape), error);

  if (column == NULL
      || (state->weight->dtype != GT_FLOAT32
          && !gt_replace (&state->weight, gt_cast (state->weight, GT_FLOAT32, error))))
    return FALSE;
  return gt_rewrite (&state->weight, &gt_op_mul, column, error)
         && (state->bias == NULL
             || gt_replace (&state->bias, gt_mul (state->bias, factors, error)));
}

static gboolean
shift_layer (GtLayerState *state, GtTensor *terms, GError **error)
{
  return gt_replace (&state->bias,
                     state->bias != NULL ? gt_add (state->bias, terms, error) : gt_ref (terms));
}

static gboolean
fold_arithmetic (GtCompiler *compiler, GtNode *node, int side, GError **error)
{
  GtNode *layer = match_layer (node->inputs[side], FALSE);
  GtLayerState *state = gt_node_get_layer (layer);
  GtTensor *constant = gt_edge_tensor (node->inputs[1 - side]);
  gboolean scales = gt_node_is (node, "Mul");

  if (state == NULL || !is_per_output (constant, state) || (scales && !may_scale (compiler, state)))
    return TRUE;

  g_autoptr (GtTensor) vector = spread (constant, state, error);
  if (vector == NULL || !(scales ? scale_layer : shift_layer) (state, vector, error))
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
          || !gt_ints_equal (gt_tensor_sizes (statistic), GT_INTS (state->weight->sizes[0])))
        return FALSE;
    }
  /* Its channels are dimension 1, which is not the last one of just any linear layer. */
  return node->n_outputs == 1 && gt_node_get_int (node, "training_mode", 0) == 0
         && (state->weight->rank > 2 || state->needs_matrix);
}

static gboolean
fold_batch_norm (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtNode *layer = match_layer (node->inputs[0], FALSE);
  GtLayerState *state = gt_node_get_layer (layer);

  if (state == NULL || !is_fixed_batch_norm (node, state) || !may_scale (compiler, state))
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
      || !gt_rewrite (&terms, &gt_op_add, gt_edge_tensor (node->inputs[2]), error)
      || !scale_layer (state, factors, error) || !shift_layer (state, terms, error))
    return FALSE;
  absorb (layer, node, NULL);
  return TRUE;
}

gboolean
gt_pass_fold_affine (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (gt_node_is (node, "BatchNormalization"))
    return fold_batch_norm (compiler, node, error);
  if (gt_node_is (node, "Mul") || gt_node_is (node, "Add"))
    return fold_arithmetic (compiler, node, gt_edge_is_constant (node->inputs[0]) ? 1 : 0, error);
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
read_bound (const GtNode *clip, int input, const char *attribute, float *bound)
{
  double value = gt_node_get_float (clip, attribute, *bound);

  if (gt_node_input (clip, input) != NULL && !gt_match_number (clip->inputs[input], 0, &value))
    return FALSE;
  *bound = (float) value;
  return TRUE;
}

static const GtKernel *
find_kernel (const GtNode *node)
{
  const char *approximation = gt_node_get_string (node, "approximate", "none");

  if (gt_node_is (node, "Gelu") && g_str_equal (approximation, "tanh"))
    return GT_ISA_SELECT (gt_kernel_gelu_tanh);
  if (gt_node_is (node, "Gelu") && g_str_equal (approximation, "none"))
    return GT_ISA_SELECT (gt_kernel_quick_gelu);
  if (gt_node_is (node, "Swish") && gt_node_get_float (node, "alpha", 1) == 1)
    return gt_op_kernel (&gt_op_silu);
  if (gt_node_is (node, "LeakyRelu"))
    return GT_ISA_SELECT (gt_kernel_leaky_relu);
  if (gt_node_is (node, "HardSwish"))
    return gt_op_kernel (&gt_op_hardswish);
  if (gt_node_is (node, "Sigmoid"))
    return gt_op_kernel (&gt_op_sigmoid);
  return gt_node_is (node, "Tanh") ? gt_op_kernel (&gt_op_tanh) : NULL;
}

gboolean
gt_pass_fuse_activations (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtNode *layer = match_layer (gt_node_input (node, 0), TRUE);
  const GtKernel *kernel = layer != NULL ? find_kernel (node) : NULL;
  GtActivation activation = GT_NO_ACTIVATION;

  if (layer == NULL)
    return TRUE;
  if (kernel != NULL)
    {
      activation.loop = kernel->loops[GT_FLOAT32];
      activation.parameter = gt_node_get_float (node, "alpha", 0.01F);
    }
  else if (gt_node_is (node, "Relu"))
    activation.lowest = 0;
  else if (!gt_node_is (node, "Clip") || !read_bound (node, 1, "min", &activation.lowest)
           || !read_bound (node, 2, "max", &activation.highest)
           || !(activation.lowest <= activation.highest))
    return TRUE;

  gt_node_get_layer (layer)->has_activation = TRUE;
  gt_node_get_layer (layer)->activation = activation;
  absorb (layer, node, gt_node_input (layer, 1));
  return TRUE;
}
