/* Carries constants and nodes across the edge of a subgraph, so that the patterns which cross it
 * are found, and what only one branch needs runs only there. */
#include "gtensor/model/passes/subgraphs.h"

#include "gtensor/model/emit.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

/* Captures are counted from 0. These give the two sides of one. */

static GtEdge **
outer_edge (const GtNode *node, int capture)
{
  return &node->inputs[node->n_inputs - node->n_captures + capture];
}

static GtEdge **
inner_edge (const GtNode *node, const GtGraph *graph, int capture)
{
  return (GtEdge **) &graph->inputs->pdata[graph->inputs->len - node->n_captures + capture];
}

static int
count_readers (const GtNode *node, int capture)
{
  GtGraph *graph;
  int count = 0;

  for (guint position = 0; (graph = gt_node_next_graph (node, &position)) != NULL;)
    count += (*inner_edge (node, graph, capture))->n_uses > 0;
  return count;
}

void
gt_node_inform_subgraphs (GtNode *node)
{
  GtGraph *graph;

  for (guint position = 0; (graph = gt_node_next_graph (node, &position)) != NULL;)
    for (int i = 0; i < node->n_captures; i++)
      {
        GtEdge *outer = *outer_edge (node, i), *inner = *inner_edge (node, graph, i);

        inner->outer = outer;
        if (gt_edge_is_constant (outer))
          inner->replacement =
              gt_graph_add_constant (graph, outer->name, gt_value_copy (&outer->constant));
      }
}

void
gt_node_drop_unused_captures (GtNode *node)
{
  int n_kept = 0;
  GtGraph *graph;

  for (int i = 0; i < node->n_captures; i++)
    if (count_readers (node, i) == 0)
      gt_edges_release (outer_edge (node, i), 1);
    else
      {
        for (guint position = 0; (graph = gt_node_next_graph (node, &position)) != NULL;)
          *inner_edge (node, graph, n_kept) = *inner_edge (node, graph, i);
        *outer_edge (node, n_kept++) = *outer_edge (node, i);
      }
  for (guint position = 0; (graph = gt_node_next_graph (node, &position)) != NULL;)
    g_ptr_array_set_size (graph->inputs, (int) graph->inputs->len - node->n_captures + n_kept);
  node->n_inputs -= node->n_captures - n_kept;
  node->n_captures = n_kept;
}

/* What stands for @outer inside @graph, a subgraph of @node. It may be NULL. */
static GtEdge *
capture (GtNode *node, GtGraph *graph, GtEdge *outer)
{
  GtGraph *each;

  if (outer == NULL)
    return NULL;
  if (gt_edge_is_constant (outer))
    return gt_graph_add_constant (graph, outer->name, gt_value_copy (&outer->constant));
  for (int i = 0; i < node->n_captures; i++)
    if (*outer_edge (node, i) == outer && (*inner_edge (node, graph, i))->replacement == NULL)
      return *inner_edge (node, graph, i);

  for (guint position = 0; (each = gt_node_next_graph (node, &position)) != NULL;)
    {
      GtEdge *inner = gt_graph_add_edge (each, outer->name);

      inner->declared_dtype = outer->declared_dtype;
      g_ptr_array_add (each->inputs, inner);
    }
  node->inputs = g_renew (GtEdge *, node->inputs, node->n_inputs + 1);
  node->inputs[node->n_inputs++] = outer;
  outer->n_uses++;
  return *inner_edge (node, graph, node->n_captures++);
}

/* Makes @graph compute what it captured of the outputs of @source. */
static void
copy_into (GtNode *node, GtGraph *graph, GtNode *source)
{
  g_autofree GtEdge **inputs = g_new (GtEdge *, source->n_inputs + 1);

  for (int i = 0; i < source->n_inputs; i++)
    inputs[i] = capture (node, graph, source->inputs[i]);

  GtNode *copy =
      gt_emit_like (&(GtEmitter){ graph, source }, source, source->op, inputs, source->n_inputs);
  g_ptr_array_insert (graph->nodes, 0,
                      g_ptr_array_steal_index (graph->nodes, graph->nodes->len - 1));
  for (int i = 0; i < node->n_captures; i++)
    for (int output = 0; output < source->n_outputs; output++)
      if (*outer_edge (node, i) == source->outputs[output]
          && (*inner_edge (node, graph, i))->n_uses > 0)
        gt_edge_replace (*inner_edge (node, graph, i), copy->outputs[output]);
}

/* Whether @graph, a branch of @node, is all that reads the outputs of @source. */
static gboolean
is_only_reader (const GtNode *node, const GtGraph *graph, const GtNode *source)
{
  gint64 n_others = 0;

  for (int output = 0; output < source->n_outputs; output++)
    n_others += source->outputs[output] != NULL ? source->outputs[output]->n_uses : 0;
  for (int i = 0; i < node->n_captures; i++)
    if ((*outer_edge (node, i))->producer == source)
      n_others -= count_readers (node, i) == ((*inner_edge (node, graph, i))->n_uses > 0);
  return n_others == 0;
}

/* A loop would repeat the work, unless that is folded. */
static gboolean
belongs_in (const GtNode *node, const GtGraph *graph, const GtNode *source)
{
  if (gt_node_is (source, "DequantizeLinear"))
    return gt_node_is (node, "If") || gt_edge_is_constant (source->inputs[0]);
  return gt_node_is (node, "If")
         && !(source->op->flags & (GT_NODE_IS_RANDOM | GT_NODE_TAKES_VALUES))
         && is_only_reader (node, graph, source);
}

/* The captures that it adds come last, so a whole chain of nodes moves. */
gboolean
gt_pass_sink_into_subgraphs (GtCompiler *compiler, GtNode *node, GError **error)
{
  for (int i = 0; i < node->n_captures; i++)
    {
      GtNode *source = (*outer_edge (node, i))->producer;
      gboolean has_moved = FALSE;
      GtGraph *graph;

      for (guint position = 0;
           source != NULL && (graph = gt_node_next_graph (node, &position)) != NULL;)
        {
          /* This bounds the searches, which would be quadratic. */
          if (!gt_compiler_spend (compiler, (gsize) (source->n_inputs + source->n_outputs)
                                                * (node->n_captures + graph->nodes->len)))
            return TRUE;
          if ((*inner_edge (node, graph, i))->n_uses > 0 && belongs_in (node, graph, source))
            {
              copy_into (node, graph, source);
              has_moved = TRUE;
            }
        }
      if (has_moved)
        {
          int n_before = node->n_captures;

          gt_node_drop_unused_captures (node);
          i = MAX (i - (n_before - node->n_captures), -1);
        }
    }
  return TRUE;
}
