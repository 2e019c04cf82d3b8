/* What each pass leaves of a graph. tests/peers/onnx/test_fusion.py checks the values. */
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/passes.h"
#include "tests/model/builder.h"

static GtGraph *
import_graph (const char *text)
{
  g_autoptr (GBytes) bytes = pack_model (parse_model (text));
  g_autoptr (GtModel) model = gt_model_new_empty ();

  ok (gt_import_model (model, bytes, NULL, NULL, MUST));
  return g_steal_pointer (&model->graph);
}

/* @passes ends with NULL, and @expected lists the operators that remain. */
static void
assert_leaves (GtPass *const *passes, const char *text, const char *expected)
{
  g_autoptr (GtGraph) graph = import_graph (text);
  g_autoptr (GString) names = g_string_new (NULL);

  do
    ok (gt_graph_run_pass (graph, *passes, &(GtCompiler){ NULL, G_MAXSIZE }, 0, 1, MUST));
  while (*passes++ != NULL);
  for (guint i = 0; i < graph->nodes->len; i++)
    g_string_append_printf (names, i > 0 ? " %s" : "%s",
                            ((GtNode *) graph->nodes->pdata[i])->op->name);
  g_assert_cmpstr (names->str, ==, expected);
}

#define PASSES(...) ((GtPass *const[]){ __VA_ARGS__, NULL })

static void
test_dead_nodes (void)
{
  assert_leaves (PASSES (NULL),
                 "in x; a = Relu x; b = Exp a; c = Neg x; d,e = Split c num_outputs=2; out e;",
                 "Neg Split");
}

static void
test_identities (void)
{
  const char *text = "in x; a = Identity x; b = Neg a; c = Identity b; d = Identity c; out d,a,b;";
  const GtValue *outputs = ok (run_text (text, VALUES (VECTOR (GT_FLOAT32, 1, 2)), MUST));

  assert_leaves (PASSES (gt_pass_drop_identities), text, "Neg");
  assert_values (outputs[0].tensor, DOUBLES (-1, -2));
  assert_values (outputs[1].tensor, DOUBLES (1, 2));
  assert_values (outputs[2].tensor, DOUBLES (-1, -2));
}

static void
test_constants (void)
{
  GtPass *const *fold = PASSES (gt_pass_fold_constants);
  const char *text = "in x; const a float32 [2] 1 2; b = Neg a; c = Mul a b; y = Add x c; out y;";

  assert_leaves (fold, text, "Add");
  assert_values (ok (run_text (text, VALUES (VECTOR (GT_FLOAT32, 10, 20)), MUST))->tensor,
                 DOUBLES (9, 16));
  assert_leaves (fold, "const a float32 [2]; y = RandomUniformLike a; out y;", "RandomUniformLike");
  /* What fails is for the run to report, and what is huge is not computed at load. */
  assert_leaves (fold, "const a float32 [2]; const b float32 [3]; y = Add a b; out y;", "Add");
  assert_leaves (fold, "const s int64 [2] 100000 100000; a = ConstantOfShape s; y = Neg a; out y;",
                 "Neg");
}

static void
test_long_chains (void)
{
  g_autoptr (GtGraph) graph = gt_graph_new ();
  GtEdge *edge = gt_graph_add_constant (
      graph, "x", gt_value_take (GT_TAG_TENSOR, tensor_range (GT_INT64, GT_INTS (2))));

  for (int i = 0; i < 100001; i++)
    {
      GtNode *node =
          gt_graph_add_node (graph, gt_onnx_find_op ("", i % 2 ? "Identity" : "Neg"), "", 13, 1, 1);

      node->inputs[0] = edge;
      gt_node_set_output (node, 0, edge = gt_graph_add_edge (graph, "y"));
    }
  g_ptr_array_add (graph->outputs, edge);
  ok (gt_graph_compile (graph, NULL, NULL, MUST));
  g_assert_cmpuint (graph->nodes->len, ==, 0);
  g_assert_cmpuint (graph->edges->len, ==, 1);
  assert_values (gt_edge_tensor (graph->outputs->pdata[0]), DOUBLES (0, -1));
}

#define NUMBERS                                                                                    \
  "in x; const half float32 [] 0.5; const one float32 [] 1; const two float32 [] 2; const root float32 [] 1.4142135; "
#define ERF_GATE NUMBERS "a = Div x root; e = Erf a; gate = Add e one; "

static void
test_activations (void)
{
  GtPass *const *find = PASSES (gt_pass_find_activations);

  assert_leaves (find, ERF_GATE "b = Mul x gate; y = Mul b half; out y;", "Gelu");
  assert_leaves (find, ERF_GATE "b = Mul half gate; y = Mul x b; out y;", "Gelu");
  assert_leaves (find, ERF_GATE "b = Mul x gate; y = Div b two; out y;", "Gelu");
  assert_leaves (find, ERF_GATE "b = Mul x gate; y = Mul b two; out y;", "Div Erf Add Mul Mul");
  assert_leaves (find, ERF_GATE "b = Mul x gate; y = Mul b half; out y,e;", "Div Erf Add Mul Mul");
  assert_leaves (
      find,
      NUMBERS
      "const three float32 [] 3; const c float32 [] 0.044715; const s float32 [] 0.7978846; h = Mul x half; p = Pow x three; q = Mul p c; r = Add x q; u = Mul r s; t = Tanh u; g = Add t one; y = Mul h g; out y;",
      "Gelu");
  assert_leaves (find, "in x; s = Sigmoid x; y = Mul s x; out y;", "Swish");
  assert_leaves (find, "in x,z; s = Sigmoid z; y = Mul s x; out y;", "Sigmoid Mul");
}

#define NORM(axis)                                                                                 \
  "opset 11; " NUMBERS "const w float32 [4]; m = ReduceMean x axes=[" axis                         \
  "]; c = Sub x m; p = Pow c two; v = ReduceMean p axes=[-1]; e = Add v half; s = Sqrt e; n = Div c s; a = Mul w n; y = Add a w; out y;"

static void
test_layer_norms (void)
{
  assert_leaves (PASSES (gt_pass_find_layer_norms), NORM ("-1"), "LayerNormalization");
  assert_leaves (PASSES (gt_pass_find_layer_norms), NORM ("0"),
                 "ReduceMean Sub Pow ReduceMean Add Sqrt Div Mul Add");
}

static void
test_attention (void)
{
  GtPass *const *find = PASSES (gt_pass_find_attention);

  assert_leaves (
      find,
      NUMBERS
      "in k,v,m; s = MatMul x k; t = Div s two; u = Add m t; p = Softmax u; y = MatMul p v; out y;",
      "FusedAttention");
  assert_leaves (
      find,
      NUMBERS
      "in k,v; const zero float32 [1] 0; a = Mul x half; b = Mul k half; s = MatMul a b; p = Softmax s; n = IsNaN p; w = Where n zero p; y = MatMul w v; out y;",
      "FusedAttention");
  assert_leaves (find, "in q,k,v; s = MatMul q k; p = Softmax s; y = MatMul p v; out y,p;",
                 "MatMul Softmax MatMul");
}

#define CONV                                                                                       \
  "in x; const w float32 [4,2,3,3]; const b float32 [4]; const c float32 [4,1,1]; y = Conv x w b; "

static void
test_layers (void)
{
  GtPass *const *find = PASSES (gt_pass_find_layers);

  assert_leaves (find, CONV "out y;", "FusedConv");
  assert_leaves (find, "in x,w; y = Conv x w; out y;", "Conv");
  assert_leaves (
      find,
      "in x; const w float32 [2,2]; a = MatMul x w; b = Gemm a w transB=1; y = Gemm b w transA=1; out y;",
      "FusedLinear FusedLinear Gemm");
  assert_leaves (
      PASSES (gt_pass_find_quantized_layers),
      "in x; const w int8 [2,3]; const t float32 [3]; q,s,z = DynamicQuantizeLinear x; u = Mul s t; i = MatMulInteger q w z; f = Cast i to=1; y = Mul f u; out y;",
      "DynamicQuantizeLinear Mul FusedLinear");
}

static void
test_affine (void)
{
  GtPass *const *fold = PASSES (gt_pass_find_layers, gt_pass_fuse_into_layers);

  assert_leaves (fold, CONV "z = BatchNormalization y b b b b; out z;", "FusedConv");
  assert_leaves (fold, CONV "z = Mul c y; u = Add z c; out u;", "FusedConv");
  /* A vector broadcasts along the width, so it is a residual and takes no second one. */
  assert_leaves (fold, CONV "z = Add y b; u = Add z b; out u;", "FusedConv Add");
  assert_leaves (fold, CONV "z = Mul y c; out y,z;", "FusedConv Mul");
  assert_leaves (fold, CONV "z = Mul y c; u = Conv x w; out z,u;", "FusedConv FusedConv");
}

static void
test_residuals_and_activations (void)
{
  GtPass *const *fuse = PASSES (gt_pass_find_layers, gt_pass_fuse_into_layers);

  assert_leaves (fuse, CONV "n = Neg x; z = Add n y; u = Relu z; out u;", "Neg FusedConv");
  assert_leaves (fuse, CONV "z = Relu y; u = Add z x; out u;", "FusedConv");
  assert_leaves (fuse, CONV "z = Gelu y; u = Relu z; out u;", "FusedConv");
  assert_leaves (fuse, CONV "z = Add y y; out z;", "FusedConv Add");
  assert_leaves (fuse, CONV "in low; z = Clip y low; out z;", "FusedConv Clip");
}

#define BLOCK                                                                                      \
  "in x; const e float32 [16,4,1,1]; const d float32 [16,1,3,3]; const p float32 [4,16,1,1]; a = Conv x e; b = Conv a d group=16; "

static void
test_blocks (void)
{
  GtPass *const *fuse = PASSES (gt_pass_find_layers, gt_pass_pack_weights, gt_pass_fuse_blocks);

  assert_leaves (fuse, BLOCK "y = Conv b p; out y;", "FusedConv");
  assert_leaves (fuse, BLOCK "y = Conv b p; out y,a;", "FusedConv FusedConv");
  assert_leaves (fuse, BLOCK "y = Conv b p strides=[2,2]; out y;", "FusedConv FusedConv");
}

static void
test_shared_weights_are_packed_once (void)
{
  g_autoptr (GtGraph) graph =
      import_graph ("in x; const w float32 [3,3]; a = MatMul x w; y = MatMul a w; out y;");

  ok (gt_graph_compile (graph, NULL, NULL, MUST));
  const GtLayerState *first = gt_node_get_layer (graph->nodes->pdata[0]);
  g_assert_nonnull (first->packed);
  g_assert_true (first->packed == gt_node_get_layer (graph->nodes->pdata[1])->packed);
  g_assert_null (first->weight);
  g_assert_cmpuint (graph->edges->len, ==, 3);
}

static void
test_wrong_operands (void)
{
  const char *linear = "in x; const w float32 [2,3]; y = MatMul x w; out y;";

  assert_fails (run_text (linear, VALUES (VECTOR (GT_FLOAT32, 1, 2, 3)), &error), SHAPE,
                "[3] and [2, 3]");
  assert_fails (run_text (linear, VALUES (VECTOR (GT_INT32, 1, 2)), &error), DTYPE,
                "must hold float32");
  assert_fails (run_text (CONV "out y;", VALUES (VECTOR (GT_FLOAT32, 1, 2)), &error), SHAPE,
                "channels");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/passes/dead-nodes", test_dead_nodes);
  g_test_add_func ("/passes/identities", test_identities);
  g_test_add_func ("/passes/constants", test_constants);
  g_test_add_func ("/passes/long-chains", test_long_chains);
  g_test_add_func ("/passes/activations", test_activations);
  g_test_add_func ("/passes/layer-norms", test_layer_norms);
  g_test_add_func ("/passes/attention", test_attention);
  g_test_add_func ("/passes/layers", test_layers);
  g_test_add_func ("/passes/affine", test_affine);
  g_test_add_func ("/passes/residuals-and-activations", test_residuals_and_activations);
  g_test_add_func ("/passes/blocks", test_blocks);
  g_test_add_func ("/passes/shared-weights", test_shared_weights_are_packed_once);
  g_test_add_func ("/passes/wrong-operands", test_wrong_operands);
  return g_test_run ();
}
