#include "gtensor/model/passes/passes.h"

#include "gtensor/base/quota.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/subgraphs.h"

/* Packing takes most of the time. */
#define PACKING_START 0.1

static void
follow_replacements (GtEdge **edges, guint count)
{
  for (guint i = 0; i < count; i++)
    while (edges[i] != NULL && edges[i]->replacement != NULL)
      edges[i] = edges[i]->replacement;
}

static void
count_uses (GtGraph *graph)
{
  for (guint i = 0; i < graph->edges->len; i++)
    {
      ((GtEdge *) graph->edges->pdata[i])->n_uses = 0;
      ((GtEdge *) graph->edges->pdata[i])->reader = NULL;
    }
  follow_replacements ((GtEdge **) graph->outputs->pdata, graph->outputs->len);
  for (guint i = 0; i < graph->outputs->len; i++)
    ((GtEdge *) graph->outputs->pdata[i])->n_uses++;

  /* Going backwards, the uses of a dead node are never counted. */
  for (guint i = graph->nodes->len; i-- > 0;)
    {
      GtNode *node = graph->nodes->pdata[i];

      if (!gt_node_is_used (node))
        node->op = NULL;
      else
        follow_replacements (node->inputs, node->n_inputs);
      for (int input = 0; input < node->n_inputs && node->op != NULL; input++)
        if (node->inputs[input] != NULL)
          {
            node->inputs[input]->n_uses++;
            node->inputs[input]->reader = node;
          }
    }
}

/* Moves the items that stay to the front in their order, and frees the others. */
static void
filter (GPtrArray *array, gboolean (*stays) (gconstpointer item))
{
  guint n_kept = 0;

  for (guint i = 0; i < array->len; i++)
    if (stays (array->pdata[i]))
      {
        gpointer item = array->pdata[i];

        array->pdata[i] = array->pdata[n_kept];
        array->pdata[n_kept++] = item;
      }
  g_ptr_array_set_size (array, (int) n_kept);
}

static gboolean
node_stays (gconstpointer node)
{
  return ((const GtNode *) node)->op != NULL;
}

static gboolean
edge_stays (gconstpointer data)
{
  const GtEdge *edge = data;

  return edge->n_uses > 0 || (edge->producer != NULL && edge->producer->op != NULL);
}

static void
remove_dead (GtGraph *graph)
{
  /* An input stays even if nothing reads it. */
  for (guint i = 0; i < graph->inputs->len; i++)
    ((GtEdge *) graph->inputs->pdata[i])->n_uses++;
  filter (graph->edges, edge_stays);
  for (guint i = 0; i < graph->inputs->len; i++)
    ((GtEdge *) graph->inputs->pdata[i])->n_uses--;
  filter (graph->nodes, node_stays);
  for (guint i = 0; i < graph->edges->len; i++)
    ((GtEdge *) graph->edges->pdata[i])->index = i;
}

static gboolean
visit (GtGraph *graph, GtNode *node, GtPass *pass, GtCompiler *compiler, double done,
       GError **error)
{
  GtGraph *subgraph;

  if (!gt_progress_step (compiler->progress, done, error))
    return FALSE;
  follow_replacements (node->inputs, node->n_inputs);
  compiler->graph = graph;
  if (pass != NULL && !pass (compiler, node, error))
    return FALSE;

  gt_node_inform_subgraphs (node);
  for (guint position = 0; (subgraph = gt_node_next_graph (node, &position)) != NULL;)
    if (!gt_graph_run_pass (subgraph, pass, compiler, done, done, error))
      return FALSE;
  gt_node_drop_unused_captures (node);

  const GtLayerState *layer = gt_node_get_layer (node);
  compiler->has_float16_layers |= layer != NULL && layer->dtype == GT_FLOAT16;
  return TRUE;
}

gboolean
gt_graph_run_pass (GtGraph *graph, GtPass *pass, GtCompiler *compiler, double start, double end,
                   GError **error)
{
  double per_node = (end - start) / MAX (graph->nodes->len, 1);
  gboolean ok = TRUE;
  gsize n_nodes;

  count_uses (graph);

  /* Each node goes back after the pass has seen it, and so after those that the pass adds. */
  g_autofree GtNode **nodes = (GtNode **) g_ptr_array_steal (graph->nodes, &n_nodes);
  for (guint i = 0; i < n_nodes; i++)
    {
      if (ok && nodes[i]->op != NULL)
        ok = visit (graph, nodes[i], pass, compiler, start + i * per_node, error);
      nodes[i]->position = graph->nodes->len;
      g_ptr_array_add (graph->nodes, nodes[i]);
    }
  if (!ok)
    return FALSE;
  count_uses (graph);
  remove_dead (graph);
  return TRUE;
}

gboolean
gt_graph_compile (GtGraph *graph, GHashTable *defaults, const GtProgress *progress, GError **error)
{
  static GtPass *const passes[] = {
    gt_pass_expand,
    gt_pass_drop_identities,
    gt_pass_fold_constants,
    gt_pass_sink_into_subgraphs,
    gt_pass_find_quantized_layers,
    gt_pass_keep_bytes,
    gt_pass_fold_dequantized,
    gt_pass_find_activations,
    gt_pass_find_layer_norms,
    gt_pass_find_attention,
    gt_pass_find_layers,
    gt_pass_widen_float16,
    gt_pass_find_caches,
    gt_pass_fuse_into_layers,
    gt_pass_fuse_requantization,
    gt_pass_find_rearrangements,
    gt_pass_fuse_elementwise,
    gt_pass_merge_siblings,
  };

  const int n_passes = G_N_ELEMENTS (passes);
  GtCompiler compiler = { .progress = progress,
                          .folding_allowance = gt_quota_get_left (),
                          .defaults = defaults };

  for (int i = 0; i < n_passes; i++)
    {
      double done = PACKING_START * i / n_passes;

      if (!gt_graph_run_pass (graph, passes[i], &compiler, done, done, error))
        return FALSE;
    }
  return gt_graph_run_pass (graph, gt_pass_pack_weights, &compiler, PACKING_START, 1, error)
         && gt_graph_run_pass (graph, gt_pass_fuse_blocks, &compiler, 1, 1, error)
         && gt_graph_run_pass (graph, gt_pass_join_in_place, &compiler, 1, 1, error);
}
