/* How a pass changes a graph. These keep the counts of uses exact: a constant is freed with its
 * last use, and a node whose outputs lose theirs is dead, which shows as an operator of NULL. */
#pragma once

#include "gtensor/model/step.h"

gboolean gt_node_is_used (const GtNode *node);

/* Takes one use from each of @edges, which may be NULL. */
void gt_edges_release (GtEdge *const *edges, int n_edges);

/* Makes everything that reads @edge read @replacement, which is computed earlier. */
void gt_edge_replace (GtEdge *edge, GtEdge *replacement);

/* Turns the outputs of @node into constants, moving from @values. */
void gt_node_become_constant (GtNode *node, GtValue *values);

/* Gives @node another operator and other inputs, with no attributes or state. Its outputs stay. */
void gt_node_become (GtNode *node, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs);

/* The same for a fused operator, which keeps the nodes after @inputs as fused/original.h tells. */
void gt_node_become_fused (GtNode *node, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs);

#define GT_EDGES(...)                                                                              \
  (GtEdge *[]){ __VA_ARGS__ }, (int) (sizeof ((GtEdge *[]){ __VA_ARGS__ }) / sizeof (GtEdge *))

/* As gt_node_become(), but it takes the name, attributes and state of @source: itself, or a node
 * that dies. */
void gt_node_take_over (GtNode *node, GtNode *source, const GtNodeOp *op, GtEdge *const *inputs,
                        int n_inputs);
