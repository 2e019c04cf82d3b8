#include "gtensor/model/passes/match.h"

#include "gtensor/cpu/tile.h"

#include <math.h>

#define FIRST_OPSET 7
/* Enough for a constant that was rounded to float16. */
#define TOLERANCE 5e-4
#define MAX_PRODUCT_DEPTH 4

gboolean
gt_node_is (const GtNode *node, const char *op)
{
  return node != NULL && node->op != NULL && node->opset >= FIRST_OPSET
         && g_str_equal (node->op->name, op);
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

gboolean
gt_is_about (double value, double expected)
{
  return fabs (value - expected) <= TOLERANCE * fabs (expected);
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

static void
multiply (GtProduct *product, GtEdge *edge, gboolean is_root, int depth)
{
  const GtNode *node =
      depth < MAX_PRODUCT_DEPTH && (is_root || edge->n_uses == 1) ? edge->producer : NULL;
  double value;

  if (gt_match_number (edge, 0, &value))
    product->coefficient *= value;
  else if (gt_node_is (node, "Mul"))
    {
      multiply (product, node->inputs[0], FALSE, depth + 1);
      multiply (product, node->inputs[1], FALSE, depth + 1);
    }
  else if (gt_node_is (node, "Div") && gt_match_number (node->inputs[1], 0, &value))
    {
      product->coefficient /= value;
      multiply (product, node->inputs[0], FALSE, depth + 1);
    }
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
gt_match_monomial (GtEdge *edge, double coefficient, const GtEdge *factor, int power)
{
  GtProduct product = gt_match_product (edge, FALSE);

  if (product.n_factors != power || !gt_is_about (product.coefficient, coefficient))
    return FALSE;
  for (int i = 0; i < power; i++)
    if (product.factors[i] != factor)
      return FALSE;
  return TRUE;
}
