#include "gtensor/model/onnx/standard/control/body.h"

gboolean
gt_body_init (GtBody *body, GtStep *step, int first_collected, GError **error)
{
  body->step = step;
  body->graph = gt_node_get_graph (step->node, "body");
  body->first_collected = first_collected;

  gboolean ok = gt_values_init (&body->inputs, body->graph->inputs->len, error)
                && gt_values_init (&body->outputs, body->graph->outputs->len, error)
                && gt_values_init (&body->collected, body->outputs.length - first_collected, error);
  for (gsize i = 0; ok && i < body->collected.length; i++)
    ok = gt_onnx_new_sequence (&body->collected.items[i], error);
  return ok;
}

void
gt_body_clear (GtBody *body)
{
  gt_values_clear (&body->inputs);
  gt_values_clear (&body->outputs);
  gt_values_clear (&body->collected);
}

gboolean
gt_body_run (GtBody *body, GtProgressRange range, GError **error)
{
  const GtStep *step = body->step;

  for (int back = 1; back <= step->node->n_captures; back++)
    body->inputs.items[body->inputs.length - back] =
        gt_value_copy (&step->inputs[step->node->n_inputs - back]);
  if (!gt_run_graph (step->run, body->graph, body->inputs.items, body->outputs.items, range, error))
    return FALSE;

  for (gsize i = 0; i < body->collected.length; i++)
    {
      g_auto (GtValue) result = gt_value_move (&body->outputs.items[body->first_collected + i]);

      if (!gt_onnx_append (&body->collected.items[i], &result, error))
        return FALSE;
    }
  return TRUE;
}

GtTensor *
gt_body_stack (const GtBody *body, int index, GError **error)
{
  /* The importer made these from the types that the body declares. */
  const GtContainer *empty_stacks = (const GtContainer *) body->step->node->state;

  if (body->collected.items[index].container->n_items == 0 && empty_stacks != NULL)
    return gt_ref (empty_stacks->items[body->first_collected + index].tensor);
  return gt_onnx_join (&body->collected.items[index], 0, TRUE, error);
}

gboolean
gt_node_check_subgraph (const GtNode *node, const char *name, int n_inputs, int n_outputs,
                        GError **error)
{
  const GtGraph *graph = gt_node_get_graph (node, name);
  int n_declared = (int) graph->inputs->len - node->n_captures;

  if (n_declared != n_inputs || (int) graph->outputs->len < n_outputs)
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("“%s” must have %d inputs and %d outputs, not %d and %u"), name, n_inputs,
                    n_outputs, n_declared, graph->outputs->len);
  return TRUE;
}
