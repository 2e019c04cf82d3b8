#include "gtensor/model/passes/match.h"

#include "gtensor/cpu/tile.h"

#include <math.h>

#define FIRST_OPSET 7
/* Enough for a constant of five digits, and for one that was rounded to float16. */
#define TOLERANCE 2e-5
#define HALF_TOLERANCE 5e-4
#define MAX_PRODUCT_DEPTH 4

gboolean
gt_node_is (const GtNode *node, const char *op)
{
  return node != NULL && node->op != NULL && node->opset >= FIRST_OPSET
         && gt_node_op_is_standard (node->op, op);
}

GtNode *
gt_match_shared (const GtEdge *edge, const char *op, guint n_uses)
{
  if (edge == NULL || edge->n_uses != n_uses || !gt_node_is (edge->producer, op)
      || edge->producer->outputs[0] != edge)
    return NULL;
  return edge->producer;
}

GtNode *
gt_match_either (const GtNode *node, const char *op, GtEdge **other)
{
  for (int side = 0; node != NULL && side < 2; side++)
    if (gt_match (node->inputs[side], op) != NULL)
      {
        *other = node->inputs[1 - side];
        return node->inputs[side]->producer;
      }
  return NULL;
}

GtTensor *
gt_match_floats (const GtEdge *edge)
{
  GtTensor *tensor = gt_edge_tensor (edge);

  return tensor != NULL && tensor->numel > 0 && gt_dtype_for_compute (tensor->dtype) == GT_FLOAT32
             ? tensor
             : NULL;
}

gboolean
gt_match_number (const GtEdge *edge, int max_rank, double *value)
{
  const GtTensor *tensor = gt_match_floats (edge);

  if (tensor == NULL || tensor->numel != 1 || tensor->rank > max_rank)
    return FALSE;
  gt_convert (value, GT_FLOAT64, gt_tensor_data (tensor), tensor->dtype, 1);
  return TRUE;
}

GtEdge *
gt_match_one_plus (const GtEdge *edge)
{
  const GtNode *add = gt_match (edge, "Add");
  double value;

  for (int side = 0; add != NULL && side < 2; side++)
    if (gt_match_number (add->inputs[side], 0, &value) && value == 1)
      return add->inputs[1 - side];
  return NULL;
}

static void
add_factor (GtProduct *product, GtEdge *edge)
{
  if (product->n_factors < GT_MAX_FACTORS)
    product->factors[product->n_factors] = edge;
  product->n_factors++;
}

/* FALSE unless input @side of @node is the first number that the product meets. */
static gboolean
take_number (GtProduct *product, const GtNode *node, int side)
{
  double value;

  if (product->scaling != NULL || !gt_match_number (node->inputs[side], 0, &value))
    return FALSE;
  product->coefficient = gt_node_is (node, "Div") ? 1 / value : value;
  product->scaling = node;
  product->dtype = gt_edge_tensor (node->inputs[side])->dtype;
  return TRUE;
}

static void
multiply (GtProduct *product, GtEdge *edge, gboolean is_root, int depth)
{
  const GtNode *node =
      depth < MAX_PRODUCT_DEPTH && (is_root || edge->n_uses == 1) ? edge->producer : NULL;
  double value;

  if (gt_node_is (node, "Mul"))
    {
      for (int side = 0; side < 2; side++)
        if (!take_number (product, node, side))
          multiply (product, node->inputs[side], FALSE, depth + 1);
    }
  else if (gt_node_is (node, "Div") && take_number (product, node, 1))
    multiply (product, node->inputs[0], FALSE, depth + 1);
  else if (gt_node_is (node, "Pow") && gt_match_number (node->inputs[1], 0, &value)
           && (value == 2 || value == 3))
    for (int i = 0; i < (int) value; i++)
      add_factor (product, node->inputs[0]);
  else
    add_factor (product, edge);
}

GtProduct
gt_match_product (GtEdge *edge, gboolean is_root)
{
  GtProduct product = { 1 };

  if (edge != NULL)
    multiply (&product, edge, is_root, 0);
  return product;
}

gboolean
gt_product_is_scaled_by (const GtProduct *product, double expected)
{
  double tolerance = product->dtype == GT_FLOAT32 ? TOLERANCE : HALF_TOLERANCE;

  return fabs (product->coefficient - expected) <= tolerance * fabs (expected);
}

gboolean
gt_match_monomial (GtEdge *edge, double coefficient, const GtEdge *factor, int power)
{
  GtProduct product = gt_match_product (edge, FALSE);

  if (product.n_factors != power || !gt_product_is_scaled_by (&product, coefficient))
    return FALSE;
  for (int i = 0; i < power; i++)
    if (product.factors[i] != factor)
      return FALSE;
  return TRUE;
}
