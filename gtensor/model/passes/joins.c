/* Has convolutions write their results where a Concat would copy them. */
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/model/passes/match.h"
#include "gtensor/model/passes/passes.h"

#define MAX_PIECES 32
/* How many nodes back a count of channels is looked for. */
#define MAX_DEPTH 8
/* In nodes. The whole is held from its first writer on, which across a U-Net raises the peak. */
#define MAX_DISTANCE 16

static const char *const channel_keepers[] = { "Add",
                                               "AveragePool",
                                               "BatchNormalization",
                                               "HardSwish",
                                               "InstanceNormalization",
                                               "LeakyRelu",
                                               "MaxPool",
                                               "Mul",
                                               "PRelu",
                                               "Relu",
                                               "Resize",
                                               "Swish",
                                               "Upsample",
                                               NULL };

static gboolean
is_along_channels (const GtNode *node)
{
  return gt_node_get_int (node, "axis", 0) == 1;
}

/* 0 if it is not known. A wrong guess costs only time. */
static gint64
guess_channels (const GtEdge *edge, int depth)
{
  const GtNode *node = edge != NULL && depth < MAX_DEPTH ? edge->producer : NULL;
  const GtLayerState *layer = gt_node_get_layer (node);

  if (node == NULL)
    return 0;
  if (layer != NULL)
    return layer->shape.rank > 2 ? layer->shape.sizes[0] : 0;
  if (node->op == &gt_fused_join)
    {
      GtInts channels = gt_node_get_ints (node, "channels");
      gint64 total = 0;

      for (gsize i = 0; i < channels.length; i++)
        total += channels.values[i];
      return total <= G_MAXINT32 ? total : 0;
    }
  if (gt_node_is (node, "Split") && is_along_channels (node))
    return guess_channels (node->inputs[0], depth + 1) / node->n_outputs;
  return g_strv_contains (channel_keepers, node->op->name)
             ? guess_channels (gt_node_input (node, 0), depth + 1)
             : 0;
}

/* Lists the inputs of a Concat, with all outputs of a Split in their order as the input of that. */
static int
list_pieces (const GtNode *node, GtEdge **pieces)
{
  int count = 0;

  for (int i = 0; i < node->n_inputs; i++)
    {
      const GtNode *split = node->inputs[i] != NULL ? node->inputs[i]->producer : NULL;
      gboolean is_undone =
          split != NULL && gt_node_is (split, "Split") && is_along_channels (split)
          && i + split->n_outputs <= node->n_inputs
          && memcmp (split->outputs, node->inputs + i, split->n_outputs * sizeof (GtEdge *)) == 0;

      pieces[count++] = is_undone ? split->inputs[0] : node->inputs[i];
      i += is_undone ? split->n_outputs - 1 : 0;
    }
  return count;
}

static gboolean
can_write_in_place (const GtGraph *graph, const GtNode *node)
{
  const GtLayerState *state = gt_node_get_layer (node);

  return state != NULL && node->op == &gt_fused_convolution && state->dtype == GT_FLOAT32
         && !gt_node_is_integer_layer (node) && state->place.total_channels == 0
         && graph->nodes->len - node->position <= MAX_DISTANCE;
}

/* The earliest of those that make the pieces, or NULL. */
static GtNode *
find_first_writer (const GtGraph *graph, GtEdge *const *pieces, int n_pieces)
{
  GtNode *first = NULL;

  for (int i = 0; i < n_pieces; i++)
    if (can_write_in_place (graph, pieces[i]->producer)
        && (first == NULL || pieces[i]->producer->position < first->position))
      first = pieces[i]->producer;
  return first;
}

gboolean
gt_pass_join_in_place (GtCompiler *compiler, GtNode *node, GError **error)
{
  GtEdge *pieces[MAX_PIECES + 1];
  gint64 channels[MAX_PIECES], total = 0;

  if (!gt_node_is (node, "Concat") || !is_along_channels (node) || node->n_inputs > MAX_PIECES)
    return TRUE;

  int n_pieces = list_pieces (node, pieces);
  for (int i = 0; i < n_pieces; total += channels[i++])
    if ((channels[i] = guess_channels (pieces[i], 0)) == 0)
      return TRUE;

  GtNode *first = find_first_writer (compiler->graph, pieces, n_pieces);
  if (first == NULL)
    return TRUE;

  GtEdge *whole = pieces[n_pieces] = gt_graph_add_edge (compiler->graph, node->outputs[0]->name);
  first->outputs = g_renew (GtEdge *, first->outputs, first->n_outputs = 2);
  gt_node_set_output (first, 1, whole);
  for (gint64 i = 0, start = 0; i < n_pieces; start += channels[i++])
    if (can_write_in_place (compiler->graph, pieces[i]->producer))
      {
        GtNode *layer = pieces[i]->producer;

        gt_node_get_layer (layer)->place = (GtJoinPlace){ start, total };
        if (layer != first)
          gt_node_take_over_layer (layer, layer, GT_LAYER_WHOLE, whole);
      }
  gt_node_take_over (node, node, &gt_fused_join, pieces, n_pieces + 1);
  gt_with_ints (node->outputs[0], "channels", (GtInts){ channels, n_pieces });
  return TRUE;
}
