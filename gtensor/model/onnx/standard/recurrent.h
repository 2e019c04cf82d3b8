/* What the recurrent operators share with the quantized LSTM. */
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
} GtRecurrentWeights;

/* Runs @step as an LSTM, with @weights in place of inputs 1 and 2. */
gboolean gt_onnx_run_quantized_lstm (GtStep *step, const GtRecurrentWeights *weights,
                                     GError **error);
