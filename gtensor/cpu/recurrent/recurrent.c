/* A step is a matrix product for the whole batch, and then the elementwise kernels on one
 * sequence's rows after another, which stay in the first-level cache. */
#include "gtensor/cpu/recurrent/recurrent.h"

#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/matmul.h"

#include <math.h>
#include <string.h>

GT_ISA_DECLARE (GtKernel, gt_kernel_abs);
GT_ISA_DECLARE (GtKernel, gt_kernel_add);
GT_ISA_DECLARE (GtKernel, gt_kernel_div);
GT_ISA_DECLARE (GtKernel, gt_kernel_elu);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu);
GT_ISA_DECLARE (GtKernel, gt_kernel_maximum);
GT_ISA_DECLARE (GtKernel, gt_kernel_minimum);
GT_ISA_DECLARE (GtKernel, gt_kernel_mul);
GT_ISA_DECLARE (GtKernel, gt_kernel_relu);
GT_ISA_DECLARE (GtKernel, gt_kernel_sigmoid);
GT_ISA_DECLARE (GtKernel, gt_kernel_sign);
GT_ISA_DECLARE (GtKernel, gt_kernel_softplus);
GT_ISA_DECLARE (GtKernel, gt_kernel_sub);
GT_ISA_DECLARE (GtKernel, gt_kernel_tanh);

#define KERNEL(name) GT_ISA_SELECT (gt_kernel_##name)

typedef struct
{
  const GtRecurrence *layer;
  GtDType dtype;
  gint64 n_units, row_bytes;
  /* The hidden state times the weights, added to the gates of step 0. */
  GtMatmul product;
  /* A row for each sequence, and one more for the gate functions. */
  GtTile scratch;
  char *spare;
  gint64 step;
} Loop;

/* The rows of one sequence at the current step. */
typedef struct
{
  char *gates[4];
  char *hidden, *cell, *scratch;
} Rows;

/* @b is NULL for a kernel of one input. */
static void
combine (const Loop *loop, const GtKernel *kernel, char *out, char *a, char *b)
{
  gint64 size = gt_dtype_size (loop->dtype);

  kernel->loops[loop->dtype]((char *[]){ out, a, b }, (gint64[]){ size, size, size },
                             loop->n_units);
}

static void
update (const Loop *loop, const GtKernel *kernel, char *row, double operand)
{
  gint64 size = gt_dtype_size (loop->dtype);
  float single = (float) operand;

  kernel->loops[loop->dtype](
      (char *[]){ row, row, loop->dtype == GT_FLOAT32 ? (char *) &single : (char *) &operand },
      (gint64[]){ size, size, 0 }, loop->n_units);
}

static void
add_product (const Loop *loop, char *row, char *a, char *b)
{
  combine (loop, KERNEL (mul), loop->spare, a, b);
  combine (loop, KERNEL (add), row, row, loop->spare);
}

static void
clamp (const Loop *loop, char *row, double lowest, double highest)
{
  update (loop, KERNEL (maximum), row, lowest);
  update (loop, KERNEL (minimum), row, highest);
}

static void
apply_function (const Loop *loop, const GtGateFunction *function, char *row)
{
  switch (function->kind)
    {
    case GT_GATE_SIGMOID:
      combine (loop, KERNEL (sigmoid), row, row, NULL);
      break;
    case GT_GATE_TANH:
      combine (loop, KERNEL (tanh), row, row, NULL);
      break;
    case GT_GATE_RELU:
      combine (loop, KERNEL (relu), row, row, NULL);
      break;
    case GT_GATE_SOFTSIGN:
      combine (loop, KERNEL (abs), loop->spare, row, NULL);
      update (loop, KERNEL (add), loop->spare, 1);
      combine (loop, KERNEL (div), row, row, loop->spare);
      break;
    case GT_GATE_SOFTPLUS:
      update (loop, KERNEL (softplus), row, 1);
      break;
    case GT_GATE_LEAKY_RELU:
      update (loop, KERNEL (leaky_relu), row, function->alpha);
      break;
    case GT_GATE_THRESHOLDED_RELU:
      memcpy (loop->spare, row, loop->row_bytes);
      update (loop, KERNEL (sub), loop->spare, function->alpha);
      combine (loop, KERNEL (sign), loop->spare, loop->spare, NULL);
      update (loop, KERNEL (add), loop->spare, 1);
      update (loop, KERNEL (minimum), loop->spare, 1);
      combine (loop, KERNEL (mul), row, row, loop->spare);
      break;
    case GT_GATE_ELU:
      update (loop, KERNEL (elu), row, function->alpha);
      break;
    case GT_GATE_SCALED_TANH:
      update (loop, KERNEL (mul), row, function->beta);
      combine (loop, KERNEL (tanh), row, row, NULL);
      update (loop, KERNEL (mul), row, function->alpha);
      break;
    default:
      update (loop, KERNEL (mul), row, function->alpha);
      update (loop, KERNEL (add), row, function->beta);
      if (function->kind == GT_GATE_HARD_SIGMOID)
        clamp (loop, row, 0, 1);
    }
}

static void
activate (const Loop *loop, int function, char *gate)
{
  if (loop->layer->clip < INFINITY)
    clamp (loop, gate, -loop->layer->clip, loop->layer->clip);
  apply_function (loop, &loop->layer->functions[function], gate);
}

static void
finish_plain (const Loop *loop, const Rows *rows)
{
  activate (loop, 0, rows->gates[0]);
  memcpy (rows->hidden, rows->gates[0], loop->row_bytes);
}

enum
{
  UPDATE,
  RESET,
  GRU_CANDIDATE
};

/* Leaves in the scratch row the input of the candidate's recurrent product, or with a late bias,
 * the bias that the product is added to. */
static void
start_gru (const Loop *loop, const Rows *rows)
{
  activate (loop, 0, rows->gates[UPDATE]);
  activate (loop, 0, rows->gates[RESET]);
  if (loop->layer->late_bias != NULL)
    memcpy (rows->scratch, gt_tensor_data (loop->layer->late_bias), loop->row_bytes);
  else
    combine (loop, KERNEL (mul), rows->scratch, rows->gates[RESET], rows->hidden);
}

static void
finish_gru (const Loop *loop, const Rows *rows)
{
  char *candidate = rows->gates[GRU_CANDIDATE];

  if (loop->layer->late_bias != NULL)
    add_product (loop, candidate, rows->gates[RESET], rows->scratch);
  activate (loop, 1, candidate);
  combine (loop, KERNEL (sub), rows->hidden, rows->hidden, candidate);
  combine (loop, KERNEL (mul), rows->hidden, rows->hidden, rows->gates[UPDATE]);
  combine (loop, KERNEL (add), rows->hidden, rows->hidden, candidate);
}

enum
{
  INPUT,
  OUTPUT,
  FORGET,
  LSTM_CANDIDATE
};

static void
open_gate (const Loop *loop, const Rows *rows, int gate)
{
  if (loop->layer->peepholes != NULL)
    add_product (loop, rows->gates[gate], rows->cell,
                 (char *) gt_tensor_data (loop->layer->peepholes) + gate * loop->row_bytes);
  activate (loop, 0, rows->gates[gate]);
}

static void
finish_lstm (const Loop *loop, const Rows *rows)
{
  open_gate (loop, rows, INPUT);
  activate (loop, 1, rows->gates[LSTM_CANDIDATE]);
  if (loop->layer->couples_gates)
    combine (loop, KERNEL (sub), rows->gates[LSTM_CANDIDATE], rows->gates[LSTM_CANDIDATE],
             rows->cell);
  else
    {
      open_gate (loop, rows, FORGET);
      combine (loop, KERNEL (mul), rows->cell, rows->cell, rows->gates[FORGET]);
    }
  add_product (loop, rows->cell, rows->gates[INPUT], rows->gates[LSTM_CANDIDATE]);
  open_gate (loop, rows, OUTPUT);
  memcpy (rows->hidden, rows->cell, loop->row_bytes);
  apply_function (loop, &loop->layer->functions[2], rows->hidden);
  combine (loop, KERNEL (mul), rows->hidden, rows->hidden, rows->gates[OUTPUT]);
}

/* The row of a sequence in a tensor of rank 2, or at the current step in one of rank 3. */
static char *
get_row (const Loop *loop, const GtTensor *tensor, gint64 sequence)
{
  gint64 offset = sequence * tensor->strides[tensor->rank - 2]
                  + (tensor->rank == 3 ? loop->step * tensor->strides[0] : 0);

  return (char *) gt_tensor_data (tensor) + offset * gt_dtype_size (loop->dtype);
}

typedef void (*RowsFunc) (const Loop *loop, const Rows *rows);

static void
for_each_sequence (const Loop *loop, RowsFunc func, const GtTensor *outputs)
{
  const GtRecurrence *layer = loop->layer;

  for (gint64 i = 0; i < layer->hidden->sizes[0]; i++)
    {
      Rows rows = { .gates = { get_row (loop, layer->gates, i) },
                    .hidden = get_row (loop, layer->hidden, i),
                    .cell = layer->cells != NULL ? get_row (loop, layer->cells, i) : NULL,
                    .scratch = gt_tile_at (&loop->scratch, 0, i).data };

      if (layer->lengths != NULL && loop->step >= layer->lengths[i])
        continue;
      for (gint64 gate = 1; gate * loop->n_units < layer->gates->sizes[2]; gate++)
        rows.gates[gate] = rows.gates[gate - 1] + loop->row_bytes;
      func (loop, &rows);
      if (outputs != NULL)
        memcpy (get_row (loop, outputs, i), rows.hidden, loop->row_bytes);
    }
}

/* Leaves a GRU as start_gru() and the candidate's product would. */
static gboolean
add_packed_product (const Loop *loop, GError **error)
{
  const GtRecurrence *layer = loop->layer;
  gboolean is_gru = layer->kind == GT_CELL_GRU;
  GtLayer product = { layer->packed_weights, .activation = GT_NO_ACTIVATION, .may_lower = TRUE,
                      .runs_backwards = loop->step % 2 == 1 };
  g_autoptr (GtTensor) terms = gt_layer_multiply (&product, layer->hidden, error);

  for (gint64 i = 0; terms != NULL && i < terms->sizes[0]; i++)
    {
      char *gates = get_row (loop, layer->gates, i), *row = get_row (loop, terms, i);

      for (gint64 gate = 0; gate * loop->n_units < terms->sizes[1];
           gate++, gates += loop->row_bytes, row += loop->row_bytes)
        if (is_gru && gate == GRU_CANDIDATE)
          combine (loop, KERNEL (add), gt_tile_at (&loop->scratch, 0, i).data,
                   gt_tensor_data (layer->late_bias), row);
        else
          {
            combine (loop, KERNEL (add), gates, gates, row);
            if (is_gru)
              activate (loop, 0, gates);
          }
    }
  return terms != NULL;
}

static gboolean
run_step (const Loop *loop, GError **error)
{
  static const RowsFunc finishers[] = { finish_plain, finish_gru, finish_lstm };
  const GtRecurrence *layer = loop->layer;
  GtMatmul product = loop->product;

  product.first.c.data = get_row (loop, layer->gates, 0);
  if (layer->kind == GT_CELL_GRU && layer->weights != NULL)
    {
      GtGemm candidate =
          gt_gemm_columns (&product.first, GRU_CANDIDATE * loop->n_units, loop->n_units);

      product.first.n = GRU_CANDIDATE * loop->n_units;
      if (!gt_matmul_run (&product, error))
        return FALSE;
      for_each_sequence (loop, start_gru, NULL);
      *(layer->late_bias != NULL ? &candidate.c : &candidate.a) = loop->scratch;
      product.first = candidate;
    }
  if (!(layer->weights != NULL ? gt_matmul_run (&product, error)
                               : add_packed_product (loop, error)))
    return FALSE;
  for_each_sequence (loop, finishers[layer->kind], layer->outputs);
  return TRUE;
}

gboolean
gt_recurrence_run (const GtRecurrence *layer, GError **error)
{
  gint64 n_steps = layer->gates->sizes[0];
  gint64 n_sequences = layer->hidden->sizes[0];
  Loop loop = { layer, layer->hidden->dtype, layer->hidden->sizes[1] };
  g_autoptr (GtTensor) scratch =
      gt_tensor_new (loop.dtype, GT_INTS (n_sequences + 1, loop.n_units), error);
  GtGeometry first_step = { .rank = 2,
                            .offset = layer->gates->offset,
                            .sizes = { n_sequences, layer->gates->sizes[2] },
                            .strides = { layer->gates->strides[1], 1 } };
  g_autoptr (GtTensor) gates =
      scratch != NULL ? gt_tensor_new_view (layer->gates, &first_step, error) : NULL;

  if (gates == NULL)
    return FALSE;
  /* The rows of sequences that have not begun still go through the products. */
  gt_cpu_fill_int (scratch, 0);
  loop.row_bytes = loop.n_units * gt_dtype_size (loop.dtype);
  loop.scratch = gt_tile_packed (gt_tensor_data (scratch), loop.dtype, loop.n_units);
  loop.spare = gt_tile_at (&loop.scratch, 0, n_sequences).data;
  if (layer->weights != NULL)
    gt_matmul_init (&loop.product, gates, layer->hidden, layer->weights);
  loop.product.first.accumulates = TRUE;

  for (gint64 i = 0; i < n_steps; i++)
    {
      loop.step = layer->is_reversed ? n_steps - 1 - i : i;
      if (!run_step (&loop, error))
        return FALSE;
    }
  for (gint64 i = 0; i < n_sequences && layer->lengths != NULL; i++)
    if (layer->lengths[i] == 0)
      {
        memset (get_row (&loop, layer->hidden, i), 0, loop.row_bytes);
        if (layer->cells != NULL)
          memset (get_row (&loop, layer->cells, i), 0, loop.row_bytes);
      }
  return TRUE;
}
