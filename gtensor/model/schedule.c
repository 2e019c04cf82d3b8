#include "gtensor/model/schedule.h"

#include "gtensor/model/fused/layer.h"

/* Rough costs, for progress. Sizes are not known yet, but the nodes with weights take most time. */
#define COST_OF_SHAPE_NODE 1
#define COST_OF_NODE 20
#define COST_OF_LAYER 400
#define MIN_LAYER_ELEMENTS 256
#define LIKELY_ITERATIONS 10

typedef struct
{
  gboolean follows_from_sizes;
  gboolean is_kept;
  gboolean is_read_later;
  int plan_slot;
} EdgeFacts;

static void
schedule_dispose (GtObject *object)
{
  GtSchedule *schedule = (GtSchedule *) object;

  g_hash_table_unref (schedule->constant_storages);
  g_free (schedule->tasks);
  g_free (schedule->uses);
}

static const GtObjectClass schedule_class = { .dispose = schedule_dispose };

static gboolean
is_variable (const GtEdge *edge)
{
  return edge != NULL && !gt_edge_is_constant (edge);
}

/* Later nodes write into the whole of a join, so each run needs its own. */
static gboolean
writes_into_join (const GtNode *node)
{
  const GtLayerState *layer = gt_node_get_layer (node);

  return layer != NULL && layer->place.total_channels > 0;
}

/* Also notes in @facts which of the node's edges a plan must cache, and whether its outputs depend
 * only on sizes. */
static GtTaskKind
classify (const GtNode *node, EdgeFacts *facts)
{
  int n_variables = 0, n_from_sizes = 0;
  guint position = 0;

  for (int i = 0; i < node->n_inputs; i++)
    if (is_variable (node->inputs[i]))
      {
        n_variables++;
        n_from_sizes += facts[node->inputs[i]->index].follows_from_sizes;
      }

  /* A node with only constant inputs was too large to fold, so it is not cached either. */
  gboolean can_plan = n_variables > 0
                      && !(node->op->flags & (GT_NODE_IS_RANDOM | GT_NODE_TAKES_VALUES))
                      && gt_node_next_graph (node, &position) == NULL && !writes_into_join (node);
  GtTaskKind kind = !can_plan                               ? GT_TASK_PLAIN
                    : n_from_sizes == n_variables           ? GT_TASK_PLANNED
                    : node->op->flags & GT_NODE_READS_SIZES ? GT_TASK_GUARD
                                                            : GT_TASK_PLAIN;

  /* A planned node runs when one input differs from the plan, and then needs the others. */
  for (int i = 0; i < node->n_inputs; i++)
    if (is_variable (node->inputs[i]) && (kind != GT_TASK_PLANNED || n_variables > 1))
      facts[node->inputs[i]->index].is_kept = TRUE;
  for (int i = 0; i < node->n_outputs; i++)
    if (node->outputs[i] != NULL)
      facts[node->outputs[i]->index] = (EdgeFacts){ .follows_from_sizes = kind != GT_TASK_PLAIN,
                                                    .is_kept = kind == GT_TASK_GUARD };
  return kind;
}

static double
estimate_cost (const GtTask *task)
{
  const GtNode *node = task->node;
  double cost = task->kind != GT_TASK_PLAIN ? COST_OF_SHAPE_NODE
                : node->state != NULL       ? COST_OF_LAYER
                                            : COST_OF_NODE;
  guint position = 0;

  for (int i = 0; task->kind == GT_TASK_PLAIN && i < node->n_inputs; i++)
    {
      const GtTensor *constant = gt_edge_tensor (node->inputs[i]);

      if (constant != NULL && constant->rank > 1 && constant->numel >= MIN_LAYER_ELEMENTS)
        cost = COST_OF_LAYER;
    }
  for (const GtGraph *graph; (graph = gt_node_next_graph (node, &position)) != NULL;)
    cost += gt_graph_get_schedule (graph)->cost
            * (graph == gt_node_get_graph (node, "body") ? LIKELY_ITERATIONS : 0.5);
  return cost;
}

/* Call it in reverse order of the nodes, so that it meets each value's last use first. Writes the
 * uses just before @end, and returns the first. */
static GtUse *
add_uses (GtUse *end, GtEdge *const *edges, gsize n_edges, EdgeFacts *facts)
{
  while (n_edges-- > 0)
    {
      const GtEdge *edge = edges[n_edges];

      *--end = (GtUse){ .edge = edge, .plan_slot = -1, .is_last = TRUE };
      if (edge != NULL)
        {
          end->plan_slot = facts[edge->index].plan_slot;
          end->is_last = !facts[edge->index].is_read_later;
          facts[edge->index].is_read_later = TRUE;
        }
    }
  return end;
}

static void
assign_plan_slots (GtSchedule *schedule, const GtGraph *graph, EdgeFacts *facts)
{
  for (guint i = 0; i < graph->outputs->len; i++)
    facts[((GtEdge *) graph->outputs->pdata[i])->index].is_kept = TRUE;
  for (guint i = 0; i < graph->edges->len; i++)
    {
      const GtTensor *constant = gt_edge_tensor (graph->edges->pdata[i]);

      facts[i].plan_slot =
          facts[i].follows_from_sizes && facts[i].is_kept ? (int) schedule->n_plan_slots++ : -1;
      if (constant != NULL)
        g_hash_table_add (schedule->constant_storages, constant->storage);
    }
}

void
gt_graph_schedule (GtGraph *graph)
{
  GtSchedule *schedule = gt_object_new0 (&schedule_class, sizeof *schedule);
  g_autofree EdgeFacts *facts = g_new0 (EdgeFacts, graph->edges->len + 1);
  guint n_nodes = graph->nodes->len;
  gsize n_uses = graph->outputs->len;

  schedule->tasks = g_new0 (GtTask, n_nodes + 1);
  schedule->constant_storages = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < n_nodes; i++)
    {
      const GtNode *node = graph->nodes->pdata[i];
      GtTask *task = &schedule->tasks[i];
      guint position = 0;

      for (GtGraph *subgraph; (subgraph = gt_node_next_graph (node, &position)) != NULL;)
        if (subgraph->schedule == NULL)
          gt_graph_schedule (subgraph);
      *task = (GtTask){ .node = node, .kind = classify (node, facts), .start = schedule->cost };
      schedule->cost += estimate_cost (task);
      schedule->n_planned_tasks += task->kind == GT_TASK_PLANNED;
      schedule->max_operands = MAX (schedule->max_operands, node->n_inputs + node->n_outputs);
      n_uses += node->n_inputs + node->n_outputs;
    }
  assign_plan_slots (schedule, graph, facts);

  schedule->uses = g_new (GtUse, n_uses + 1);
  schedule->tasks[n_nodes] = (GtTask){
    .inputs = add_uses (schedule->uses + n_uses, (GtEdge **) graph->outputs->pdata,
                        graph->outputs->len, facts),
    .start = 1,
  };
  for (guint i = n_nodes; i-- > 0;)
    {
      GtTask *task = &schedule->tasks[i];

      task->outputs = add_uses (task[1].inputs, task->node->outputs, task->node->n_outputs, facts);
      task->inputs = add_uses (task->outputs, task->node->inputs, task->node->n_inputs, facts);
      task->start /= schedule->cost;
    }
  graph->schedule = &schedule->object;
}
