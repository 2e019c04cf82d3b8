/* Finds softmax (scale × queries × keys + mask) × values, wherever the scale is applied. */
#include "gtensor/model/fused/attention.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

#include <math.h>

/* PyTorch's exporters zero the NaN of a query that may attend to no key. */
static GtNode *
match_softmax (const GtEdge *weights)
{
  const GtNode *where = gt_match (weights, "Where");
  if (where == NULL)
    return gt_match (weights, "Softmax");

  const GtNode *test = gt_match (where->inputs[0], "IsNaN");
  double filler;
  if (test == NULL || test->inputs[0] != where->inputs[2]
      || !gt_match_number (where->inputs[1], 1, &filler) || filler != 0)
    return NULL;
  return gt_match_shared (where->inputs[2], "Softmax", 2);
}

/* If @edge is a constant times another edge, multiplies @scale by the constant and returns that
 * edge. A constant above 1 is left in the graph, since the overflow that it may cause depends on
 * where it is applied. */
static GtEdge *
unscale (GtEdge *edge, double *scale)
{
  GtProduct product = gt_match_product (edge, FALSE);

  if (product.n_factors != 1 || !(fabs (product.coefficient) <= 1))
    return edge;
  *scale *= product.coefficient;
  return product.factors[0];
}

/* A product with constant weights is better off as a linear layer. */
static GtNode *
match_scores (GtEdge *edge, double *scale)
{
  *scale = 1;
  GtNode *product = gt_match (unscale (edge, scale), "MatMul");

  return product != NULL && !gt_edge_is_constant (product->inputs[1]) ? product : NULL;
}

/* The Reshape that makes @edge of an Expand, as exporters repeat the heads of keys and values. */
static GtNode *
match_repeated (const GtEdge *edge)
{
  GtNode *reshape = gt_match (edge, "Reshape");

  return reshape != NULL && gt_node_input (reshape, 1) != NULL
                 && gt_node_is (reshape->inputs[0]->producer, "Expand")
             ? reshape
             : NULL;
}

static GtNode *
match_repeated_keys (const GtEdge *edge)
{
  const GtNode *transpose = gt_match (edge, "Transpose");

  return transpose != NULL
                 && gt_ints_equal (gt_node_get_ints (transpose, "perm"), GT_INTS (0, 1, 3, 2))
             ? match_repeated (transpose->inputs[0])
             : NULL;
}

gboolean
gt_pass_find_attention (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtNode *softmax = gt_node_is (node, "MatMul") ? match_softmax (node->inputs[0]) : NULL;
  if (softmax == NULL)
    return TRUE;

  const GtNode *sum = gt_match (softmax->inputs[0], "Add");
  GtEdge *mask = NULL;
  double scale;
  const GtNode *scores = match_scores (softmax->inputs[0], &scale);
  for (int side = 0; sum != NULL && scores == NULL && side < 2; side++)
    {
      scores = match_scores (sum->inputs[side], &scale);
      mask = sum->inputs[1 - side];
    }
  if (scores == NULL)
    return TRUE;

  GtEdge *queries = unscale (scores->inputs[0], &scale);
  GtEdge *keys = unscale (scores->inputs[1], &scale);
  if (!isnormal ((float) scale))
    return TRUE;

  gint64 axis = gt_node_get_int (softmax, "axis", softmax->opset < 13 ? 1 : -1);
  gboolean zeroes_nan = node->inputs[0]->producer != softmax;
  const GtNode *key_heads = match_repeated_keys (keys),
               *value_heads = match_repeated (node->inputs[1]);
  if (key_heads != NULL && value_heads != NULL)
    gt_node_become_fused (node, &gt_fused_attention,
                          (GtEdge *[]){ queries, key_heads->inputs[0], value_heads->inputs[0],
                                        key_heads->inputs[1], value_heads->inputs[1], mask },
                          mask != NULL ? 6 : 5);
  else
    gt_node_become_fused (node, &gt_fused_attention,
                          (GtEdge *[]){ queries, keys, node->inputs[1], mask },
                          mask != NULL ? 4 : 3);
  gt_node_add_int (node, "axis", axis);
  gt_node_add_int (node, "zeroes_nan", zeroes_nan);
  gt_node_add_float (node, "scale", (float) scale);
  return TRUE;
}
