/* An LSTM with 8-bit weights, whose input and hidden state are quantized as it goes. */
#include "gtensor/model/onnx/microsoft/microsoft.h"
#include "gtensor/model/onnx/standard/recurrent.h"

#define N_INPUTS 12
/* The weights of the input, and then those of the hidden state. */
#define WEIGHTS(side) (1 + (side))
#define SCALES(side) (8 + 2 * (side))
#define ZERO_POINTS(side) (9 + 2 * (side))

static gboolean
check_side (const GtStep *step, int side, GError **error)
{
  const GtTensor *weights = gt_step_tensor (step, WEIGHTS (side));
  gint64 n_directions =
      g_str_equal (gt_node_get_string (step->node, "direction", ""), "bidirectional") ? 2 : 1;

  if (!gt_step_expect_sizes (
          step, WEIGHTS (side),
          GT_INTS (n_directions, MAX (weights->sizes[1], 1), MAX (weights->sizes[2], 1)), error))
    return FALSE;
  for (int i = SCALES (side); i <= ZERO_POINTS (side); i++)
    if (!gt_step_expect_sizes (step, i,
                               (GtInts){ (gint64[]){ n_directions, weights->sizes[2] },
                                         gt_step_tensor (step, i)->rank == 2 ? 2 : 1 },
                               error))
      return FALSE;
  return gt_step_expect_dtype (step, SCALES (side), GT_FLOAT32, error)
         && gt_step_expect_dtype_of (step, ZERO_POINTS (side), WEIGHTS (side), error);
}

static GtPackedWeights *
pack_one (const GtStep *step, int side, int direction, GError **error)
{
  g_autoptr (GtTensor) levels =
      gt_select (gt_step_tensor (step, WEIGHTS (side)), 0, direction, error);
  g_autoptr (GtTensor) scales =
      levels != NULL ? gt_select (gt_step_tensor (step, SCALES (side)), 0, direction, error) : NULL;
  g_autoptr (GtTensor) zero_points =
      scales != NULL ? gt_select (gt_step_tensor (step, ZERO_POINTS (side)), 0, direction, error)
                     : NULL;

  return zero_points != NULL && gt_replace (&levels, gt_transpose (levels, 0, 1, error))
             ? gt_packed_weights_new_quantized (levels, 1, FALSE, scales, zero_points, NULL, error)
             : NULL;
}

static GtObject *
pack (const GtStep *step, GError **error)
{
  g_autoptr (GtRecurrentWeights) weights = gt_recurrent_weights_new ();

  if (!gt_step_expect (
          step,
          GT_INPUTS ({ GT_ANY_FLOAT }, { GT_ANY_8_BIT, .rank = 3 }, { GT_ANY_8_BIT, .rank = 3 }),
          error)
      || !check_side (step, 0, error) || !check_side (step, 1, error))
    return NULL;
  for (int side = 0; side < 2; side++)
    for (int direction = 0; direction < gt_step_tensor (step, WEIGHTS (side))->sizes[0];
         direction++)
      if ((weights->of[side][direction] = pack_one (step, side, direction, error)) == NULL)
        return NULL;
  return (GtObject *) g_steal_pointer (&weights);
}

static gboolean
run (GtStep *step, GError **error)
{
  g_autoptr (GtObject) weights =
      step->node->state != NULL ? gt_ref (step->node->state) : pack (step, error);

  return weights != NULL
         && gt_onnx_run_quantized_lstm (step, (GtRecurrentWeights *) weights, error);
}

/* Constant weights are packed once, and then dropped. What fails is left for the run to report. */
static void
pack_constants (GtEmitter *emitter)
{
  GtNode *node = emitter->node;
  GtValue values[N_INPUTS];
  GtEdge *others[N_INPUTS] = { NULL };

  for (int i = 0; i < N_INPUTS; i++)
    {
      gboolean is_packed = i == WEIGHTS (0) || i == WEIGHTS (1) || i >= SCALES (0);

      if (is_packed && gt_edge_tensor (IN (i)) == NULL)
        return;
      values[i] = is_packed ? IN (i)->constant : GT_NONE;
      others[i] = is_packed ? NULL : IN (i);
    }
  if ((node->state = pack (&(GtStep){ node, values }, NULL)) != NULL)
    gt_node_take_over (node, node, node->op, others, N_INPUTS);
}

const GtNodeOp gt_microsoft_lstm[] = {
  { "DynamicQuantizeLSTM", MICROSOFT, .n_inputs = 3, .n_optional_inputs = N_INPUTS - 3,
    .also_required = 0xf << SCALES (0), .n_extra_outputs = 2, .run = run, .expand = pack_constants,
    GT_ATTRIBUTES (GT_ONNX_RECURRENT_ATTRIBUTES, GT_OPTIONAL ("input_forget", INT)) },
  { NULL },
};
