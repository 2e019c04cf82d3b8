/* Pattern matching for the passes, from a node back to those that feed it. Any edge may be NULL,
 * and matches nothing. */
#pragma once

#include "gtensor/model/step.h"

/* Whether @node is the standard operator @op. Nodes from before opset 7 never match, since they
 * broadcast by other rules. */
gboolean gt_node_is (const GtNode *node, const char *op);

/* The node of that operator whose first output is @edge, if that has @n_uses. */
GtNode *gt_match_shared (const GtEdge *edge, const char *op, guint n_uses);

static inline GtNode *
gt_match (const GtEdge *edge, const char *op)
{
  return gt_match_shared (edge, op, 1);
}

/* The same for either input of a binary @node, which may be NULL. @other gets the other input. */
GtNode *gt_match_either (const GtNode *node, const char *op, GtEdge **other);

/* A constant of floats that compute as float32, and is not empty. */
GtTensor *gt_match_floats (const GtEdge *edge);

/* Such a constant of one element and at most @max_rank. */
gboolean gt_match_number (const GtEdge *edge, int max_rank, double *value);

/* If @edge is the only use of an Add of 1, its other input. */
GtEdge *gt_match_one_plus (const GtEdge *edge);

#define GT_MAX_FACTORS 4

typedef struct
{
  double coefficient;
  /* The Mul or Div that applies it and the dtype of its constant, if there is one. */
  const GtNode *scaling;
  GtDType dtype;
  GtEdge *factors[GT_MAX_FACTORS];
  /* Above GT_MAX_FACTORS if there are too many. */
  int n_factors;
} GtProduct;

/* @edge as a number times other edges, however that is grouped into Mul, Div and Pow nodes. It sees
 * only through nodes that nothing else uses, and through the first if @is_root. A second number
 * counts as a factor: the order of two decides what overflows. */
GtProduct gt_match_product (GtEdge *edge, gboolean is_root);

/* Whether its coefficient is @expected, as nearly as exporters write it. */
gboolean gt_product_is_scaled_by (const GtProduct *product, double expected);

/* Whether @edge is about @coefficient times @factor to the @power. */
gboolean gt_match_monomial (GtEdge *edge, double coefficient, const GtEdge *factor, int power);
