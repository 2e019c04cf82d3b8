/* Turns products with constant weights into fused layers, and in the end packs their weights. */
#include "gtensor/model/passes/layers.h"

#include "gtensor/base/progress.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/defaults.h"
#include "gtensor/model/fused/upsampling.h"
#include "gtensor/model/onnx/standard/recurrent.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/ops/operators.h"

#define MAX_NODES_SEARCHED 128

void
gt_node_become_layer (GtNode *node, GtNode *source, GtLayerState *state, GtEdge *const *inputs,
                      int n_inputs)
{
  gt_node_take_over (node, source, state->shape.rank > 2 ? &gt_fused_convolution : &gt_fused_linear,
                     inputs, n_inputs);
  gt_unref (node->state);
  node->state = &state->object;
}

void
gt_node_take_over_layer (GtNode *node, GtNode *layer, int index, GtEdge *input)
{
  GtEdge *inputs[GT_N_LAYER_INPUTS];

  for (int i = 0; i < GT_N_LAYER_INPUTS; i++)
    inputs[i] = i == index ? input : gt_node_input (layer, i);
  gt_node_take_over (node, layer, layer->op, inputs, MAX (layer->n_inputs, index + 1));
}

gboolean
gt_layer_state_set_bias (GtLayerState *state, GtTensor *bias, GError **error)
{
  return bias == NULL
         || (gt_replace (&state->bias, gt_cpu_contiguous (bias, GT_FLOAT32, error))
             && gt_replace (&state->bias, gt_reshape (state->bias, GT_INTS (-1), error)));
}

GtLayerState *
gt_layer_state_new_for (const GtNode *node, GtTensor *weight, GtDType dtype, GError **error)
{
  g_autoptr (GtTensor) turned =
      gt_product_output_dim (node) == 0 ? gt_ref (weight) : gt_transpose (weight, 0, 1, error);
  if (turned == NULL)
    return NULL;

  GtLayerState *state = gt_layer_state_new (gt_tensor_sizes (turned), dtype);
  state->weight = g_steal_pointer (&turned);
  state->groups = gt_node_get_int (node, "group", 1);
  state->needs_matrix = gt_node_is (node, "Gemm") && node->opset < 29;
  return state;
}

static gboolean
is_convolution (const GtNode *node)
{
  return gt_node_is (node, "Conv") || gt_node_is (node, "ConvInteger")
         || gt_node_is (node, "QLinearConv");
}

/* It looks at no more than *@n_left nodes. */
static gboolean
is_images (const GtEdge *edge, int *n_left)
{
  static const char *const keepers[] = {
    "AveragePool", "BatchNormalization", "Concat", "MaxPool", "Relu", "Resize", NULL
  };
  const GtNode *node = edge != NULL && (*n_left)-- > 0 ? edge->producer : NULL;
  const GtLayerState *state = gt_node_get_layer (node);

  if (node == NULL)
    return FALSE;
  /* A residual may broadcast the result to more dimensions. */
  if (state != NULL)
    return state->shape.rank == 4 && state->dtype == GT_FLOAT32
           && (gt_node_input (node, GT_LAYER_RESIDUAL) == NULL
               || is_images (node->inputs[GT_LAYER_RESIDUAL], n_left));
  if (gt_node_is (node, "Add") || gt_node_is (node, "Mul"))
    return is_images (node->inputs[0], n_left) && is_images (node->inputs[1], n_left);
  return gt_node_is_any (node, keepers) && edge == node->outputs[0]
         && is_images (node->inputs[0], n_left);
}

gboolean
gt_match_images (const GtEdge *edge)
{
  return is_images (edge, &(int){ MAX_NODES_SEARCHED });
}

gboolean
gt_node_is_pointwise (const GtNode *node)
{
  const GtLayerState *state = gt_node_get_layer (node);

  return state != NULL && node->op == &gt_fused_convolution && state->shape.rank == 4
         && state->groups == 1 && state->shape.sizes[2] == 1 && state->shape.sizes[3] == 1
         && gt_node_ints_are (node, "kernel_shape", 2, 1)
         && gt_node_ints_are (node, "dilations", 2, 1) && gt_node_ints_are (node, "strides", 2, 1)
         && gt_node_ints_are (node, "pads", 4, 0);
}

int
gt_product_output_dim (const GtNode *node)
{
  return is_convolution (node) || gt_node_get_int (node, "transB", 0) != 0 ? 0 : 1;
}

gboolean
gt_product_suits_layer (const GtNode *node, const GtTensor *weight)
{
  gint64 groups = gt_node_get_int (node, "group", 1);

  if (!gt_tensor_is_stored_whole (weight))
    return FALSE;
  if (is_convolution (node))
    return weight->rank >= 3 && weight->rank <= 2 + GT_MAX_WINDOW_RANK && groups >= 1
           && weight->sizes[0] % groups == 0;
  return weight->rank == 2 && gt_node_get_int (node, "transA", 0) == 0
         && gt_node_get_float (node, "alpha", 1) == 1 && gt_node_get_float (node, "beta", 1) == 1;
}

gboolean
gt_product_suits_bias (const GtNode *node, const GtTensor *bias, GtDType dtype, gint64 n_outputs)
{
  int max_rank = gt_node_is (node, "Gemm") && node->opset < 29 ? 2 : 1;

  return bias != NULL && bias->dtype == dtype && bias->rank >= 1 && bias->rank <= max_rank
         && bias->numel == n_outputs && bias->sizes[bias->rank - 1] == n_outputs;
}

/* Whether input 2 is left out, or is a constant with one value for each output. */
static gboolean
has_plain_bias (const GtNode *node, const GtTensor *weight, int output_dim)
{
  return gt_node_input (node, 2) == NULL
         || gt_product_suits_bias (node, gt_edge_tensor (node->inputs[2]), weight->dtype,
                                   weight->sizes[output_dim]);
}

static gboolean
find_upsampling (GtNode *node, GtTensor *weight, GError **error)
{
  GtInts strides = gt_node_get_ints (node, "strides");
  gsize rank = weight->rank - 2;

  if ((rank != 1 && rank != 2) || gt_node_get_int (node, "group", 1) != 1 || strides.length != rank
      || !gt_node_ints_are (node, "dilations", rank, 1) || !has_plain_bias (node, weight, 1))
    return TRUE;
  for (gsize d = 0; d < rank; d++)
    if (strides.values[d] < 1 || weight->sizes[2 + d] % strides.values[d] != 0)
      return TRUE;

  GtLayerState *state =
      gt_upsampling_state_new (weight, gt_edge_tensor (gt_node_input (node, 2)), strides, error);
  if (state == NULL)
    return FALSE;
  gt_node_take_over (node, node, &gt_fused_upsampling, GT_EDGES (node->inputs[0]));
  node->state = &state->object;
  return TRUE;
}

gboolean
gt_pass_find_layers (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtTensor *weight = gt_match_floats (gt_node_input (node, 1));

  if (gt_node_is (node, "ConvTranspose") && gt_tensor_is_stored_whole (weight))
    return find_upsampling (node, weight, error);
  if (!gt_node_is_product (node) || !gt_product_suits_layer (node, weight)
      || !has_plain_bias (node, weight, gt_product_output_dim (node)))
    return TRUE;

  g_autoptr (GtLayerState) state = gt_layer_state_new_for (node, weight, weight->dtype, error);
  if (state == NULL
      || !gt_layer_state_set_bias (state, gt_edge_tensor (gt_node_input (node, 2)), error))
    return FALSE;
  gt_node_become_layer (node, node, g_steal_pointer (&state), GT_EDGES (node->inputs[0]));
  return TRUE;
}

static GtPackedWeights *
pack (GtCompiler *compiler, const GtNode *node, GError **error)
{
  const GtLayerState *state = gt_node_get_layer (node);
  GCancellable *cancellable = gt_progress_get_cancellable (compiler->progress);

  if (state->weight == NULL)
    return gt_packed_weights_share (gt_packed_weights_new_nbit (&state->matrix, cancellable, error),
                                    state->matrix.levels, error);
  if (gt_node_is_integer_layer (node))
    {
      gboolean is_dense =
          gt_node_ints_are (node, "strides", 2, 1) && gt_node_ints_are (node, "dilations", 2, 1);
      GtPackedWeights *packed = gt_packed_weights_new_quantized (
          state->weight, state->groups, is_dense, NULL, state->zero_points, cancellable, error);

      return gt_packed_weights_share (packed, state->weight, error);
    }

  GtPackedWeights *packed =
      gt_packed_weights_obtain (state->weight, state->weight, state->groups, cancellable, error);
  GtDefault *source = compiler->defaults != NULL
                          ? g_hash_table_lookup (compiler->defaults, state->weight->storage)
                          : NULL;
  if (source != NULL && packed != NULL)
    gt_default_note_packing (source, state->weight, packed);
  return packed;
}

gboolean
gt_pass_pack_weights (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtLayerState *state = gt_node_get_layer (node);

  if (state == NULL)
    return gt_onnx_pack_recurrent (node, gt_progress_get_cancellable (compiler->progress), error);
  state->packed = pack (compiler, node, error);
  g_clear_pointer (&state->weight, gt_unref);
  gt_nbit_matrix_clear (&state->matrix);
  return state->packed != NULL;
}
