/* Turns products with quantized constant weights into layers. Quantizers write an integer product
 * in three ways, and each becomes the same layer:
 *
 *   QDQ        Conv (DequantizeLinear (x), DequantizeLinear (weights))
 *   QOperator  QLinearConv, which is that and a QuantizeLinear
 *   dynamic    Cast (ConvInteger (x, weights)) × scales, which a run computes
 *
 * With an input of floats, the weights of a matrix product are kept in blocks, and those of a
 * convolution as float16. */
#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/model/emit.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/microsoft/blocks.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/model/passes/passes.h"

#include <math.h>

/* A bias whose scales are this near those of the sums is added to the sums. */
#define BIAS_SCALE_TOLERANCE 1e-6

/* Constants, of which the zero points may be NULL. */
typedef struct
{
  GtTensor *levels, *scales, *zero_points;
} Weights;

static gboolean
is_per_output (const GtTensor *values, GtDType dtype, gint64 n_outputs)
{
  return values != NULL && values->dtype == dtype && values->rank <= 1
         && (values->numel == 1 || values->numel == n_outputs);
}

/* Reads the 8-bit weights of @product from these inputs of @node. @scales is −1 if it has none. */
static gboolean
match_weights (const GtNode *product, const GtNode *node, int levels, int scales, int zero_points,
               Weights *weights)
{
  *weights = (Weights){ gt_edge_tensor (node->inputs[levels]),
                        scales >= 0 ? gt_edge_tensor (node->inputs[scales]) : NULL,
                        gt_edge_tensor (gt_node_input (node, zero_points)) };
  if (weights->levels == NULL || !gt_product_suits_layer (product, weights->levels)
      || !gt_dtype_is_byte (weights->levels->dtype))
    return FALSE;

  gint64 n_outputs = weights->levels->sizes[gt_product_output_dim (product)];
  return (scales < 0 || is_per_output (weights->scales, GT_FLOAT32, n_outputs))
         && (gt_node_input (node, zero_points) == NULL
             || is_per_output (weights->zero_points, weights->levels->dtype, n_outputs));
}

/* The DequantizeLinear of a constant that makes @edge, in the dtype of its constant scales. */
static GtNode *
match_dequantized_constant (const GtEdge *edge)
{
  GtNode *node = edge != NULL ? edge->producer : NULL;
  if (node == NULL || !gt_node_is (node, "DequantizeLinear"))
    return NULL;

  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL && gt_edge_tensor (node->inputs[i]) == NULL)
      return NULL;

  gint64 data_type = gt_node_get_int (node, "output_dtype", 0);
  return data_type == 0
                 || gt_onnx_dtype (data_type, NULL) == gt_edge_tensor (node->inputs[1])->dtype
             ? node
             : NULL;
}

static gboolean
has_axis (const GtNode *dequantize, int dim)
{
  gint64 axis = gt_node_get_int (dequantize, "axis", 1);

  return axis == dim || axis == dim - gt_edge_tensor (dequantize->inputs[0])->rank;
}

/* Whether its parameters are for the whole tensor, or each for an index of @dim. */
static gboolean
scales_along (const GtNode *dequantize, int dim)
{
  const GtTensor *zero_points = gt_edge_tensor (gt_node_input (dequantize, 2));

  return (gt_edge_tensor (dequantize->inputs[1])->numel == 1
          && (zero_points == NULL || zero_points->numel == 1))
         || (gt_node_get_int (dequantize, "block_size", 0) == 0 && has_axis (dequantize, dim));
}

static GtLayerState *
integer_state_new (const GtNode *product, const Weights *weights, GError **error)
{
  GtLayerState *state = gt_layer_state_new_for (product, weights->levels, GT_FLOAT32, error);

  if (state != NULL && weights->zero_points != NULL)
    state->zero_points = gt_ref (weights->zero_points);
  return state;
}

/* A constant: the scales of the weights times that of the input. */
static GtEdge *
emit_multipliers (GtEmitter *emitter, const Weights *weights, const GtQuantized *input)
{
  GError *failure = NULL;
  GtTensor *multipliers = gt_cpu_clone (weights->scales, GT_FLOAT32, &failure);

  for (gint64 i = 0; multipliers != NULL && i < multipliers->numel; i++)
    ((float *) gt_tensor_data (multipliers))[i] *= input->scale.scale;
  return gt_emit_constant (emitter, multipliers, &failure);
}

static double
element_at (const GtTensor *vector, gint64 index)
{
  gint64 offset = vector->numel > 1 ? index * vector->strides[vector->rank - 1] : 0;
  double value;

  gt_convert (&value, GT_FLOAT64,
              (const char *) gt_tensor_data (vector) + offset * gt_dtype_size (vector->dtype),
              vector->dtype, 1);
  return value;
}

/* Whether int32 holds @offset plus any sum of @output. A channel whose weights are tiny may have a
 * bias at the end of that range. */
static gboolean
has_room_for (const GtNode *product, const Weights *weights, gint64 output, double offset)
{
  int dim = gt_product_output_dim (product);
  gint64 n_terms = weights->levels->numel / weights->levels->sizes[dim];
  double room = (G_MAXINT32 - fabs (offset)) / G_MAXUINT8;
  if (room >= (double) n_terms * G_MAXUINT8)
    return TRUE;

  g_autoptr (GtTensor) levels = gt_select (weights->levels, dim, output, NULL);
  double zero_point = weights->zero_points != NULL ? element_at (weights->zero_points, output) : 0;
  if (levels == NULL || !gt_replace (&levels, gt_cpu_contiguous (levels, GT_FLOAT32, NULL)))
    return FALSE;
  for (gint64 i = 0; i < n_terms; i++)
    room -= fabs (((const float *) gt_tensor_data (levels))[i] - zero_point);
  return room >= 0;
}

/* The int32 constant that the bias of @product is dequantized from, if it is in the sums' units. */
static GtEdge *
match_offsets (const GtNode *product, const Weights *weights, const GtTensor *multipliers,
               gint64 n_outputs)
{
  const GtNode *node = match_dequantized_constant (gt_node_input (product, 2));
  if (node == NULL)
    return NULL;

  const GtTensor *bias = gt_edge_tensor (node->inputs[0]),
                 *scales = gt_edge_tensor (node->inputs[1]);
  const GtTensor *zero_points = gt_edge_tensor (gt_node_input (node, 2));
  if (!gt_product_suits_bias (product, bias, GT_INT32, n_outputs)
      || !scales_along (node, bias->rank - 1) || !is_per_output (scales, GT_FLOAT32, n_outputs)
      || (zero_points != NULL && !is_per_output (zero_points, GT_INT32, n_outputs)))
    return NULL;
  for (gint64 i = 0; i < n_outputs; i++)
    if (!(fabs (element_at (scales, i) / element_at (multipliers, i) - 1) <= BIAS_SCALE_TOLERANCE)
        || (zero_points != NULL && element_at (zero_points, i) != 0)
        || !has_room_for (product, weights, i, element_at (bias, i)))
      return NULL;
  return node->inputs[0];
}

/* Gives @state the bias of @product, if that is a plain one of floats, and else clears @state. */
static gboolean
take_bias (GtCompiler *compiler, const GtNode *product, GtLayerState **state, GError **error)
{
  GtEdge *edge = gt_node_input (product, 2);
  GtNode *dequantize = match_dequantized_constant (edge);

  if (dequantize != NULL && !gt_pass_fold_dequantized (compiler, dequantize, error))
    return FALSE;
  if (edge == NULL
      || gt_product_suits_bias (product, gt_edge_tensor (edge), (*state)->dtype,
                                (*state)->shape.sizes[0]))
    return gt_layer_state_set_bias (*state, gt_edge_tensor (edge), error);
  g_clear_pointer (state, gt_unref);
  return TRUE;
}

static gboolean
become_static_layer (GtCompiler *compiler, GtNode *node, const GtQuantized *input,
                     const Weights *weights, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };
  GtEdge *multipliers = emit_multipliers (&emitter, weights, input);
  g_autoptr (GtLayerState) state =
      gt_emitter_finish (&emitter, error) ? integer_state_new (node, weights, error) : NULL;
  if (state == NULL)
    return FALSE;

  GtEdge *offsets =
      match_offsets (node, weights, gt_edge_tensor (multipliers), state->shape.sizes[0]);
  if (offsets == NULL && !take_bias (compiler, node, &state, error))
    return FALSE;
  if (state != NULL)
    gt_node_become_layer (node, node, g_steal_pointer (&state),
                          GT_EDGES (input->bytes, NULL, input->zero_point, multipliers, offsets));
  return TRUE;
}

/* Sets @blocks to a parameter of @dequantize with a row for each output and a column for each
 * block, or leaves it NULL if that has other sizes. */
static gboolean
view_by_blocks (const GtNode *dequantize, int index, int output_dim, GtInts sizes,
                GtTensor **blocks, GError **error)
{
  GtTensor *values = gt_edge_tensor (dequantize->inputs[index]);
  gboolean is_blocked = values->numel > 1 && gt_node_get_int (dequantize, "block_size", 0) > 0;

  if (!is_blocked)
    return !is_per_output (values, values->dtype, sizes.values[0])
           || (gt_replace (blocks, gt_reshape (values, GT_INTS (-1, 1), error))
               && gt_replace (blocks, gt_expand (*blocks, sizes, error)));
  return values->rank != 2 || values->sizes[output_dim] != sizes.values[0]
         || values->sizes[1 - output_dim] != sizes.values[1]
         || gt_replace (blocks, gt_transpose (values, 0, output_dim, error));
}

static gboolean
find_blocked_weights (GtCompiler *compiler, GtNode *node, const GtNode *dequantize, GError **error)
{
  GtTensor *levels = gt_edge_tensor (dequantize->inputs[0]),
           *scales = gt_match_floats (dequantize->inputs[1]);
  const GtTensor *zero_points = gt_edge_tensor (gt_node_input (dequantize, 2));
  gint64 block_size = gt_node_get_int (dequantize, "block_size", 0);
  int output_dim = gt_product_output_dim (node);
  gboolean is_blocked =
      block_size > 0 && block_size % 16 == 0 && has_axis (dequantize, 1 - output_dim);

  if (scales == NULL || !gt_product_suits_layer (node, levels) || levels->rank != 2
      || !gt_dtype_is_byte (levels->dtype)
      || (zero_points != NULL && zero_points->dtype != levels->dtype)
      || !(is_blocked || scales_along (dequantize, output_dim)))
    return TRUE;

  g_autoptr (GtLayerState) state = gt_layer_state_new_for (node, levels, scales->dtype, error);
  if (state == NULL)
    return FALSE;

  GtNbitMatrix *matrix = &state->matrix;
  *matrix = (GtNbitMatrix){
    .n_outputs = state->shape.sizes[0],
    .n_channels = state->shape.sizes[1],
    .bits = (int) gt_node_get_int (dequantize, "bits", 8),
    .block_length = is_blocked ? block_size : state->shape.sizes[1],
    .levels = g_steal_pointer (&state->weight),
    /* As in ONNX Runtime. */
    .may_round_input = is_blocked,
  };

  GtInts sizes =
      GT_INTS (matrix->n_outputs, gt_ceil_div (matrix->n_channels, matrix->block_length));
  if (!view_by_blocks (dequantize, 1, output_dim, sizes, &matrix->scales, error)
      || (zero_points != NULL
          && !view_by_blocks (dequantize, 2, output_dim, sizes, &matrix->zero_points, error)))
    return FALSE;
  if (matrix->scales == NULL || (zero_points != NULL && matrix->zero_points == NULL))
    return TRUE;
  if (!take_bias (compiler, node, &state, error))
    return FALSE;
  if (state != NULL)
    gt_node_become_layer (node, node, g_steal_pointer (&state), GT_EDGES (node->inputs[0]));
  return TRUE;
}

/* A constant that broadcasts along the outputs of a convolution with weights of @rank. */
static GtEdge *
emit_per_output (GtEmitter *emitter, GtTensor *values, int rank)
{
  GError *failure = NULL;

  return gt_emit_constant (
      emitter, gt_reshape (values, (GtInts){ (gint64[]){ -1, 1, 1, 1 }, rank - 1 }, &failure),
      &failure);
}

/* Float16 holds the levels less their zero points exactly, and the scales then apply to the sums.
 */
static gboolean
find_scaled_convolution (GtCompiler *compiler, GtNode *node, const Weights *weights, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };
  int rank = weights->levels->rank;
  g_autoptr (GtTensor) levels = gt_cast (weights->levels, GT_FLOAT16, error);
  g_autoptr (GtTensor) zero_points = NULL;

  if (levels == NULL
      || (weights->zero_points != NULL
          && !(gt_replace (&zero_points,
                           gt_reshape (weights->zero_points,
                                       (GtInts){ (gint64[]){ -1, 1, 1, 1, 1 }, rank }, error))
               && gt_rewrite (&levels, &gt_op_sub, zero_points, error))))
    return FALSE;

  g_autoptr (GtLayerState) state = gt_layer_state_new_for (node, levels, GT_FLOAT32, error);
  if (state == NULL || !take_bias (compiler, node, &state, error))
    return FALSE;
  if (state == NULL)
    return TRUE;

  g_autoptr (GtTensor) bias = g_steal_pointer (&state->bias);
  GtNode *layer = gt_emit_like (&emitter, node, node->op, NULL, 0);
  gt_node_become_layer (layer, layer, g_steal_pointer (&state), GT_EDGES (node->inputs[0]));

  GtEdge *y = GT_EMIT (&emitter, "Mul", layer->outputs[0],
                       emit_per_output (&emitter, weights->scales, rank));
  gt_emitter_give (
      &emitter,
      GT_EDGES (bias != NULL ? GT_EMIT (&emitter, "Add", y, emit_per_output (&emitter, bias, rank))
                             : y));
  return gt_emitter_finish (&emitter, error);
}

static gboolean
find_qdq (GtCompiler *compiler, GtNode *node, GError **error)
{
  const GtNode *dequantize = match_dequantized_constant (node->inputs[1]);
  GtQuantized input;
  Weights weights;

  if (dequantize == NULL)
    return TRUE;

  gboolean has_bytes = match_weights (node, dequantize, 0, 1, 2, &weights)
                       && scales_along (dequantize, gt_product_output_dim (node));
  if (has_bytes && gt_match_dequantized (node->inputs[0], &input))
    return become_static_layer (compiler, node, &input, &weights, error);
  if (gt_node_is (node, "Conv"))
    return !has_bytes || find_scaled_convolution (compiler, node, &weights, error);
  return find_blocked_weights (compiler, node, dequantize, error);
}

static gboolean
find_qoperator (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };
  GtEdge *bias = gt_node_input (node, 8);
  GtQuantized input, output;
  Weights weights;

  if (!gt_match_byte_scale (node, 1, &input) || !gt_match_byte_scale (node, 6, &output)
      || !match_weights (node, node, 3, 4, 5, &weights)
      || (bias != NULL
          && !gt_product_suits_bias (node, gt_edge_tensor (bias), GT_INT32,
                                     weights.levels->sizes[0])))
    return TRUE;

  GtLayerState *state = integer_state_new (node, &weights, error);
  if (state == NULL)
    return FALSE;

  node->origin = node->op->name;

  GtNode *layer = gt_emit_like (&emitter, node, node->op, NULL, 0);
  gt_node_become_layer (layer, layer, state,
                        GT_EDGES (input.bytes, NULL, input.zero_point,
                                  emit_multipliers (&emitter, &weights, &input), bias));
  gt_node_become (node, gt_onnx_find_op ("", "QuantizeLinear"),
                  GT_EDGES (layer->outputs[0], node->inputs[6], output.zero_point));
  return gt_emitter_finish (&emitter, error);
}

/* Whether @edge always broadcasts along the outputs of a layer alone. */
static gboolean
has_sizes_per_output (const GtEdge *edge, int weight_rank, gint64 n_outputs)
{
  GtShape shape;

  if (!gt_match_sizes (edge, &shape) || shape.rank > (weight_rank > 2 ? weight_rank : 1))
    return FALSE;

  gint64 count = gt_ints_product (gt_shape_sizes (&shape));
  int dim = shape.rank - weight_rank + 1;
  return count == 1 || (count == n_outputs && dim >= 0 && shape.sizes[dim] == count);
}

static GtNode *
match_integer_product (const GtEdge *edge)
{
  return gt_match (edge, "MatMulInteger") ?: gt_match (edge, "ConvInteger");
}

/* @node is the Cast. Some quantizers add a bias to the sums first. */
static gboolean
find_dynamic (GtCompiler *compiler, GtNode *node, GError **error)
{
  const GtNode *sum = gt_match (node->inputs[0], "Add");
  GtNode *product = match_integer_product (sum != NULL ? sum->inputs[0] : node->inputs[0]);
  GtEdge *offsets = sum != NULL ? sum->inputs[1] : NULL;
  Weights weights;

  if (product == NULL || gt_node_get_int (node, "to", 0) != GT_ONNX_FLOAT32
      || !match_weights (product, product, 1, -1, 3, &weights))
    return TRUE;

  GtEdge *zero_point = gt_node_input (product, 2);
  int rank = weights.levels->rank;
  if ((zero_point != NULL && !has_sizes_per_output (zero_point, rank, 1))
      || (offsets != NULL
          && !has_sizes_per_output (offsets, rank,
                                    weights.levels->sizes[gt_product_output_dim (product)])))
    return TRUE;

  GtEmitter emitter = { compiler->graph, node };
  GtEdge *one = gt_emit_number (&emitter, GT_FLOAT32, 1);
  GtLayerState *state =
      gt_emitter_finish (&emitter, error) ? integer_state_new (product, &weights, error) : NULL;
  if (state != NULL)
    gt_node_become_layer (node, product, state,
                          GT_EDGES (product->inputs[0], NULL, zero_point, one, offsets));
  return state != NULL;
}

/* @node is the Mul after that. */
static void
fuse_multipliers (GtNode *node)
{
  for (int side = 0; side < 2; side++)
    {
      GtNode *layer = node->inputs[side]->n_uses == 1 ? node->inputs[side]->producer : NULL;
      const GtLayerState *state = gt_node_get_layer (layer);
      double multiplier;

      if (gt_node_is_integer_layer (layer) && state->bias == NULL
          && gt_match_number (layer->inputs[GT_LAYER_MULTIPLIERS], 1, &multiplier)
          && multiplier == 1
          && has_sizes_per_output (node->inputs[1 - side], state->shape.rank,
                                   state->shape.sizes[0]))
        return gt_node_take_over_layer (node, layer, GT_LAYER_MULTIPLIERS, node->inputs[1 - side]);
    }
}

/* What does not fit is left for the run to report. */
static void
find_nbit_product (GtNode *node)
{
  GtTensor *inputs[GT_MAX_NBIT_INPUTS] = { NULL };
  g_auto (GtNbitMatrix) matrix = { 0 };

  for (int i = 1; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL
        && !gt_tensor_is_stored_whole (inputs[i] = gt_edge_tensor (node->inputs[i])))
      return;
  if (inputs[GT_NBIT_GROUPS] != NULL || !gt_onnx_read_nbit_matrix (node, inputs, &matrix, NULL)
      || !matrix.is_packed)
    return;

  g_autoptr (GtLayerState) state =
      gt_layer_state_new (GT_INTS (matrix.n_outputs, matrix.n_channels), matrix.scales->dtype);
  if (!gt_layer_state_set_bias (state, inputs[GT_NBIT_BIAS], NULL))
    return;
  state->matrix = matrix;
  matrix = (GtNbitMatrix){ 0 };
  gt_node_become_layer (node, node, g_steal_pointer (&state), GT_EDGES (node->inputs[0]));
}

gboolean
gt_pass_find_quantized_layers (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (gt_node_is_product (node))
    return find_qdq (compiler, node, error);
  if (gt_node_is (node, "QLinearConv") || gt_node_is (node, "QLinearMatMul"))
    return find_qoperator (compiler, node, error);
  if (gt_node_is (node, "Cast"))
    return find_dynamic (compiler, node, error);
  if (gt_node_is (node, "Mul"))
    fuse_multipliers (node);
  else if (gt_node_is_nbit_product (node))
    find_nbit_product (node);
  return TRUE;
}

/* Has a layer that only clamps round its own results. */
gboolean
gt_pass_fuse_requantization (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtByteScale scale;
  if (!gt_match_quantize (node, &scale) || node->inputs[0]->n_uses != 1)
    return TRUE;

  GtNode *layer = node->inputs[0]->producer;
  GtLayerState *state = gt_node_is_integer_layer (layer) ? gt_node_get_layer (layer) : NULL;
  GtTensor *given = state != NULL ? gt_match_floats (layer->inputs[GT_LAYER_MULTIPLIERS]) : NULL;
  if (given == NULL || given->dtype != GT_FLOAT32 || state->dtype != GT_FLOAT32
      || state->bias != NULL || state->n_column_ops > 0 || state->n_stages > 0
      || layer->inputs[GT_LAYER_RESIDUAL] != NULL)
    return TRUE;

  GtTensor *multipliers = gt_cpu_clone (given, GT_FLOAT32, error);
  if (multipliers == NULL)
    return FALSE;
  for (gint64 i = 0; i < multipliers->numel; i++)
    ((float *) gt_tensor_data (multipliers))[i] /= scale.scale;
  state->activation.lowest /= scale.scale;
  state->activation.highest /= scale.scale;
  state->dtype = gt_byte_scale_dtype (scale);
  state->output_zero_point = scale.zero_point - scale.flip;
  gt_node_take_over_layer (
      node, layer, GT_LAYER_MULTIPLIERS,
      gt_emit_constant (&(GtEmitter){ compiler->graph, node }, multipliers, NULL));
  return TRUE;
}
