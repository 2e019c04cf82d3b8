/* Has the nodes between a DequantizeLinear and a QuantizeLinear work on the bytes themselves. */
#include "gtensor/model/fused/bytes.h"

#include "gtensor/cpu/integer/bytes.h"
#include "gtensor/model/emit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/model/run.h"

/* They only pick among the elements of their first input, in a way that rounding does not change.
 */
static const char *const movers[] = {
  "DepthToSpace", "Expand",  "Flatten", "Gather",    "MaxPool",   "Reshape", "Slice",
  "SpaceToDepth", "Squeeze", "Tile",    "Transpose", "Unsqueeze", NULL
};

/* Functions of one element, if their other inputs are numbers. */
static const char *const functions[] = {
  "Abs",  "Add",         "Celu",      "Clip",      "Div",   "Elu",  "Erf", "Exp",
  "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Mish",  "Mul",  "Neg", "Relu",
  "Selu", "Sigmoid",     "Softplus",  "Sub",       "Swish", "Tanh", NULL
};

static gboolean
are_equal (GtByteScale a, GtByteScale b)
{
  return a.scale == b.scale && a.zero_point == b.zero_point && a.flip == b.flip;
}

static gboolean
is_function (const GtNode *node)
{
  double number;

  for (int i = 1; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL
        && !(gt_match_number (node->inputs[i], 0, &number)
             && gt_edge_tensor (node->inputs[i])->dtype == GT_FLOAT32))
      return FALSE;
  return gt_node_is_any (node, functions);
}

/* What @function, which may be NULL, makes of each byte. */
static GtTensor *
tabulate (const GtNode *function, GtByteScale from, GtByteScale to, GError **error)
{
  g_autoptr (GtTensor) table =
      gt_tensor_new (gt_byte_scale_dtype (from), GT_INTS (G_MAXUINT8 + 1), error);
  g_auto (GtValues) values = { 0 };

  for (int i = 0; table != NULL && i <= G_MAXUINT8; i++)
    ((guint8 *) gt_tensor_data (table))[i] = i;
  if (table == NULL || !gt_replace (&table, gt_bytes_dequantize (table, from, error)))
    return NULL;
  if (function == NULL)
    return gt_bytes_quantize (table, to, error);

  if (!gt_values_init (&values, function->n_inputs + 1, error))
    return NULL;
  values.items[0] = gt_value_take (GT_TAG_TENSOR, g_steal_pointer (&table));
  for (int i = 1; i < function->n_inputs; i++)
    if (function->inputs[i] != NULL)
      values.items[i] = gt_value_copy (&function->inputs[i]->constant);

  GtStep step = { function, values.items, values.items + function->n_inputs };
  return gt_step_run (&step, error) ? gt_bytes_quantize (step.outputs[0].tensor, to, error) : NULL;
}

static GtEdge *
emit_table (GtEmitter *emitter, const GtNode *function, const GtQuantized *input, GtByteScale to)
{
  GError *failure = NULL;

  if (function == NULL && are_equal (input->scale, to))
    return input->bytes;

  GtEdge *table =
      gt_emit_constant (emitter, tabulate (function, input->scale, to, &failure), &failure);
  GtNode *node = gt_emit_node (emitter, &gt_fused_byte_table, GT_EDGES (input->bytes, table), 1);
  node->state = gt_byte_scales_new (&input->scale, 1);
  return node->outputs[0];
}

/* These give the quantized result of @node, or NULL if they do not suit it. */

static GtEdge *
emit_moved (GtEmitter *emitter, const GtNode *node, int n_moved, GtByteScale to)
{
  g_autofree GtEdge **inputs = g_memdup2 (node->inputs, node->n_inputs * sizeof (GtEdge *));
  GtQuantized input;

  for (int i = 0; i < n_moved; i++)
    if (!gt_match_dequantized (node->inputs[i], &input))
      return NULL;
  for (int i = 0; i < n_moved && gt_match_dequantized (node->inputs[i], &input); i++)
    inputs[i] = emit_table (emitter, NULL, &input, to);
  return gt_emit_like (emitter, node, node->op, inputs, node->n_inputs)->outputs[0];
}

static GtEdge *
emit_scaled (GtEmitter *emitter, const GtNode *node, const GtNodeOp *op, GtByteScale to)
{
  GtByteScale scales[3];
  GtEdge *inputs[2];

  for (int i = 0; i < node->n_inputs; i++)
    {
      GtQuantized input;

      if (!gt_match_dequantized (node->inputs[i], &input))
        return NULL;
      inputs[i] = input.bytes;
      scales[i] = input.scale;
    }
  scales[node->n_inputs] = to;

  GtNode *fused = gt_emit_like (emitter, node, op, inputs, node->n_inputs);
  fused->state = gt_byte_scales_new (scales, node->n_inputs + 1);
  return fused->outputs[0];
}

/* Rounding commutes with a Relu, since it keeps the order and 0. */
static GtEdge *
emit_rectified_sum (GtEmitter *emitter, const GtNode *relu, GtByteScale to)
{
  const GtNode *add = gt_match (relu->inputs[0], "Add");
  GtEdge *sum = add != NULL ? emit_scaled (emitter, add, &gt_fused_byte_add, to) : NULL;

  return sum != NULL ? emit_table (emitter, relu, &(GtQuantized){ sum, NULL, to }, to) : NULL;
}

static GtEdge *
emit_bytes (GtEmitter *emitter, const GtEdge *reals, GtByteScale to)
{
  const GtNode *node = reals->producer;
  GtQuantized input;

  /* Saturating does the work of a Relu. */
  if (gt_match (reals, "Relu") != NULL && to.zero_point == 0)
    node = (reals = node->inputs[0])->producer;
  if (gt_match_dequantized (reals, &input))
    return emit_table (emitter, NULL, &input, to);
  if (node == NULL || node->n_outputs != 1 || reals->n_uses != 1)
    return NULL;
  if (is_function (node) && gt_match_dequantized (node->inputs[0], &input))
    return emit_table (emitter, node, &input, to);
  if (gt_node_is (node, "Relu"))
    return emit_rectified_sum (emitter, node, to);
  if (gt_node_is (node, "Add") || gt_node_is (node, "Mul"))
    return emit_scaled (emitter, node,
                        gt_node_is (node, "Add") ? &gt_fused_byte_add : &gt_fused_byte_mul, to);
  if (gt_node_is (node, "AveragePool") || gt_node_is (node, "GlobalAveragePool"))
    return emit_scaled (emitter, node, &gt_fused_byte_mean, to);
  if (gt_node_is (node, "Concat"))
    return emit_moved (emitter, node, node->n_inputs, to);
  if (gt_node_is (node, "Resize")
      && g_str_equal (gt_node_get_string (node, "mode", "nearest"), "nearest")
      && !g_str_equal (gt_node_get_string (node, "coordinate_transformation_mode", ""),
                       "tf_crop_and_resize"))
    return emit_moved (emitter, node, 1, to);
  return gt_node_is_any (node, movers) ? emit_moved (emitter, node, 1, to) : NULL;
}

/* A table of embeddings stays quantized, and only the rows that a run picks are converted. */
static GtEdge *
emit_gather_first (GtEmitter *emitter, const GtNode *gather)
{
  const GtNode *dequantize = gather->inputs[0]->producer;
  GtQuantized table;

  if (!gt_match_dequantized (gather->inputs[0], &table) || !gt_edge_is_constant (table.bytes))
    return NULL;

  GtNode *rows =
      gt_emit_like (emitter, gather, gather->op, GT_EDGES (table.bytes, gather->inputs[1]));
  return gt_emit_like (emitter, dequantize, dequantize->op,
                       GT_EDGES (rows->outputs[0], dequantize->inputs[1], table.zero_point))
      ->outputs[0];
}

gboolean
gt_pass_keep_bytes (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };
  GtEdge *result = NULL;
  GtByteScale scale;

  if (gt_match_quantize (node, &scale))
    result = emit_bytes (&emitter, node->inputs[0], scale);
  else if (gt_node_is (node, "Gather"))
    result = emit_gather_first (&emitter, node);
  if (result != NULL)
    gt_emitter_give (&emitter, GT_EDGES (result));
  return gt_emitter_finish (&emitter, error);
}
