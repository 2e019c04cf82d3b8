#include "gtensor/model/emit.h"

#include "gtensor/model/onnx/import/import.h"

gboolean
gt_emitter_finish (GtEmitter *emitter, GError **error)
{
  if (emitter->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&emitter->error));
  return FALSE;
}

GtNode *
gt_emit_node (GtEmitter *emitter, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs,
              int n_outputs)
{
  const GtNode *source = emitter->node;
  GtNode *node =
      gt_graph_add_node (emitter->graph, op, source->name, GT_NEWEST_OPSET, n_inputs, n_outputs);

  node->origin = source->origin;
  for (int i = 0; i < n_inputs; i++)
    if ((node->inputs[i] = inputs[i]) != NULL)
      inputs[i]->n_uses++;
  for (int i = 0; i < n_outputs; i++)
    gt_node_set_output (node, i, gt_graph_add_edge (emitter->graph, source->name));
  return node;
}

GtNode *
gt_emit_like (GtEmitter *emitter, const GtNode *like, const GtNodeOp *op, GtEdge *const *inputs,
              int n_inputs)
{
  GtNode *node = gt_emit_node (emitter, op, inputs, n_inputs, 0);

  gt_node_copy_settings (node, like);
  g_free (node->name);
  node->name = g_strdup (like->name);
  node->opset = like->op->domain == op->domain ? like->opset : node->opset;
  node->n_outputs = like->n_outputs;
  node->outputs = g_new0 (GtEdge *, node->n_outputs);
  for (int i = 0; i < node->n_outputs; i++)
    if (like->outputs[i] != NULL)
      gt_node_set_output (node, i, gt_graph_add_edge (emitter->graph, like->outputs[i]->name));
  return node;
}

GtEdge *
gt_emit_constant (GtEmitter *emitter, GtTensor *tensor, GError **failure)
{
  if (tensor != NULL)
    return gt_graph_add_constant (emitter->graph, emitter->node->name,
                                  gt_value_take (GT_TAG_TENSOR, tensor));
  g_clear_error (&emitter->error);
  emitter->error = g_steal_pointer (failure);
  return NULL;
}

GtEdge *
gt_emit_number (GtEmitter *emitter, GtDType dtype, double value)
{
  GError *failure = NULL;

  return gt_emit_constant (emitter, gt_number_new (dtype, value, &failure), &failure);
}

void
gt_emitter_give (GtEmitter *emitter, GtEdge *const *results, int n_results)
{
  for (int i = 0; i < n_results && emitter->error == NULL; i++)
    if (gt_emitter_wants (emitter, i))
      gt_edge_replace (emitter->node->outputs[i], results[i]);
}
