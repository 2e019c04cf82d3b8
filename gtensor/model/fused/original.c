#include "gtensor/model/fused/original.h"

#include "gtensor/model/run.h"
#include "gtensor/model/schedule.h"
#include "gtensor/ops/operators.h"

typedef struct
{
  GtObject object;
  GtGraph *graph;
  /* A bit for the dtype of each constant that meets the inputs in arithmetic. */
  guint dtypes;
} Original;

static void
original_dispose (GtObject *object)
{
  gt_graph_free (((Original *) object)->graph);
}

/* An exponent and a list of axes or sizes have dtypes of their own. */
static gboolean
is_operand (const GtNode *node, int index)
{
  return index == 0
         || !(gt_node_op_is_standard (node->op, "Pow")
              || gt_node_op_is_standard (node->op, "ReduceMean")
              || gt_node_op_is_standard (node->op, "Reshape"));
}

/* @copies maps the edges that are done. */
static GtEdge *
copy_edge (Original *original, GHashTable *copies, const GtEdge *edge)
{
  if (edge == NULL || g_hash_table_contains (copies, edge))
    return g_hash_table_lookup (copies, edge);
  if (gt_edge_is_constant (edge))
    return gt_graph_add_constant (original->graph, edge->name, gt_value_copy (&edge->constant));

  const GtNode *node = edge->producer;
  g_autofree GtEdge **inputs = g_new (GtEdge *, node->n_inputs);
  for (int i = 0; i < node->n_inputs; i++)
    {
      inputs[i] = copy_edge (original, copies, node->inputs[i]);
      if (gt_edge_tensor (inputs[i]) != NULL && is_operand (node, i))
        original->dtypes |= 1U << gt_edge_tensor (inputs[i])->dtype;
    }

  GtNode *copy =
      gt_graph_add_node (original->graph, node->op, node->name, node->opset, node->n_inputs, 1);
  for (int i = 0; i < node->n_inputs; i++)
    copy->inputs[i] = inputs[i];
  gt_node_copy_settings (copy, node);
  gt_node_set_output (copy, 0, gt_graph_add_edge (original->graph, edge->name));
  g_hash_table_insert (copies, (gpointer) edge, copy->outputs[0]);
  return copy->outputs[0];
}

GtObject *
gt_original_new (const GtNode *root, GtEdge *const *inputs, int n_inputs)
{
  static const GtObjectClass klass = { .dispose = original_dispose };
  Original *original = gt_object_new0 (&klass, sizeof *original);
  GtGraph *graph = original->graph = gt_graph_new ();
  g_autoptr (GHashTable) copies = g_hash_table_new (NULL, NULL);

  for (int i = 0; i < n_inputs; i++)
    {
      g_ptr_array_add (graph->inputs, gt_graph_add_edge (graph, inputs[i]->name));
      g_hash_table_insert (copies, inputs[i], graph->inputs->pdata[i]);
    }
  g_ptr_array_add (graph->outputs, copy_edge (original, copies, root->outputs[0]));
  gt_graph_schedule (graph);
  return &original->object;
}

const GtEdge *
gt_original_get_result (const GtNode *node)
{
  return ((const Original *) node->state)->graph->outputs->pdata[0];
}

gboolean
gt_original_takes (const GtNode *node, GtDType dtype)
{
  return (((const Original *) node->state)->dtypes & ~(1U << dtype)) == 0;
}

gboolean
gt_original_widen (const GtNode *node, GError **error)
{
  Original *original = (Original *) node->state;

  for (guint i = 0; i < original->graph->edges->len; i++)
    {
      GtValue *constant = &((GtEdge *) original->graph->edges->pdata[i])->constant;

      if (!gt_value_widen_float16 (constant, error))
        return FALSE;
    }
  if (original->dtypes & 1U << GT_FLOAT16)
    original->dtypes = (original->dtypes & ~(1U << GT_FLOAT16)) | 1U << GT_FLOAT32;
  return TRUE;
}

gboolean
gt_value_widen_float16 (GtValue *value, GError **error)
{
  GtTensor *tensor = gt_value_peek_tensor (value);

  if (tensor == NULL || tensor->dtype != GT_FLOAT16)
    return TRUE;
  if ((tensor = gt_cast (tensor, GT_FLOAT32, error)) != NULL)
    gt_value_replace (value, gt_value_take (GT_TAG_TENSOR, tensor));
  return tensor != NULL;
}

gboolean
gt_step_has_original_dtype (const GtStep *step)
{
  GtDType dtype = gt_step_tensor (step, 0)->dtype;

  for (int i = 1; i < step->node->n_inputs; i++)
    if (gt_step_tensor (step, i)->dtype != dtype)
      return FALSE;
  return gt_dtype_category (dtype) == GT_CATEGORY_FLOAT && gt_original_takes (step->node, dtype);
}

gboolean
gt_step_run_original (GtStep *step, GError **error)
{
  /* A profile shows the fused node alone, however that ran. */
  GArray *profile = g_steal_pointer (&step->run->profile);
  gboolean ok = gt_run_graph (step->run, ((const Original *) step->node->state)->graph,
                              step->inputs, step->outputs, GT_WHOLE_RANGE, error);

  step->run->profile = profile;
  return ok;
}
