/* Adds nodes and constants to a graph, in place of a node that a pass looks at. The counts of uses
 * stay exact, as in passes/edit.h.
 *
 * Only making a constant can fail. It then gives NULL and keeps the error, so callers check once.
 */
#pragma once

#include "gtensor/model/passes/edit.h"

struct GtEmitter
{
  GtGraph *graph;
  /* The new nodes come before it, and have its name. */
  GtNode *node;
  GError *error;
};

/* Moves the emitter's error, if it has one, to @error. */
gboolean gt_emitter_finish (GtEmitter *emitter, GError **error);

GtNode *gt_emit_node (GtEmitter *emitter, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs,
                      int n_outputs);

/* The same with the attributes, state, opset and outputs of @like, which has no subgraph. */
GtNode *gt_emit_like (GtEmitter *emitter, const GtNode *like, const GtNodeOp *op,
                      GtEdge *const *inputs, int n_inputs);

/* The result of a standard operator at the newest opset. */
#define GT_EMIT(emitter, name, ...)                                                                \
  (gt_emit_node (emitter, gt_onnx_find_op ("", name), GT_EDGES (__VA_ARGS__), 1)->outputs[0])

/* Takes @tensor, which is NULL after a failure that is in @failure. */
GtEdge *gt_emit_constant (GtEmitter *emitter, GtTensor *tensor, GError **failure);
GtEdge *gt_emit_number (GtEmitter *emitter, GtDType dtype, double value);

/* An input of the emitter's node, or NULL. */
static inline GtEdge *
gt_emitter_input (const GtEmitter *emitter, int index)
{
  return gt_node_input (emitter->node, index);
}

static inline gboolean
gt_emitter_wants (const GtEmitter *emitter, int output)
{
  const GtNode *node = emitter->node;

  return output < node->n_outputs && node->outputs[output] != NULL
         && node->outputs[output]->n_uses > 0;
}

/* Puts @results in the place of the node's outputs, after which the node is dead. Those that it
 * does not want may be NULL. */
void gt_emitter_give (GtEmitter *emitter, GtEdge *const *results, int n_results);
