/* A convolution or a linear layer with constant weights, and what follows it, as one node. Its
 * inputs are the activations and an optional residual. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/model/step.h"

#define GT_MAX_COLUMN_OPS 6

/* The node's state. */
typedef struct GtLayerState
{
  GtObject object;
  /* Of the input and the result. */
  GtDType dtype;
  /* Before opset 29, Gemm takes nothing but a matrix. */
  gboolean needs_matrix;
  /* As gt_packed_weights_new() takes them, until they are packed. Quantized ones have scales. */
  GtTensor *weight, *scales, *zero_points;
  gint64 groups;
  GtPackedWeights *packed;
  /* NULL, or a contiguous vector of float32. */
  GtTensor *bias;
  /* They own their values. */
  GtColumnOp column_ops[GT_MAX_COLUMN_OPS + 1];
  int n_column_ops;
  gboolean has_activation;
  GtActivation activation;
  /* As in GtLayer. */
  struct GtLayerState *depthwise, *expansion;
} GtLayerState;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtLayerState, gt_unref)

/* Takes @weight. */
GtLayerState *gt_layer_state_new (GtTensor *weight, GtDType dtype);

/* The first has the attributes of a Conv. */
extern const GtNodeOp gt_fused_convolution;
extern const GtNodeOp gt_fused_linear;

/* NULL for a node of any other operator, or for NULL. */
static inline GtLayerState *
gt_node_get_layer (const GtNode *node)
{
  return node != NULL && (node->op == &gt_fused_convolution || node->op == &gt_fused_linear)
             ? (GtLayerState *) node->state
             : NULL;
}
