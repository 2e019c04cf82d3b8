/* The fusions of activations, norms and products that ONNX Runtime's optimisers write. */
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/model/onnx/standard/convolution.h"

/* The data is Gelu's approximation. */
static void
expand_gelu (GtEmitter *emitter)
{
  GIVE (gt_with_string (OP ("Gelu", gt_emit_sum (emitter, IN (0), IN (1))), "approximate",
                        emitter->node->op->data));
}

static void
expand_quick_gelu (GtEmitter *emitter)
{
  GIVE (gt_with_float (OP ("Swish", IN (0)), "alpha",
                       gt_node_get_float (emitter->node, "alpha", 1.702F)));
}

/* The outputs are the norm, its mean and inverse deviation, and the sum that it is taken of. */
static void
emit_skip_norm (GtEmitter *emitter, const char *op, GtEdge *shift, GtEdge *bias)
{
  GtEdge *sum = OP ("Add", gt_emit_sum (emitter, IN (0), bias), IN (1));
  int n_outputs = gt_emitter_wants (emitter, 1) || gt_emitter_wants (emitter, 2) ? 3 : 1;
  GtNode *norm =
      gt_emit_node (emitter, gt_onnx_find_op ("", op), GT_EDGES (sum, IN (2), shift), n_outputs);

  gt_node_add_float (norm, "epsilon", gt_node_get_float (emitter->node, "epsilon", 1e-12F));
  GIVE (norm->outputs[0], n_outputs > 1 ? norm->outputs[1] : NULL,
        n_outputs > 1 ? norm->outputs[2] : NULL, sum);
}

static void
expand_skip_norm (GtEmitter *emitter)
{
  emit_skip_norm (emitter, "LayerNormalization", IN (3), IN (4));
}

static void
expand_skip_rms_norm (GtEmitter *emitter)
{
  emit_skip_norm (emitter, "RMSNormalization", NULL, IN (3));
}

/* The mean is then 0, and only training reads the deviation. */
static gboolean
prepare_skip_rms_norm (GtNode *node, GError **error)
{
  return gt_node_refuse_outputs (node, 1 << 1 | 1 << 2, error);
}

/* With "batch", the first dimension moves to before the last. With "matrix", the last two then
 * swap.
 */
static gboolean
run_turn (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) x = gt_step_take (step, 0);

  if (x->rank > 2 && gt_node_get_int (step->node, "batch", 0)
      && !gt_replace (&x, gt_movedim (x, GT_INTS (0), GT_INTS (-2), error)))
    return FALSE;
  if (x->rank > 1 && gt_node_get_int (step->node, "matrix", 0))
    return gt_step_give (step, 0, gt_transpose (x, -2, -1, error));
  return gt_step_give (step, 0, g_steal_pointer (&x));
}

static GtEdge *
emit_turned (GtEmitter *emitter, int index, const char *matrix, const char *batch)
{
  static const GtNodeOp turn = { "TransposeMatrices", .run = run_turn };
  gint64 turns_matrix = gt_node_get_int (emitter->node, matrix, 0);
  gint64 turns_batch = gt_node_get_int (emitter->node, batch, 0);

  if (turns_matrix == 0 && turns_batch == 0)
    return IN (index);

  GtEdge *turned = gt_emit_node (emitter, &turn, GT_EDGES (IN (index)), 1)->outputs[0];
  return gt_with_int (gt_with_int (turned, "matrix", turns_matrix), "batch", turns_batch);
}

static void
expand_matmul (GtEmitter *emitter)
{
  GtEdge *a = emit_turned (emitter, 0, "transA", "transBatchA");
  GtEdge *y = OP ("MatMul", a, emit_turned (emitter, 1, "transB", "transBatchB"));
  float alpha = gt_node_get_float (emitter->node, "alpha", 1);

  GIVE (alpha == 1 ? y : gt_with_float (OP ("Scale", y), "scale", alpha));
}

/* Each has its first two parameters as "alpha" and "beta", but for Clip. */
static const char *const activations[] = { "Relu",        "Tanh",      "Sigmoid", "LeakyRelu",
                                           "HardSigmoid", "Clip",      "Elu",     "Softplus",
                                           "Softsign",    "HardSwish", NULL };

static gboolean
prepare_activation (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "activation", activations, error) >= 0
         && gt_onnx_prepare_window (node, error);
}

static GtEdge *
emit_activation (GtEmitter *emitter, GtEdge *x, const float *parameters, gsize n_parameters)
{
  const char *name = gt_node_get_string (emitter->node, "activation", NULL);
  if (name == NULL)
    return x;

  GtEdge *y = OP (name, x);
  gboolean is_clip = g_str_equal (name, "Clip");
  /* Its bounds were attributes then. */
  if (is_clip)
    y->producer->opset = 10;
  if (n_parameters > 0)
    gt_with_float (y, is_clip ? "min" : "alpha", parameters[0]);
  return n_parameters > 1 ? gt_with_float (y, is_clip ? "max" : "beta", parameters[1]) : y;
}

static GtEdge *
emit_product (GtEmitter *emitter, const char *op)
{
  return gt_emit_like (emitter, emitter->node, gt_onnx_find_op ("", op),
                       GT_EDGES (IN (0), IN (1), IN (2)))
      ->outputs[0];
}

static void
expand_conv (GtEmitter *emitter)
{
  const GtAttribute *list =
      gt_node_find_attribute (emitter->node, "activation_params", GT_ATTRIBUTE_FLOATS);

  GIVE (emit_activation (emitter, gt_emit_sum (emitter, emit_product (emitter, "Conv"), IN (3)),
                         list != NULL ? list->floats : NULL, list != NULL ? list->length : 0));
}

static void
expand_gemm (GtEmitter *emitter)
{
  const GtAttribute *alpha =
      gt_node_find_attribute (emitter->node, "activation_alpha", GT_ATTRIBUTE_FLOAT);
  const GtAttribute *beta =
      gt_node_find_attribute (emitter->node, "activation_beta", GT_ATTRIBUTE_FLOAT);
  GtEdge *y = emit_activation (emitter, emit_product (emitter, "Gemm"),
                               alpha != NULL ? &alpha->real : NULL, alpha != NULL);

  GIVE (beta != NULL && !g_str_equal (y->producer->op->name, "Gemm")
            ? gt_with_float (y, "beta", beta->real)
            : y);
}

const GtNodeOp gt_microsoft_fused[] = {
  { "Gelu", MICROSOFT, .n_inputs = 1, .expand = expand_gelu, .data = "none" },
  { "BiasGelu", MICROSOFT, .n_inputs = 2, .expand = expand_gelu, .data = "none" },
  { "FastGelu", MICROSOFT, .n_inputs = 1, .n_optional_inputs = 1, .expand = expand_gelu,
    .data = "tanh" },
  { "QuickGelu", MICROSOFT, .n_inputs = 1, .expand = expand_quick_gelu,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT)) },
  { "SkipLayerNormalization", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 2,
    .n_extra_outputs = 3, .expand = expand_skip_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("epsilon", FLOAT)) },
  { "SkipSimplifiedLayerNormalization", MICROSOFT, .n_inputs = 3, .n_optional_inputs = 1,
    .n_extra_outputs = 3, .expand = expand_skip_rms_norm, .prepare = prepare_skip_rms_norm,
    GT_ATTRIBUTES (GT_OPTIONAL ("epsilon", FLOAT)) },
  { "FusedMatMul", MICROSOFT, .n_inputs = 2, .expand = expand_matmul,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("transA", INT),
                   GT_OPTIONAL ("transB", INT), GT_OPTIONAL ("transBatchA", INT),
                   GT_OPTIONAL ("transBatchB", INT)) },
  { "FusedConv", MICROSOFT, .n_inputs = 2, .n_optional_inputs = 2, .expand = expand_conv,
    .prepare = prepare_activation,
    GT_ATTRIBUTES (GT_ONNX_CONV_ATTRIBUTES, GT_OPTIONAL ("activation", STRING),
                   GT_OPTIONAL ("activation_params", FLOATS)) },
  { "FusedGemm", MICROSOFT, .n_inputs = 2, .n_optional_inputs = 1, .expand = expand_gemm,
    .prepare = prepare_activation,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT),
                   GT_OPTIONAL ("transA", INT), GT_OPTIONAL ("transB", INT),
                   GT_OPTIONAL ("activation", STRING), GT_OPTIONAL ("activation_alpha", FLOAT),
                   GT_OPTIONAL ("activation_beta", FLOAT)) },
  { NULL },
};
