/* What the recurrent operators share with the quantized LSTM, and with the pass that packs them. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"
#include "gtensor/model/step.h"

#define GT_ONNX_RECURRENT_ATTRIBUTES                                                               \
  GT_OPTIONAL ("activation_alpha", FLOATS), GT_OPTIONAL ("activation_beta", FLOATS),               \
      GT_OPTIONAL ("activations", STRINGS), GT_OPTIONAL ("clip", FLOAT),                           \
      GT_OPTIONAL ("direction", STRING), GT_OPTIONAL ("hidden_size", INT)

typedef struct
{
  GtObject object;
  /* Those of the input and those of the hidden state, for each of the node's directions. */
  GtPackedWeights *of[2][2];
  /* For each direction, its biases as they are applied. NULL if the node has them as an input. */
  GtTensor *biases[2], *late_biases[2];
} GtRecurrentWeights;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtRecurrentWeights, gt_unref)

GtRecurrentWeights *gt_recurrent_weights_new (void);

/* If @node is an RNN, a GRU or an LSTM with constant weights of float32, moves them into its state.
 */
gboolean gt_onnx_pack_recurrent (GtNode *node, GCancellable *cancellable, GError **error);

/* Runs @step as an LSTM, with @weights in place of inputs 1 and 2. */
gboolean gt_onnx_run_quantized_lstm (GtStep *step, const GtRecurrentWeights *weights,
                                     GError **error);
