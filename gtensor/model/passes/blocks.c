/* Joins a depthwise convolution with the pointwise ones before and after it. */
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/model/passes/passes.h"

/* The state of a two-dimensional float32 convolution that is not a block already. */
static GtLayerState *
match_convolution (const GtNode *node)
{
  GtLayerState *state = gt_node_get_layer (node);

  return state != NULL && node->op == &gt_fused_convolution && state->packed->shape.rank == 4
                 && state->dtype == GT_FLOAT32 && state->depthwise == NULL
                 && !gt_node_is_integer_layer (node)
             ? state
             : NULL;
}

static gboolean
is_pointwise (const GtNode *node)
{
  return match_convolution (node) != NULL && gt_node_is_pointwise (node);
}

static gboolean
is_depthwise (const GtLayerState *state)
{
  return state != NULL && state->packed->is_depthwise
         && state->packed->n_outputs == state->packed->n_channels;
}

/* The convolution that feeds @node alone, if it has no residual and the channels match. */
static GtNode *
match_feeder (const GtNode *node)
{
  const GtEdge *edge = node->inputs[0];
  const GtLayerState *feeder = edge->n_uses == 1 ? match_convolution (edge->producer) : NULL;
  const GtPackedWeights *packed = gt_node_get_layer (node)->packed;

  return feeder != NULL && gt_node_input (edge->producer, 1) == NULL
                 && feeder->packed->shape.sizes[0] == packed->groups * packed->n_channels
             ? edge->producer
             : NULL;
}

static void
take_expansion (GtNode *depthwise)
{
  GtNode *first = match_feeder (depthwise);

  if (!is_pointwise (first) || gt_node_get_layer (first)->packed->is_depthwise)
    return;
  gt_node_get_layer (depthwise)->expansion = gt_ref (first->state);
  gt_node_take_over_layer (depthwise, depthwise, GT_LAYER_INPUT, first->inputs[0]);
}

static void
take_depthwise (GtNode *node)
{
  GtNode *depthwise = match_feeder (node);
  if (!is_depthwise (gt_node_get_layer (depthwise)))
    return;

  GtLayerState *state = gt_ref (node->state);

  /* The block has the depthwise convolution's attributes. */
  gt_node_take_over (node, depthwise, node->op,
                     GT_EDGES (depthwise->inputs[0], gt_node_input (node, 1)));
  state->depthwise = (GtLayerState *) node->state;
  state->expansion = g_steal_pointer (&state->depthwise->expansion);
  node->state = &state->object;
}

gboolean
gt_pass_fuse_blocks (GtCompiler *compiler, GtNode *node, GError **error)
{
  if (is_depthwise (match_convolution (node)))
    take_expansion (node);
  else if (is_pointwise (node))
    take_depthwise (node);
  return TRUE;
}
