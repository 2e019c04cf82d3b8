#include "gtensor/model/passes/edit.h"

#include "gtensor/model/fused/original.h"

gboolean
gt_node_is_used (const GtNode *node)
{
  for (int i = 0; i < node->n_outputs; i++)
    if (node->outputs[i] != NULL && node->outputs[i]->n_uses > 0)
      return TRUE;
  return FALSE;
}

/* It keeps a work list, since recursing along a long chain of nodes would overflow the stack. */
void
gt_edges_release (GtEdge *const *edges, int n_edges)
{
  for (GSList *dying = NULL;;)
    {
      for (int i = 0; i < n_edges; i++)
        {
          GtEdge *edge = edges[i];

          if (edge == NULL || --edge->n_uses > 0)
            continue;
          gt_value_clear (&edge->constant);
          if (edge->producer != NULL && edge->producer->op != NULL
              && !gt_node_is_used (edge->producer))
            {
              edge->producer->op = NULL;
              dying = g_slist_prepend (dying, edge->producer);
            }
        }
      if (dying == NULL)
        return;

      const GtNode *node = dying->data;
      dying = g_slist_delete_link (dying, dying);
      edges = node->inputs;
      n_edges = node->n_inputs;
    }
}

void
gt_edge_replace (GtEdge *edge, GtEdge *replacement)
{
  if (replacement->declared_dtype == GT_DTYPE_NONE)
    replacement->declared_dtype = edge->declared_dtype;
  replacement->n_uses += edge->n_uses;
  edge->replacement = replacement;
  edge->n_uses = 1;
  gt_edges_release (&edge, 1);
}

void
gt_node_become_constant (GtNode *node, GtValue *values)
{
  for (int i = 0; i < node->n_outputs; i++)
    if (node->outputs[i] != NULL && node->outputs[i]->n_uses > 0)
      {
        node->outputs[i]->constant = gt_value_move (&values[i]);
        node->outputs[i]->producer = NULL;
      }
  node->op = NULL;
  gt_edges_release (node->inputs, node->n_inputs);
}

static void
set_operator (GtNode *node, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs)
{
  g_autofree GtEdge **old_inputs = node->inputs;
  int n_old_inputs = node->n_inputs;

  for (int i = 0; i < n_inputs; i++)
    if (inputs[i] != NULL)
      inputs[i]->n_uses++;
  node->op = op;
  node->inputs = g_memdup2 (inputs, n_inputs * sizeof (GtEdge *));
  node->n_inputs = n_inputs;
  gt_edges_release (old_inputs, n_old_inputs);
}

static void
forget_settings (GtNode *node)
{
  g_clear_pointer (&node->attributes, g_array_unref);
  g_clear_pointer (&node->state, gt_unref);
}

void
gt_node_become (GtNode *node, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs)
{
  forget_settings (node);
  node->opset = MAX (node->opset, op->since);
  set_operator (node, op, inputs, n_inputs);
}

void
gt_node_become_fused (GtNode *node, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs)
{
  GtObject *original = gt_original_new (node, inputs, n_inputs);

  gt_node_become (node, op, inputs, n_inputs);
  node->state = original;
}

void
gt_node_take_over (GtNode *node, GtNode *source, const GtNodeOp *op, GtEdge *const *inputs,
                   int n_inputs)
{
  if (source != node)
    {
      forget_settings (node);
      g_free (node->name);
      node->name = g_steal_pointer (&source->name);
      node->origin = source->origin;
      node->opset = source->opset;
      node->attributes = g_steal_pointer (&source->attributes);
      node->state = g_steal_pointer (&source->state);
    }
  set_operator (node, op, inputs, n_inputs);
}
