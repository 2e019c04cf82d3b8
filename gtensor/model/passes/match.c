#include "gtensor/model/passes/match.h"

#include "gtensor/cpu/tile.h"
#include "gtensor/ops/shape/geometry.h"

#include <math.h>

#define FIRST_OPSET 7
/* Enough for a constant of five digits, and for one that was rounded to float16. */
#define TOLERANCE 2e-5
#define HALF_TOLERANCE 5e-4
#define MAX_PRODUCT_DEPTH 4
#define MAX_SIZES_DEPTH 8

gboolean
gt_node_is (const GtNode *node, const char *op)
{
  return node != NULL && node->op != NULL && node->opset >= FIRST_OPSET
         && gt_node_op_is_standard (node->op, op);
}

gboolean
gt_node_is_any (const GtNode *node, const char *const *ops)
{
  while (*ops != NULL && !gt_node_is (node, *ops))
    ops++;
  return *ops != NULL;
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

/* Whether a few nodes show that @edge has a dimension in every run. */
static gboolean
has_dimensions (const GtEdge *edge, int depth)
{
  static const char *const layers[] = { "BatchNormalization", "Conv", "ConvTranspose", "Gemm",
                                        NULL };
  static const char *const arithmetic[] = { "Add", "Div", "Mul", "Sub", NULL };
  const GtNode *node = edge != NULL && depth < MAX_PRODUCT_DEPTH ? edge->producer : NULL;

  if (gt_edge_tensor (edge) != NULL)
    return gt_edge_tensor (edge)->rank > 0;
  return gt_node_is_any (node, layers)
         || (node != NULL && gt_node_is_any (node, arithmetic)
             && (has_dimensions (node->inputs[0], depth + 1)
                 || has_dimensions (node->inputs[1], depth + 1)));
}

gboolean
gt_match_operand (const GtNode *node, int side, double *value)
{
  return gt_match_number (node->inputs[side], 0, value)
         || (gt_match_number (node->inputs[side], 1, value)
             && has_dimensions (node->inputs[1 - side], 0));
}

GtEdge *
gt_match_one_plus (const GtEdge *edge)
{
  const GtNode *add = gt_match (edge, "Add");
  double value;

  for (int side = 0; add != NULL && side < 2; side++)
    if (gt_match_operand (add, side, &value) && value == 1)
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

  if (product->scaling != NULL || !gt_match_operand (node, side, &value))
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

static gboolean
reshape (GtShape *shape, const GtTensor *sizes)
{
  gint64 numel = gt_ints_product (gt_shape_sizes (shape));

  /* Without elements, a size of 0 might stand for another. */
  return sizes != NULL && sizes->dtype == GT_INT64 && sizes->is_contiguous && numel > 0
         && gt_sizes_infer ((GtInts){ gt_tensor_data (sizes), sizes->numel }, numel, shape, NULL);
}

static gboolean
find_sizes (const GtEdge *edge, GtShape *shape, int depth)
{
  while (edge->outer != NULL)
    edge = edge->outer;

  const GtNode *node = depth < MAX_SIZES_DEPTH ? edge->producer : NULL;
  GtShape other;

  shape->rank = 0;
  if (gt_edge_tensor (edge) != NULL)
    {
      gt_shape_init (shape, gt_tensor_sizes (gt_edge_tensor (edge)));
      return TRUE;
    }
  if (gt_node_is (node, "DynamicQuantizeLinear"))
    return edge != node->outputs[0];
  if (gt_node_is (node, "Mul") || gt_node_is (node, "Div"))
    return find_sizes (node->inputs[0], shape, depth + 1)
           && find_sizes (node->inputs[1], &other, depth + 1)
           && gt_shape_broadcast (shape, gt_shape_sizes (&other), NULL)
           && gt_sizes_check (gt_shape_sizes (shape), NULL);
  if (gt_node_is (node, "Reshape"))
    return find_sizes (node->inputs[0], shape, depth + 1)
           && reshape (shape, gt_edge_tensor (gt_node_input (node, 1)));
  return (gt_node_is (node, "Cast") || gt_node_is (node, "Floor") || gt_node_is (node, "Round"))
         && find_sizes (node->inputs[0], shape, depth + 1);
}

gboolean
gt_match_sizes (const GtEdge *edge, GtShape *shape)
{
  return edge != NULL && find_sizes (edge, shape, 0);
}

gboolean
gt_match_byte_scale (const GtNode *node, int index, GtQuantized *quantized)
{
  const GtTensor *zero_point = gt_edge_tensor (gt_node_input (node, index + 1));
  double scale;
  gint32 level;

  if (!gt_match_number (gt_node_input (node, index), 1, &scale)
      || gt_edge_tensor (node->inputs[index])->dtype != GT_FLOAT32 || !isnormal ((float) scale)
      || scale < 0 || zero_point == NULL || zero_point->numel != 1
      || !gt_dtype_is_byte (zero_point->dtype))
    return FALSE;
  gt_convert (&level, GT_INT32, gt_tensor_data (zero_point), zero_point->dtype, 1);
  *quantized = (GtQuantized){ node->inputs[index - 1], node->inputs[index + 1],
                              gt_byte_scale (zero_point->dtype, (float) scale, level) };
  return TRUE;
}

gboolean
gt_match_dequantized (const GtEdge *edge, GtQuantized *quantized)
{
  const GtNode *node = edge != NULL ? edge->producer : NULL;

  return gt_node_is (node, "DequantizeLinear")
         && gt_node_get_int (node, "output_dtype", 0) <= GT_ONNX_FLOAT32
         && gt_match_byte_scale (node, 1, quantized);
}

gboolean
gt_match_quantize (const GtNode *node, GtByteScale *scale)
{
  GtQuantized quantized;

  if (!gt_node_is (node, "QuantizeLinear") || !gt_match_byte_scale (node, 1, &quantized))
    return FALSE;

  gint64 data_type = gt_node_get_int (node, "output_dtype", 0);
  *scale = quantized.scale;
  return gt_node_get_int (node, "bits", 8) == 8
         && gt_node_get_int (node, "precision", 0) <= GT_ONNX_FLOAT32
         && (data_type == 0 || gt_onnx_dtype (data_type, NULL) == gt_byte_scale_dtype (*scale));
}

gboolean
gt_node_ints_are (const GtNode *node, const char *attribute, gsize length, gint64 value)
{
  GtInts values = gt_node_get_ints (node, attribute);

  for (gsize i = 0; i < values.length; i++)
    if (values.values[i] != value)
      return FALSE;
  return values.length == 0 || values.length == length;
}
