/* The time loop of a recurrent layer, in one direction. */
#pragma once

#include "gtensor/cpu/product/packed-weights.h"

typedef enum
{
  GT_GATE_SIGMOID,
  GT_GATE_TANH,
  GT_GATE_RELU,
  GT_GATE_SOFTSIGN,
  GT_GATE_SOFTPLUS,
  GT_GATE_LEAKY_RELU,
  GT_GATE_THRESHOLDED_RELU,
  GT_GATE_ELU,
  GT_GATE_AFFINE,
  GT_GATE_SCALED_TANH,
  GT_GATE_HARD_SIGMOID,
  GT_N_GATE_KINDS
} GtGateKind;

typedef struct
{
  GtGateKind kind;
  double alpha, beta;
} GtGateFunction;

typedef enum
{
  GT_CELL_PLAIN,
  /* Its gates are update, reset and candidate. */
  GT_CELL_GRU,
  /* Its gates are input, output, forget and candidate. */
  GT_CELL_LSTM,
} GtCellKind;

/* The tensors are not empty, and are all float32 or all float64. Their rows are contiguous, but for
 * those of the weights. */
typedef struct
{
  GtCellKind kind;
  /* For the gates, the candidate and an LSTM's output. A plain cell has only the first. */
  GtGateFunction functions[3];
  /* Gate inputs are clamped to ±clip, which may be infinite. */
  double clip;
  gboolean is_reversed;
  /* ONNX's input_forget: an LSTM's forget gate is 1 − its input gate. */
  gboolean couples_gates;

  /* The input projection for each gate, of sizes (steps, batch, gates × units). It is
   * overwritten. */
  GtTensor *gates;
  /* Of sizes (units, gates × units). */
  GtTensor *weights;
  /* Or in float32 these, unless it is a GRU with no late bias. */
  GtPackedWeights *packed_weights;
  /* An LSTM's peepholes for its first three gates, or NULL. */
  GtTensor *peepholes;
  /* For a GRU with ONNX's linear_before_reset, the candidate's recurrent bias. Otherwise NULL. */
  GtTensor *late_bias;
  /* The length of each sequence, or NULL if all are full. An empty one ends in a state of zeros. */
  const gint64 *lengths;

  /* Of sizes (batch, units), and updated. Only an LSTM has cells. */
  GtTensor *hidden, *cells;
  /* Of sizes (steps, batch, units), or NULL. Steps past the end of a sequence are not written. */
  GtTensor *outputs;
} GtRecurrence;

gboolean gt_recurrence_run (const GtRecurrence *recurrence, GError **error);
