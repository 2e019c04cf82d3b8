/* A convolution or a linear layer with constant weights, and what follows it, as one node. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/product/nbit.h"
#include "gtensor/model/fused/join.h"

#define GT_MAX_COLUMN_OPS 6
#define GT_MAX_STAGES 8

/* The node's inputs. An integer layer is one with multipliers, and the three from the zero point on
 * are as in GtIntegerLayer. Each has one element, or one for each output. join.h tells of the
 * whole. */
enum
{
  GT_LAYER_INPUT,
  GT_LAYER_RESIDUAL,
  GT_LAYER_ZERO_POINT,
  GT_LAYER_MULTIPLIERS,
  GT_LAYER_OFFSETS,
  GT_LAYER_WHOLE,
  GT_N_LAYER_INPUTS
};

/* The node's state. */
typedef struct GtLayerState
{
  GtObject object;
  /* Of the result, and but in an integer layer, of the input. */
  GtDType dtype;
  gint32 output_zero_point;
  /* Before opset 29, Gemm takes nothing but a matrix. */
  gboolean needs_matrix;
  /* Of the weights, with the outputs first. */
  GtShape shape;
  /* Until they are packed: the weights, and the zero points of 8-bit ones; or else the matrix. */
  GtTensor *weight, *zero_points;
  GtNbitMatrix matrix;
  gint64 groups;
  /* Of a transposed convolution's strides. The weights that are packed, the bias and the operands
   * have the outputs once for each. */
  gint64 n_phases;
  GtPackedWeights *packed;
  /* NULL, or a contiguous vector of float32. */
  GtTensor *bias;
  /* They own their values. */
  GtColumnOp column_ops[GT_MAX_COLUMN_OPS + 1];
  int n_column_ops;
  gboolean has_clamp;
  /* Its stages are those below, which own their operands. */
  GtActivation activation;
  GtStage stages[GT_MAX_STAGES + 1];
  int n_stages;
  /* At any precision, as the narrow layers that it stands for do. */
  gboolean stays_exact;
  /* As in GtLayer. */
  gboolean adds_residual_last;
  struct GtLayerState *depthwise, *expansion;
  GtJoinPlace place;
} GtLayerState;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtLayerState, gt_unref)

GtLayerState *gt_layer_state_new (GtInts sizes, GtDType dtype);

/* A new vector of float32, from one value or one for each output. */
GtTensor *gt_layer_state_spread (const GtLayerState *state, GtTensor *values, GError **error);

/* Fills in and returns @layer, or gives NULL for no @state. */
GtLayer *gt_layer_state_describe (const GtLayerState *state, GtLayer *layer);

/* The first two have the attributes of a Conv and of a ConvTranspose. */
extern const GtNodeOp gt_fused_convolution;
extern const GtNodeOp gt_fused_upsampling;
extern const GtNodeOp gt_fused_linear;

/* NULL for a node of any other operator, or for NULL. */
static inline GtLayerState *
gt_node_get_layer (const GtNode *node)
{
  return node != NULL
                 && (node->op == &gt_fused_convolution || node->op == &gt_fused_linear
                     || node->op == &gt_fused_upsampling)
             ? (GtLayerState *) node->state
             : NULL;
}

static inline gboolean
gt_node_is_integer_layer (const GtNode *node)
{
  return gt_node_get_layer (node) != NULL && gt_node_input (node, GT_LAYER_MULTIPLIERS) != NULL;
}
