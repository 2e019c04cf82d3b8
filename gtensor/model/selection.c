/* A model with some of another's outputs. Its graphs borrow their nodes and edges from that one's.
 */
#include "gtensor/model/model.h"
#include "gtensor/model/schedule.h"

static gboolean
is_needed (const GtNode *node, const gboolean *needed)
{
  for (int i = 0; i < node->n_outputs; i++)
    if (node->outputs[i] != NULL && needed[node->outputs[i]->index])
      return TRUE;
  return FALSE;
}

static GtGraph *
select_nodes (const GtGraph *whole, const GArray *indices)
{
  GtGraph *graph = g_new (GtGraph, 1);
  g_autofree gboolean *needed = g_new0 (gboolean, whole->edges->len + 1);

  *graph = (GtGraph){ g_ptr_array_new (), g_ptr_array_ref (whole->edges),
                      g_ptr_array_ref (whole->inputs), g_ptr_array_new () };
  for (guint i = 0; i < indices->len; i++)
    {
      GtEdge *edge = whole->outputs->pdata[g_array_index (indices, int, i)];

      needed[edge->index] = TRUE;
      g_ptr_array_add (graph->outputs, edge);
    }
  for (guint i = whole->nodes->len; i-- > 0;)
    {
      const GtNode *node = whole->nodes->pdata[i];

      for (int input = is_needed (node, needed) ? node->n_inputs : 0; input-- > 0;)
        if (node->inputs[input] != NULL)
          needed[node->inputs[input]->index] = TRUE;
    }
  for (guint i = 0; i < whole->nodes->len; i++)
    if (is_needed (whole->nodes->pdata[i], needed))
      g_ptr_array_add (graph->nodes, whole->nodes->pdata[i]);
  gt_graph_schedule (graph);
  return graph;
}

GtModel *
gt_model_select_outputs (GtModel *whole, const char *const *names, gsize n_names, GError **error)
{
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (int));

  if (!gt_model_check_runs (whole, error))
    return NULL;
  for (gsize i = 0; i < n_names; i++)
    {
      int index = gt_model_find_output (whole, names[i] ?: "", error);

      if (index < 0)
        return NULL;
      g_array_append_val (indices, index);
    }

  GtModel *model = gt_model_new_empty ();
  model->whole = gt_ref (whole);
  g_array_set_clear_func (model->inputs, NULL);
  g_array_set_clear_func (model->outputs, NULL);
  g_array_append_vals (model->inputs, whole->inputs->data, whole->inputs->len);
  for (guint i = 0; i < indices->len; i++)
    g_array_append_vals (model->outputs,
                         gt_port_at (whole->outputs, g_array_index (indices, int, i)), 1);
  model->producer_name = g_strdup (whole->producer_name);
  model->producer_version = g_strdup (whole->producer_version);
  model->description = g_strdup (whole->description);
  model->opset = whole->opset;
  model->metadata = g_strdupv (whole->metadata);
  model->graph = select_nodes (whole->graph, indices);
  if (whole->default_graph != NULL)
    model->default_graph = select_nodes (whole->default_graph, indices);
  return model;
}
