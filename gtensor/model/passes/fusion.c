/* Moves the elementwise nodes that follow a layer into it. Each is applied to the sums in the
 * file's order: scaled weights would overflow on other inputs. Scales, shifts, a residual and a
 * clamp that come in that order are applied in registers, and the rest are stages. */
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
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_hardswish);
GT_ISA_DECLARE (GtKernel, gt_kernel_gated_swish);

#define MAX_REARRANGEMENTS 4

/* The layer whose result has @n_uses, if that is floats and has room for two stages. */
static GtLayerState *
match_shared_layer (const GtEdge *edge, guint n_uses)
{
  GtLayerState *state =
      edge != NULL && edge->n_uses == n_uses ? gt_node_get_layer (edge->producer) : NULL;

  return state != NULL && !gt_dtype_is_byte (state->dtype) && !state->adds_residual_last
                 && state->n_stages + 2 <= GT_MAX_STAGES
             ? state
             : NULL;
}

static GtLayerState *
match_layer (const GtEdge *edge)
{
  return match_shared_layer (edge, 1);
}

static gboolean
has_residual (const GtEdge *edge)
{
  return gt_node_input (edge->producer, GT_LAYER_RESIDUAL) != NULL;
}

static gboolean
has_activation (const GtLayerState *state)
{
  return state->has_clamp || state->n_stages > 0;
}

/* Has the layer that makes input @side of @node take its place. */
static void
absorb (GtNode *node, int side)
{
  GtNode *layer = node->inputs[side]->producer;

  gt_node_take_over_layer (node, layer, GT_LAYER_INPUT, layer->inputs[GT_LAYER_INPUT]);
}

static void
add_stage (GtLayerState *state, GtStage stage)
{
  state->stages[state->n_stages++] = stage;
  state->activation.stages = state->stages;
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

/* Appends an operation with an operand for each output. @operands has one, or one for each. */
static gboolean
add_per_output (GtLayerState *state, GtStageKind kind, GtTensor *operands, GError **error)
{
  g_autoptr (GtTensor) vector = gt_layer_state_spread (state, operands, error);
  float *values = vector != NULL
                      ? gt_alloc ((vector->numel + GT_MAX_PANEL_WIDTH) * sizeof *values, error)
                      : NULL;
  if (values == NULL)
    return FALSE;
  memcpy (values, gt_tensor_data (vector), gt_tensor_n_bytes (vector));
  memset (values + vector->numel, 0, GT_MAX_PANEL_WIDTH * sizeof *values);
  if (kind > GT_STAGE_MULTIPLY || has_activation (state)
      || state->n_column_ops == GT_MAX_COLUMN_OPS)
    add_stage (state, (GtStage){ kind, .operands = values });
  else
    state->column_ops[state->n_column_ops++] = (GtColumnOp){ values, kind == GT_STAGE_MULTIPLY };
  return TRUE;
}

/* For a node of the layer's result at @side, and of a constant. */
static gboolean
fold_arithmetic (GtNode *node, int side, GtStageKind kind, GError **error)
{
  GtLayerState *state = match_layer (node->inputs[side]);
  GtTensor *constant = gt_edge_tensor (node->inputs[1 - side]);

  /* A residual may broadcast the result to other sizes. */
  if (state == NULL || !is_per_output (constant, state)
      || (has_residual (node->inputs[side]) && constant->numel > 1))
    return TRUE;

  g_autoptr (GtTensor) vector = gt_cpu_clone (constant, GT_FLOAT32, error);
  if (vector == NULL
      || (gt_node_is (node, "Sub") && !gt_rewrite (&vector, &gt_op_neg, NULL, error)))
    return FALSE;
  if (constant->numel == 1
      && (kind > GT_STAGE_MULTIPLY || has_activation (state) || has_residual (node->inputs[side])))
    add_stage (state, (GtStage){ kind, *(float *) gt_tensor_data (vector) });
  else if (!add_per_output (state, kind, vector, error))
    return FALSE;
  absorb (node, side);
  return TRUE;
}

static gboolean
is_fixed_batch_norm (const GtNode *node, gint64 channels)
{
  for (int i = 1; i < node->n_inputs; i++)
    {
      const GtTensor *statistic = gt_match_floats (node->inputs[i]);

      if (statistic == NULL || !gt_ints_equal (gt_tensor_sizes (statistic), GT_INTS (channels)))
        return FALSE;
    }
  return node->n_outputs == 1 && gt_node_get_int (node, "training_mode", 0) == 0;
}

static gboolean
is_finite (const GtTensor *vector)
{
  for (gint64 i = 0; i < vector->numel; i++)
    if (!isfinite (((const float *) gt_tensor_data (vector))[i]))
      return FALSE;
  return TRUE;
}

/* With no layer to join, a batch norm becomes a depthwise one, which others can join. */
static gboolean
become_depthwise (GtNode *node, GtTensor *factors, GtTensor *terms, GError **error)
{
  GtTensor *weight = gt_reshape (factors, GT_INTS (-1, 1, 1, 1), error);
  if (weight == NULL)
    return FALSE;

  GtLayerState *state = gt_layer_state_new (gt_tensor_sizes (weight), GT_FLOAT32);
  state->weight = weight;
  state->bias = gt_ref (terms);
  state->groups = weight->numel;
  gt_node_become (node, &gt_fused_convolution, GT_EDGES (node->inputs[0]));
  node->state = &state->object;
  return TRUE;
}

static gboolean
fold_batch_norm (GtNode *node, GError **error)
{
  GtLayerState *state = match_layer (node->inputs[0]);
  const GtTensor *scales = gt_match_floats (node->inputs[1]);
  /* Its channels are dimension 1, which is not the last one of just any linear layer. */
  gboolean joins = state != NULL && !has_residual (node->inputs[0])
                   && (state->shape.rank > 2 || state->needs_matrix);

  if (scales == NULL || !(joins || gt_match_images (node->inputs[0]))
      || !is_fixed_batch_norm (node, joins ? state->shape.sizes[0] : scales->numel))
    return TRUE;

  g_autoptr (GtTensor) factors = gt_cpu_clone (gt_edge_tensor (node->inputs[4]), GT_FLOAT32, error);
  g_autoptr (GtTensor) terms =
      factors != NULL ? gt_cpu_clone (gt_edge_tensor (node->inputs[3]), GT_FLOAT32, error) : NULL;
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
  if (!joins)
    return become_depthwise (node, factors, terms, error);
  if (!add_per_output (state, GT_STAGE_MULTIPLY, factors, error)
      || !add_per_output (state, GT_STAGE_ADD, terms, error))
    return FALSE;
  absorb (node, 0);
  return TRUE;
}

/* A layer that can add it in registers is preferred. */
static void
fuse_residual (GtNode *node)
{
  for (int is_last = FALSE; is_last <= TRUE; is_last++)
    for (int side = 0; side < 2; side++)
      {
        GtLayerState *state = match_layer (node->inputs[side]);

        if (state != NULL && node->inputs[side]->producer->op != &gt_fused_upsampling
            && !has_residual (node->inputs[side]) && has_activation (state) == is_last
            && node->inputs[1 - side] != NULL)
          {
            state->adds_residual_last = is_last;
            return gt_node_take_over_layer (node, node->inputs[side]->producer, GT_LAYER_RESIDUAL,
                                            node->inputs[1 - side]);
          }
      }
}

/* Leaves @bound as it is if the input is left out. */
static gboolean
read_bound (const GtNode *clip, int input, GtDType dtype, float *bound)
{
  GtEdge *edge = gt_node_input (clip, input);
  double value = *bound;

  if (edge != NULL && !(gt_match_number (edge, 1, &value) && gt_edge_tensor (edge)->dtype == dtype))
    return FALSE;
  *bound = (float) value;
  return TRUE;
}

static gboolean
read_bounds (const GtNode *clip, GtDType dtype, GtStage *clamp)
{
  if (clip->opset < 11)
    {
      clamp->alpha = gt_node_get_float (clip, "min", -FLT_MAX);
      clamp->beta = gt_node_get_float (clip, "max", FLT_MAX);
    }
  else if (!read_bound (clip, 1, dtype, &clamp->alpha)
           || !read_bound (clip, 2, dtype, &clamp->beta))
    return FALSE;
  return clamp->alpha <= clamp->beta;
}

/* Its kind is GT_STAGE_END if @node is no activation. */
static GtStage
match_activation (const GtNode *node, GtDType dtype)
{
  GtStage stage = { GT_STAGE_CLAMP, -INFINITY, INFINITY };

  if (gt_node_is (node, "Relu"))
    return (GtStage){ GT_STAGE_CLAMP, 0, INFINITY };
  if (gt_node_is (node, "Clip") && read_bounds (node, dtype, &stage))
    return stage;
  if (gt_node_is (node, "LeakyRelu"))
    return (GtStage){ GT_STAGE_LEAKY_RELU, gt_node_get_float (node, "alpha", 0.01F) };
  if (gt_node_is (node, "HardSigmoid"))
    return (GtStage){ GT_STAGE_HARD_SIGMOID, gt_node_get_float (node, "alpha", 0.2F),
                      gt_node_get_float (node, "beta", 0.5F) };
  if (gt_node_is (node, "Sigmoid"))
    return (GtStage){ GT_STAGE_SIGMOID };
  if (gt_node_is (node, "Tanh"))
    return (GtStage){ GT_STAGE_LOOP,
                      .loop = ((const GtKernel *) gt_op_kernel (&gt_op_tanh))->loops[GT_FLOAT32] };

  const GtKernel *gated = gt_onnx_find_gated_kernel (node, &stage.alpha);
  if (gated == NULL || (node->op == &gt_fused_gelu && !gt_original_takes (node, dtype)))
    return (GtStage){ GT_STAGE_END };
  stage.loop = gated->loops[GT_FLOAT32];
  stage.kind = gated == GT_ISA_SELECT (gt_kernel_gated_gelu)        ? GT_STAGE_GELU
               : gated == GT_ISA_SELECT (gt_kernel_gated_swish)     ? GT_STAGE_SWISH
               : gated == GT_ISA_SELECT (gt_kernel_gated_hardswish) ? GT_STAGE_HARD_SWISH
                                                                    : GT_STAGE_LOOP;
  return stage;
}

/* Whether @edge follows within @depth nodes from a Shape of @source. */
static gboolean
follows_from_sizes (const GtEdge *edge, const GtEdge *source, int depth)
{
  const GtNode *node = edge != NULL && depth > 0 ? edge->producer : NULL;

  if (node == NULL)
    return FALSE;
  return gt_node_is (node, "Shape")
             ? node->inputs[0] == source
             : follows_from_sizes (gt_node_input (node, 0), source, depth - 1);
}

/* The layer whose values reach only @edge's reader, though perhaps in another shape or order. */
static GtLayerState *
match_rearranged_layer (const GtEdge *edge)
{
  guint n_uses = 1;

  for (int i = 0; i < MAX_REARRANGEMENTS && edge != NULL && edge->n_uses == n_uses; i++)
    {
      const GtNode *node = edge->producer;

      if (!gt_node_is_any (node, (const char *[]){ "Flatten", "Reshape", "Transpose", NULL }))
        return match_shared_layer (edge, n_uses);
      edge = node->inputs[0];
      n_uses = 1 + follows_from_sizes (gt_node_input (node, 1), edge, MAX_REARRANGEMENTS);
    }
  return NULL;
}

static void
fuse_activation (GtNode *node)
{
  GtLayerState *state = match_rearranged_layer (gt_node_input (node, 0));
  GtStage stage = state != NULL ? match_activation (node, state->dtype) : (GtStage){ GT_STAGE_END };

  if (stage.kind == GT_STAGE_END)
    return;
  if (stage.kind == GT_STAGE_CLAMP && !has_activation (state))
    {
      state->has_clamp = TRUE;
      state->activation = (GtActivation){ stage.alpha, stage.beta };
    }
  else
    add_stage (state, stage);
  if (gt_node_get_layer (node->inputs[0]->producer) != NULL)
    absorb (node, 0);
  else
    gt_edge_replace (node->outputs[0], node->inputs[0]);
}

gboolean
gt_pass_fuse_into_layers (GtCompiler *compiler, GtNode *node, GError **error)
{
  gboolean is_sum = gt_node_is (node, "Add") || (gt_node_is (node, "Sum") && node->n_inputs == 2);

  if (gt_node_is (node, "BatchNormalization"))
    return fold_batch_norm (node, error);
  if (gt_node_is (node, "Mul") || gt_node_is (node, "Add"))
    {
      if (!fold_arithmetic (node, gt_edge_is_constant (node->inputs[0]),
                            is_sum ? GT_STAGE_ADD : GT_STAGE_MULTIPLY, error))
        return FALSE;
    }
  else if (gt_node_is (node, "Sub"))
    return fold_arithmetic (node, 0, GT_STAGE_ADD, error);
  else if (gt_node_is (node, "Div"))
    return fold_arithmetic (node, 0, GT_STAGE_DIVIDE, error);
  else if (gt_node_is (node, "PRelu"))
    return fold_arithmetic (node, 0, GT_STAGE_LEAKY_RELU, error);

  if (is_sum && gt_node_get_layer (node) == NULL)
    fuse_residual (node);
  else
    fuse_activation (node);
  return TRUE;
}
