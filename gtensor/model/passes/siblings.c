/* Makes one layer of narrow pointwise convolutions of the same input, such as a detector's heads.
 * Each alone would leave most lanes of a vector idle. They become slices of the result. */
#include "gtensor/model/emit.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/model/passes/passes.h"
#include "gtensor/ops/operators.h"

#define MAX_OUTPUTS 16
/* In nodes. */
#define MAX_DISTANCE 64
/* The last in which Slice has its bounds as attributes. */
#define SLICE_OPSET 9

/* The state of such a convolution, if it adds nothing but a bias. */
static const GtLayerState *
match_narrow (const GtNode *node)
{
  const GtLayerState *state = gt_node_get_layer (node);

  return gt_node_is_pointwise (node) && node->n_inputs == 1 && state->dtype == GT_FLOAT32
                 && state->weight != NULL && state->weight->dtype == GT_FLOAT32
                 && state->shape.sizes[0] < MAX_OUTPUTS && state->n_column_ops == 0
                 && !state->has_clamp && state->n_stages == 0
             ? state
             : NULL;
}

static GtTensor *
get_bias (const GtLayerState *state, GError **error)
{
  return state->bias != NULL
             ? gt_ref (state->bias)
             : gt_zeros (GT_INTS (state->shape.sizes[0]), GT_FLOAT32, GT_LAYOUT_STRIDED, error);
}

static GtLayerState *
join_states (const GtLayerState *first, const GtLayerState *second, GError **error)
{
  g_autoptr (GtTensor) first_bias = get_bias (first, error);
  g_autoptr (GtTensor) second_bias = first_bias != NULL ? get_bias (second, error) : NULL;
  if (second_bias == NULL)
    return NULL;

  GtTensor *weights[] = { first->weight, second->weight }, *biases[] = { first_bias, second_bias };
  g_autoptr (GtTensor) weight = gt_cat ((GtTensors){ weights, 2 }, 0, error);
  GtTensor *bias = weight != NULL ? gt_cat ((GtTensors){ biases, 2 }, 0, error) : NULL;
  if (bias == NULL)
    return NULL;

  GtLayerState *state = gt_layer_state_new (gt_tensor_sizes (weight), GT_FLOAT32);
  state->weight = g_steal_pointer (&weight);
  state->bias = bias;
  state->stays_exact = TRUE;
  return state;
}

static void
become_slice (GtNode *node, GtEdge *whole, gint64 start, gint64 end)
{
  gt_node_become (node, gt_onnx_find_op ("", "Slice"), GT_EDGES (whole));
  node->opset = SLICE_OPSET;
  gt_with_ints (node->outputs[0], "axes", GT_INTS (1));
  gt_with_ints (node->outputs[0], "starts", GT_INTS (start));
  gt_with_ints (node->outputs[0], "ends", GT_INTS (end));
}

/* The new layer goes before the earlier one, which is at @index of the graph's nodes. */
static gboolean
merge (GtGraph *graph, guint index, GtNode *node, GError **error)
{
  GtNode *earlier = graph->nodes->pdata[index];
  gint64 n_earlier = gt_node_get_layer (earlier)->shape.sizes[0];
  GtLayerState *state = join_states (gt_node_get_layer (earlier), gt_node_get_layer (node), error);
  if (state == NULL)
    return FALSE;

  GtNode *both = gt_emit_like (&(GtEmitter){ graph, node }, earlier, earlier->op, node->inputs, 1);
  gt_unref (both->state);
  both->state = &state->object;
  g_ptr_array_insert (graph->nodes, (int) index,
                      g_ptr_array_steal_index (graph->nodes, graph->nodes->len - 1));
  become_slice (earlier, both->outputs[0], 0, n_earlier);
  become_slice (node, both->outputs[0], n_earlier, state->shape.sizes[0]);
  return TRUE;
}

gboolean
gt_pass_merge_siblings (GtCompiler *compiler, GtNode *node, GError **error)
{
  const GtLayerState *state = match_narrow (node);
  const GPtrArray *nodes = compiler->graph->nodes;

  for (guint i = nodes->len; state != NULL && i-- > 0 && nodes->len - i <= MAX_DISTANCE;)
    {
      const GtNode *earlier = nodes->pdata[i];
      const GtLayerState *other = match_narrow (earlier);

      if (other != NULL && earlier->inputs[0] == node->inputs[0]
          && other->shape.sizes[1] == state->shape.sizes[1]
          && other->shape.sizes[0] + state->shape.sizes[0] <= MAX_OUTPUTS
          && gt_compiler_spend (compiler, gt_tensor_n_bytes (other->weight)
                                              + gt_tensor_n_bytes (state->weight)))
        return merge (compiler->graph, i, node, error);
    }
  return TRUE;
}
