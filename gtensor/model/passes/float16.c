/* Has a float16 network compute in float32 from layer to layer, as processors must anyway. Its
 * weights, caches, inputs and outputs stay float16.
 *
 * A node that is widened gets float32 inputs, and each result is narrowed again. Widening what was
 * narrowed gives the float32 value back, so most of those conversions die. */
#include "gtensor/model/emit.h"
#include "gtensor/model/fused/attention.h"
#include "gtensor/model/fused/formulas.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/fused/original.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

/* The outputs of these mostly have the dtype of their first input; see gives_float16(). The first
 * kind computes with floats. */
static const char *const arithmetic[] = { "Abs",
                                          "Add",
                                          "Atan",
                                          "AveragePool",
                                          "BatchNormalization",
                                          "Celu",
                                          "Clip",
                                          "Conv",
                                          "ConvTranspose",
                                          "Cos",
                                          "CumSum",
                                          "Div",
                                          "Einsum",
                                          "Elu",
                                          "Erf",
                                          "Exp",
                                          "Gelu",
                                          "Gemm",
                                          "GlobalAveragePool",
                                          "GlobalMaxPool",
                                          "GridSample",
                                          "GroupNormalization",
                                          "HardSigmoid",
                                          "HardSwish",
                                          "InstanceNormalization",
                                          "LayerNormalization",
                                          "LeakyRelu",
                                          "Log",
                                          "LogSoftmax",
                                          "LpNormalization",
                                          "MatMul",
                                          "Max",
                                          "MaxPool",
                                          "Mean",
                                          "Min",
                                          "Mish",
                                          "Mul",
                                          "Neg",
                                          "Pow",
                                          "PRelu",
                                          "Reciprocal",
                                          "ReduceL2",
                                          "ReduceMax",
                                          "ReduceMean",
                                          "ReduceMin",
                                          "ReduceSum",
                                          "Relu",
                                          "Resize",
                                          "RMSNormalization",
                                          "RotaryEmbedding",
                                          "Selu",
                                          "Sigmoid",
                                          "SimplifiedLayerNormalization",
                                          "Sin",
                                          "Softmax",
                                          "Softplus",
                                          "Sqrt",
                                          "Sub",
                                          "Sum",
                                          "Swish",
                                          "Tanh",
                                          NULL };
static const char *const movers[] = { "Concat",  "DepthToSpace",   "Expand",       "Flatten",
                                      "Gather",  "GatherElements", "GatherND",     "Pad",
                                      "Reshape", "Slice",          "SpaceToDepth", "Split",
                                      "Squeeze", "Tile",           "Transpose",    "Unsqueeze",
                                      NULL };

/* Where the operators with a cache have its keys. The values follow. */
static const struct
{
  const char *name;
  int past;
} attentions[] = { { "Attention", 4 }, { "GroupQueryAttention", 3 }, { "MultiHeadAttention", 6 } };

static gboolean
run_widen (GtStep *step, GError **error)
{
  return gt_value_widen_float16 (&step->inputs[0], error)
         && gt_step_give (step, 0, gt_step_take (step, 0));
}

static gboolean
run_narrow (GtStep *step, GError **error)
{
  return gt_step_give_as (step, 0, gt_step_take (step, 0), GT_FLOAT16, error);
}

/* The first lets other dtypes pass, such as those of indices and masks. */
static const GtNodeOp widen_op = { "Widen", .run = run_widen };
static const GtNodeOp narrow_op = { "Narrow", .run = run_narrow };

static gboolean
is_narrowed (const GtEdge *edge)
{
  return edge != NULL && edge->producer != NULL && edge->producer->op == &narrow_op;
}

static gboolean
is_float16 (const GtEdge *edge)
{
  const GtTensor *constant = gt_edge_tensor (edge);

  return edge != NULL && (constant != NULL ? constant->dtype : edge->declared_dtype) == GT_FLOAT16;
}

static GtEdge *
widen (GtEmitter *emitter, GtEdge *edge)
{
  GtTensor *constant = gt_edge_tensor (edge);
  GError *failure = NULL;

  if (edge == NULL || (constant != NULL && constant->dtype != GT_FLOAT16))
    return edge;
  if (is_narrowed (edge))
    return edge->producer->inputs[0];
  if (constant != NULL && gt_tensor_n_bytes (constant) <= constant->storage->n_bytes)
    return gt_emit_constant (emitter, gt_cast (constant, GT_FLOAT32, &failure), &failure);
  return gt_emit_node (emitter, &widen_op, GT_EDGES (edge), 1)->outputs[0];
}

/* Bit i of @kept leaves input i as it is. With @n_widened of 1, later outputs are float16 as ever.
 */
static void
widen_node (GtEmitter *emitter, guint32 kept, int n_widened)
{
  const GtNode *node = emitter->node;
  g_autofree GtEdge **edges = g_new (GtEdge *, MAX (node->n_inputs, node->n_outputs));

  for (int i = 0; i < node->n_inputs; i++)
    edges[i] = i < 32 && kept >> i & 1 ? node->inputs[i] : widen (emitter, node->inputs[i]);

  const GtNode *wide = gt_emit_like (emitter, node, node->op, edges, node->n_inputs);
  for (int i = 0; i < node->n_outputs; i++)
    if ((edges[i] = wide->outputs[i]) != NULL)
      {
        if (i < n_widened)
          edges[i] = gt_emit_node (emitter, &narrow_op, GT_EDGES (edges[i]), 1)->outputs[0];
        edges[i]->declared_dtype = GT_FLOAT16;
      }
  gt_emitter_give (emitter, edges, node->n_outputs);
}

/* A Cast to float16 rounds, as it says, unless converters put it there: on what was float16, or on
 * an input that was left float32. */
static void
pass_cast (GtEmitter *emitter, GtNode *node)
{
  GtEdge *input = node->inputs[0];
  gint64 to = gt_node_get_int (node, "to", 0);

  if (is_narrowed (input) && (to == GT_ONNX_FLOAT16 || to == GT_ONNX_FLOAT32))
    gt_emitter_give (emitter, GT_EDGES (to == GT_ONNX_FLOAT16 ? input : widen (emitter, input)));
  else if (to == GT_ONNX_FLOAT16)
    {
      node->outputs[0]->declared_dtype = GT_FLOAT16;
      if (gt_edge_is_input (input) && input->declared_dtype == GT_FLOAT32)
        gt_node_become (node, &narrow_op, GT_EDGES (input));
    }
}

/* A cache keeps the dtype that it comes in with, or each run would convert all of it. */
static void
pass_mover (GtEmitter *emitter, GtNode *node)
{
  gboolean is_wide = is_narrowed (node->inputs[0]);

  if (gt_node_is (node, "Concat") && !gt_edge_is_input (node->inputs[0]))
    for (int i = 1; i < node->n_inputs; i++)
      is_wide |= is_narrowed (node->inputs[i]);
  if (is_wide)
    return widen_node (emitter, 0, node->n_outputs);
  for (int i = 0; i < node->n_outputs && is_float16 (node->inputs[0]); i++)
    if (node->outputs[i] != NULL)
      node->outputs[i]->declared_dtype = GT_FLOAT16;
}

static void
pass_attention (GtEmitter *emitter, GtNode *node, int past)
{
  const guint32 cache = 3U << past, new_keys_and_values = 3U << 1;

  /* The standard operator's values, and so their cache, may have a dtype of their own. */
  if (node->op->domain == NULL && gt_emitter_wants (emitter, 2) && !is_float16 (node->inputs[2]))
    return;
  if (gt_node_input (node, past) == NULL || is_narrowed (node->inputs[past]))
    widen_node (emitter, 0, node->n_outputs);
  /* The standard operator wants its new keys and values in the dtype of the cache. */
  else if (!gt_emitter_wants (emitter, 3))
    widen_node (emitter, node->op->domain == NULL ? cache | new_keys_and_values : cache, 1);
}

/* For arithmetic. A second operand shows the dtype too, unless it may have one of its own. */
static gboolean
gives_float16 (const GtNode *node)
{
  static const char *const like_scale[] = { "RMSNormalization", "SimplifiedLayerNormalization",
                                            NULL };
  static const char *const mixed[] = { "GridSample", "Pow", NULL };

  if (g_strv_contains (like_scale, node->op->name))
    return is_float16 (node->inputs[1]);
  return is_float16 (node->inputs[0])
         || (node->n_inputs == 2 && is_narrowed (node->inputs[1])
             && !g_strv_contains (mixed, node->op->name));
}

static void
pass_other (GtEmitter *emitter, GtNode *node)
{
  GtEdge *first = gt_node_input (node, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (attentions) && is_float16 (first); i++)
    if (g_str_equal (node->op->name, attentions[i].name))
      return pass_attention (emitter, node, attentions[i].past);

  if ((node->op->flags & GT_NODE_READS_SIZES) && is_narrowed (first))
    gt_node_take_over (node, node, node->op, GT_EDGES (first->producer->inputs[0]));
  else if (gt_node_is (node, "Where")
           && (is_narrowed (node->inputs[1]) || is_narrowed (node->inputs[2])))
    widen_node (emitter, 1, 1);
  else if (node->n_outputs == 1 && g_strv_contains (arithmetic, node->op->name)
           && gives_float16 (node))
    widen_node (emitter, 0, 1);
}

gboolean
gt_pass_widen_float16 (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEmitter emitter = { compiler->graph, node };
  GtLayerState *layer = gt_node_get_layer (node);

  if (!compiler->has_float16_layers || (layer != NULL && layer->dtype != GT_FLOAT16))
    return TRUE;
  if (layer != NULL)
    {
      layer->dtype = GT_FLOAT32;
      widen_node (&emitter, 0, 1);
    }
  else if (node->op == &gt_fused_attention || node->op == &gt_fused_gelu
           || node->op == &gt_fused_layer_norm)
    {
      guint32 kept = 0;

      if (!is_float16 (node->inputs[0]))
        return TRUE;
      /* Attention reads keys and values of any dtype. */
      for (int i = 1; i <= 2 && node->op == &gt_fused_attention; i++)
        kept |= !is_narrowed (node->inputs[i]) << i;
      if (!gt_original_widen (node, error))
        return FALSE;
      gt_node_add_int (node, "is_widened", TRUE);
      widen_node (&emitter, kept, 1);
    }
  else if (gt_node_is (node, "Cast"))
    pass_cast (&emitter, node);
  else if (gt_node_is_any (node, movers))
    pass_mover (&emitter, node);
  else
    pass_other (&emitter, node);
  return gt_emitter_finish (&emitter, error);
}
