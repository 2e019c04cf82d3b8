/* The operators on 8-bit tensors that ONNX Runtime's quantizer writes. Each tensor is followed by
 * its scale and its zero point. */
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/model/onnx/standard/window.h"

static GtEdge *
emit_reals (GtEmitter *emitter, int index)
{
  return OP ("DequantizeLinear", IN (index), IN (index + 1), IN (index + 2));
}

/* Quantizes @reals by inputs @scale and @scale + 1. Without a zero point they get the dtype of
 * @like. */
static GtEdge *
emit_bytes (GtEmitter *emitter, GtEdge *reals, int scale, GtEdge *like)
{
  GtEdge *zero_point =
      IN (scale + 1) ?: OP ("CastLike", gt_emit_number (emitter, GT_UINT8, 0), like);

  return OP ("QuantizeLinear", reals, IN (scale), zero_point);
}

/* The standard operator that the row's data names, with the node's attributes. */
static GtNode *
emit_standard (GtEmitter *emitter, GtEdge *const *inputs, int n_inputs)
{
  return gt_emit_like (emitter, emitter->node, gt_onnx_find_op ("", emitter->node->op->data),
                       inputs, n_inputs);
}

static void
expand_alias (GtEmitter *emitter)
{
  GIVE (emit_standard (emitter, emitter->node->inputs, emitter->node->n_inputs)->outputs[0]);
}

static gboolean
prepare_alias (GtNode *node, GError **error)
{
  return gt_onnx_find_op ("", node->op->data)->prepare (node, error);
}

static void
expand_unary (GtEmitter *emitter)
{
  GtNode *node = emit_standard (emitter, GT_EDGES (emit_reals (emitter, 0)));

  /* Softmax changed at opset 13, and its default axis here is the last in both. */
  node->opset = (int) CLAMP (gt_node_get_int (node, "opset", node->opset), 1, node->opset);
  if (g_str_equal (node->op->name, "Softmax")
      && gt_node_find_attribute (node, "axis", GT_ATTRIBUTE_INT) == NULL)
    gt_node_add_int (node, "axis", -1);
  GIVE (emit_bytes (emitter, node->outputs[0], 3, IN (0)));
}

static void
expand_binary (GtEmitter *emitter)
{
  GtEdge *a = emit_reals (emitter, 0);

  GIVE (emit_bytes (emitter,
                    emit_standard (emitter, GT_EDGES (a, emit_reals (emitter, 3)))->outputs[0], 6,
                    IN (0)));
}

static void
expand_where (GtEmitter *emitter)
{
  GtEdge *x = emit_reals (emitter, 1);

  GIVE (emit_bytes (emitter, OP ("Where", IN (0), x, emit_reals (emitter, 4)), 7, IN (1)));
}

static void
expand_concat (GtEmitter *emitter)
{
  int count = (emitter->node->n_inputs - 2) / 3;
  g_autofree GtEdge **pieces = g_new (GtEdge *, count);

  for (int i = 0; i < count; i++)
    pieces[i] = emit_reals (emitter, 2 + 3 * i);
  GIVE (emit_bytes (emitter, emit_standard (emitter, pieces, count)->outputs[0], 0, IN (2)));
}

static gboolean
prepare_concat (GtNode *node, GError **error)
{
  return node->n_inputs % 3 == 2
         || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("input %d is missing"), node->n_inputs);
}

static gboolean
run_move_channels (GtStep *step, GError **error)
{
  gint64 to = gt_node_get_int (step->node, "to", 1);

  return gt_step_give (step, 0,
                       gt_movedim (gt_step_tensor (step, 0), GT_INTS (-to), GT_INTS (to), error));
}

/* @to is 1 or −1, and they come from the other. */
static GtEdge *
emit_channels_moved (GtEmitter *emitter, GtEdge *x, gint64 to)
{
  static const GtNodeOp move = { "MoveChannels", .run = run_move_channels };

  if (gt_node_get_int (emitter->node, "channels_last", 0) == 0)
    return x;
  return gt_with_int (gt_emit_node (emitter, &move, GT_EDGES (x), 1)->outputs[0], "to", to);
}

static void
expand_pool (GtEmitter *emitter)
{
  GtEdge *x = OP ("DequantizeLinear", emit_channels_moved (emitter, IN (0), 1), IN (1), IN (2));
  GtEdge *y = emit_bytes (emitter, emit_standard (emitter, GT_EDGES (x))->outputs[0], 3, IN (0));

  GIVE (emit_channels_moved (emitter, y, -1));
}

/* The bias is in the units of the sums, so alpha scales it too. */
static void
expand_gemm (GtEmitter *emitter)
{
  GtEdge *a = emit_reals (emitter, 0), *bias = NULL;
  GtEdge *b = gt_with_int (emit_reals (emitter, 3), "axis",
                           gt_node_get_int (emitter->node, "transB", 0) == 0);

  if (IN (6) != NULL)
    bias = gt_with_int (OP ("DequantizeLinear", IN (6), OP ("Mul", IN (1), IN (4))), "axis", -1);

  GtEdge *y = gt_with_float (emit_standard (emitter, GT_EDGES (a, b, bias))->outputs[0], "beta",
                             gt_node_get_float (emitter->node, "alpha", 1));
  GIVE (IN (7) != NULL ? emit_bytes (emitter, y, 7, IN (0)) : y);
}

static void
expand_integer_matmul (GtEmitter *emitter)
{
  GtEdge *y =
      gt_emit_integer_product (emitter, (GtEdge *[]){ IN (0), IN (1) },
                               (GtEdge *[]){ IN (2), IN (3) }, (GtEdge *[]){ IN (4), IN (5) });

  GIVE (gt_emit_sum (emitter, y, IN (6)));
}

static void
expand_dynamic_matmul (GtEmitter *emitter)
{
  GtEdge **a =
      gt_emit_node (emitter, gt_onnx_find_op ("", "DynamicQuantizeLinear"), GT_EDGES (IN (0)), 3)
          ->outputs;
  GtEdge *y = gt_emit_integer_product (emitter, (GtEdge *[]){ a[0], IN (1) },
                                       (GtEdge *[]){ a[1], IN (2) }, (GtEdge *[]){ a[2], IN (3) });

  GIVE (gt_emit_sum (emitter, y, IN (4)));
}

#define UNARY .n_inputs = 2, .n_optional_inputs = 3, .also_required = 1 << 3
#define BINARY .n_inputs = 2, .n_optional_inputs = 6, .also_required = 1 << 3 | 1 << 4 | 1 << 6
#define ALIAS                                                                                      \
  .n_inputs = 2, .n_optional_inputs = 1, .flags = GT_NODE_TAKES_4_BITS, .expand = expand_alias,    \
  .prepare = prepare_alias, GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT))

const GtNodeOp gt_microsoft_qlinear[] = {
  { "QuantizeLinear", MICROSOFT, ALIAS, .data = "QuantizeLinear" },
  { "DequantizeLinear", MICROSOFT, ALIAS, .data = "DequantizeLinear" },
  { "QLinearSigmoid", MICROSOFT, UNARY, .expand = expand_unary, .data = "Sigmoid" },
  { "QLinearLeakyRelu", MICROSOFT, UNARY, .expand = expand_unary, .data = "LeakyRelu",
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "QLinearSoftmax", MICROSOFT, UNARY, .expand = expand_unary, .data = "Softmax",
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_REQUIRED ("opset", INT)) },
  { "QLinearAdd", MICROSOFT, BINARY, .expand = expand_binary, .data = "Add" },
  { "QLinearMul", MICROSOFT, BINARY, .expand = expand_binary, .data = "Mul" },
  { "QLinearWhere", MICROSOFT, .n_inputs = 9, .expand = expand_where },
  { "QLinearConcat", MICROSOFT, .n_inputs = 5, .n_optional_inputs = GT_ANY_NUMBER,
    .expand = expand_concat, .data = "Concat", .prepare = prepare_concat,
    GT_ATTRIBUTES (GT_REQUIRED ("axis", INT)) },
  { "QLinearAveragePool", MICROSOFT, UNARY, .expand = expand_pool, .data = "AveragePool",
    .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (GT_ONNX_WINDOW_ATTRIBUTES, GT_REQUIRED ("kernel_shape", INTS),
                   GT_OPTIONAL ("ceil_mode", INT), GT_OPTIONAL ("channels_last", INT),
                   GT_OPTIONAL ("count_include_pad", INT)) },
  { "QLinearGlobalAveragePool", MICROSOFT, UNARY, .expand = expand_pool,
    .data = "GlobalAveragePool", GT_ATTRIBUTES (GT_OPTIONAL ("channels_last", INT)) },
  { "QGemm", MICROSOFT, .n_inputs = 6, .n_optional_inputs = 3, .expand = expand_gemm,
    .data = "Gemm",
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("transA", INT),
                   GT_OPTIONAL ("transB", INT)) },
  { "MatMulIntegerToFloat", MICROSOFT, .n_inputs = 4, .n_optional_inputs = 3,
    .expand = expand_integer_matmul },
  { "DynamicQuantizeMatMul", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 2,
    .expand = expand_dynamic_matmul },
  { NULL },
};
