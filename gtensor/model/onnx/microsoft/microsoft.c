#include "gtensor/model/onnx/microsoft/microsoft.h"

GtEdge *
gt_emit_integer_product (GtEmitter *emitter, GtEdge *const *operands, GtEdge *const *scales,
                         GtEdge *const *zero_points)
{
  GtEdge *multipliers =
      gt_with_int (OP ("Cast", OP ("Mul", scales[0], scales[1])), "to", GT_ONNX_FLOAT32);
  GtEdge *sums = OP ("MatMulInteger", operands[0], operands[1], zero_points[0], zero_points[1]);
  GtEdge *y = OP ("Mul", gt_with_int (OP ("Cast", sums), "to", GT_ONNX_FLOAT32), multipliers);
  const GtTensor *known = gt_edge_tensor (scales[1]);

  /* A cast would keep the bias out of the layer. */
  return known != NULL && known->dtype == GT_FLOAT32 ? y : OP ("CastLike", y, scales[1]);
}

gboolean
gt_node_refuse_inputs (const GtNode *node, guint32 indices, GError **error)
{
  for (int i = 0; i < MIN (node->n_inputs, 32); i++)
    if (indices >> i & 1 && node->inputs[i] != NULL)
      return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("input %d, “%s”, is not supported"), i,
                      node->inputs[i]->name);
  return TRUE;
}

gboolean
gt_node_refuse_outputs (const GtNode *node, guint32 indices, GError **error)
{
  for (int i = 0; i < MIN (node->n_outputs, 32); i++)
    if (indices >> i & 1 && node->outputs[i] != NULL)
      return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("output %d, “%s”, is not supported"), i,
                      node->outputs[i]->name);
  return TRUE;
}

gboolean
gt_node_refuse_int (const GtNode *node, const char *name, gint64 usual, GError **error)
{
  return gt_node_get_int (node, name, usual) == usual
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” is supported only as %" PRId64), name,
                     usual);
}
