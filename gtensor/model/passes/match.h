/* Pattern matching for the passes, from a node back to those that feed it. Any edge may be NULL,
 * and matches nothing. */
#pragma once

#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/model/step.h"

/* Whether @node is the standard operator @op. Nodes from before opset 7 never match, since they
 * broadcast by other rules. */
gboolean gt_node_is (const GtNode *node, const char *op);

/* The same for any of @ops, which ends with NULL. */
gboolean gt_node_is_any (const GtNode *node, const char *const *ops);

/* Whether the list @attribute is absent, or has @value @length times. */
gboolean gt_node_ints_are (const GtNode *node, const char *attribute, gsize length, gint64 value);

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

/* Such a number at @side of a binary @node, if it cannot add a dimension to the result. */
gboolean gt_match_operand (const GtNode *node, int side, double *value);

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

/* The sizes that @edge has in every run, if a few nodes show them. */
gboolean gt_match_sizes (const GtEdge *edge, GtShape *shape);

/* A tensor's bytes, and how they stand for reals. */
typedef struct
{
  GtEdge *bytes, *zero_point;
  GtByteScale scale;
} GtQuantized;

/* Whether inputs @index and @index + 1 of @node are one constant float32 scale and one constant
 * zero point of 8 bits, for the input before them. */
gboolean gt_match_byte_scale (const GtNode *node, int index, GtQuantized *quantized);

/* Whether @edge is the float32 result of a DequantizeLinear with those. */
gboolean gt_match_dequantized (const GtEdge *edge, GtQuantized *quantized);

/* Whether @node is a QuantizeLinear with those. */
gboolean gt_match_quantize (const GtNode *node, GtByteScale *scale);
