/* Turns products with constant weights into fused layers, and in the end packs their weights. */
#include "gtensor/base/progress.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/defaults.h"
#include "gtensor/model/fused/upsampling.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/ops/operators.h"

/* An expanded constant could stand for more weights than any memory holds. */
static gboolean
is_stored_whole (const GtTensor *weight)
{
  return weight != NULL && weight->numel > 0
         && gt_tensor_n_bytes (weight) <= weight->storage->n_bytes;
}

/* Whether input 2 is left out, or is a constant with one value for each output. */
static gboolean
has_plain_bias (const GtNode *node, const GtTensor *weight, gint64 n_outputs, int max_rank)
{
  const GtTensor *bias = gt_edge_tensor (gt_node_input (node, 2));

  return gt_node_input (node, 2) == NULL
         || (bias != NULL && bias->dtype == weight->dtype && bias->rank >= 1
             && bias->rank <= max_rank && bias->numel == n_outputs
             && bias->sizes[bias->rank - 1] == n_outputs);
}

/* Takes @state. The node keeps its attributes. */
static void
become_layer (GtNode *node, const GtNodeOp *op, GtEdge *input, GtLayerState *state)
{
  gt_node_take_over (node, node, op, GT_EDGES (input));
  gt_unref (node->state);
  node->state = &state->object;
}

/* Takes @weight, which may be NULL after a failure. */
static gboolean
become_float_layer (GtNode *node, const GtNodeOp *op, GtTensor *weight, GError **error)
{
  GtTensor *bias = gt_edge_tensor (gt_node_input (node, 2));
  g_autoptr (GtLayerState) state =
      weight != NULL ? gt_layer_state_new (weight, weight->dtype) : NULL;

  if (state == NULL
      || (bias != NULL
          && !(gt_replace (&state->bias, gt_cpu_contiguous (bias, GT_FLOAT32, error))
               && gt_replace (&state->bias, gt_reshape (state->bias, GT_INTS (-1), error)))))
    return FALSE;
  state->groups = gt_node_get_int (node, "group", 1);
  state->needs_matrix = gt_node_is (node, "Gemm") && node->opset < 29;
  become_layer (node, op, node->inputs[0], g_steal_pointer (&state));
  return TRUE;
}

static gboolean
find_convolution (GtNode *node, GtTensor *weight, GError **error)
{
  gint64 groups = gt_node_get_int (node, "group", 1);

  if (weight->rank < 3 || weight->rank > 2 + GT_MAX_WINDOW_RANK || groups < 1
      || weight->sizes[0] % groups != 0 || !has_plain_bias (node, weight, weight->sizes[0], 1))
    return TRUE;
  return become_float_layer (node, &gt_fused_convolution, gt_ref (weight), error);
}

static gboolean
find_upsampling (GtCompiler *compiler, GtNode *node, GtTensor *weight, GError **error)
{
  GtInts strides = gt_node_get_ints (node, "strides"),
         dilations = gt_node_get_ints (node, "dilations");

  if (weight->rank != 3 || gt_node_get_int (node, "group", 1) != 1 || strides.length != 1
      || strides.values[0] < 1 || weight->sizes[2] % strides.values[0] != 0
      || (dilations.length > 0 && !gt_ints_equal (dilations, GT_INTS (1)))
      || !has_plain_bias (node, weight, weight->sizes[1], 1))
    return TRUE;

  GtLayerState *state =
      gt_upsampling_state_new (weight, gt_edge_tensor (gt_node_input (node, 2)), strides.values[0],
                               gt_progress_get_cancellable (compiler->progress), error);
  if (state != NULL)
    become_layer (node, &gt_fused_upsampling, node->inputs[0], state);
  return state != NULL;
}

static gboolean
find_linear (GtNode *node, GtTensor *weight, GError **error)
{
  gboolean has_outputs_first = gt_node_get_int (node, "transB", 0) != 0;

  if (weight->rank != 2 || gt_node_get_int (node, "transA", 0) != 0
      || gt_node_get_float (node, "alpha", 1) != 1 || gt_node_get_float (node, "beta", 1) != 1
      || !has_plain_bias (node, weight, weight->sizes[has_outputs_first ? 0 : 1],
                          node->opset < 29 ? 2 : 1))
    return TRUE;
  return become_float_layer (
      node, &gt_fused_linear,
      has_outputs_first ? gt_ref (weight) : gt_transpose (weight, 0, 1, error), error);
}

static gboolean
is_per_column (const GtTensor *values, GtDType dtype, const GtTensor *weight)
{
  return values != NULL && values->dtype == dtype && values->rank <= 1
         && (values->numel == 1 || values->numel == weight->sizes[1]);
}

/* Cast (MatMulInteger (x, weights)) × (x's scale × the weights' scales), where
 * DynamicQuantizeLinear gives x with its scale and zero point. */
static gboolean
find_quantized (GtNode *node, GError **error)
{
  GtEdge *scaling = NULL;
  const GtNode *cast = gt_match_either (node, "Cast", &scaling);
  const GtNode *product = cast != NULL ? gt_match (cast->inputs[0], "MatMulInteger") : NULL;
  const GtNode *source = product != NULL ? product->inputs[0]->producer : NULL;

  if (source == NULL || !gt_node_is (source, "DynamicQuantizeLinear") || source->n_outputs != 3
      || source->outputs[2] == NULL || product->inputs[0] != source->outputs[0]
      || gt_node_input (product, 2) != source->outputs[2]
      || gt_onnx_dtype (gt_node_get_int (cast, "to", 0), NULL) != GT_FLOAT32
      || !gt_node_is (scaling->producer, "Mul"))
    return TRUE;

  GtEdge *const *factors = scaling->producer->inputs;
  int side = factors[0] == source->outputs[1] ? 0 : 1;
  GtTensor *weight = gt_edge_tensor (product->inputs[1]),
           *scales = gt_edge_tensor (factors[1 - side]);
  GtTensor *zero_points = gt_edge_tensor (gt_node_input (product, 3));
  if (factors[side] != source->outputs[1] || !is_stored_whole (weight) || weight->rank != 2
      || (weight->dtype != GT_INT8 && weight->dtype != GT_UINT8)
      || !is_per_column (scales, GT_FLOAT32, weight)
      || (gt_node_input (product, 3) != NULL
          && !is_per_column (zero_points, weight->dtype, weight)))
    return TRUE;

  GtTensor *transposed = gt_transpose (weight, 0, 1, error);
  if (transposed == NULL)
    return FALSE;
  GtLayerState *state = gt_layer_state_new (transposed, GT_FLOAT32);
  state->scales = gt_ref (scales);
  state->zero_points = zero_points != NULL ? gt_ref (zero_points) : NULL;
  become_layer (node, &gt_fused_linear, source->inputs[0], state);
  return TRUE;
}

gboolean
gt_pass_find_layers (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtTensor *weight = gt_match_floats (gt_node_input (node, 1));

  if (gt_node_is (node, "Mul"))
    return find_quantized (node, error);
  if (!is_stored_whole (weight))
    return TRUE;
  if (gt_node_is (node, "Conv"))
    return find_convolution (node, weight, error);
  if (gt_node_is (node, "ConvTranspose"))
    return find_upsampling (compiler, node, weight, error);
  return !(gt_node_is (node, "MatMul") || gt_node_is (node, "Gemm"))
         || find_linear (node, weight, error);
}

gboolean
gt_pass_pack_weights (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtLayerState *state = gt_node_get_layer (node);

  if (state == NULL)
    return TRUE;

  GCancellable *cancellable = gt_progress_get_cancellable (compiler->progress);
  state->packed = state->scales != NULL
                      ? gt_packed_weights_new_quantized (state->weight, state->scales,
                                                         state->zero_points, cancellable, error)
                      : gt_packed_weights_obtain (state->weight, state->weight, state->groups,
                                                  cancellable, error);

  GtDefault *source = compiler->defaults != NULL
                          ? g_hash_table_lookup (compiler->defaults, state->weight->storage)
                          : NULL;
  if (source != NULL && state->packed != NULL)
    gt_default_note_packing (source, state->weight, state->packed);
  g_clear_pointer (&state->weight, gt_unref);
  return state->packed != NULL;
}
