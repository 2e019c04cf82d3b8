/* Float32 rows times float32 weights. */
#include "gtensor/cpu/product/kernels/panel.h"

/* For each column. */
#define MIN_DOT_TERMS ((gint64) MAX (2 * LANES, 16))
#define MAX_DOT_WEIGHTS 4096
/* How far one row's weights are prefetched. */
#define TERMS_AHEAD 8
/* Three taps of three channels. */
#define RGB_RUN 9

INLINE void
multiply_floats (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                 gint64 length, int n_rows, int n_vectors)
{
  Lookahead ahead = strip->ahead;

  for (; n_strips > 0; n_strips--)
    {
      const Vector *weights = (const Vector *) panel->weights;
      const char *starts[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2] = { 0 };

      begin_strip (rows, strip, starts, n_rows);
      EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
      for (gint64 run = 0; run < rows->n_runs; run++, weights += 2 * length)
        {
          gint64 first = rows->run_offsets[run] >> 2;

          add_products (sums, (const float *const *) starts, first, first + length, weights, 2,
                        &ahead, n_rows, n_vectors);
        }
      join_odd_terms (sums, n_rows, n_vectors);
      finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
    }
  strip->ahead = ahead;
}

/* For one vector of columns and whole strips, if most weights fit the registers beside the sums. */
INLINE void
multiply_by_held_weights (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                          gint64 n_strips, int n_runs, int length)
{
  const int n_rows = STRIP_ROWS, n_vectors = 1;
  const int n_held = MIN (N_VECTOR_REGISTERS - 2 - 2 * STRIP_ROWS, n_runs * length);
  const Vector *weights = (const Vector *) panel->weights;
  Vector held[N_VECTOR_REGISTERS];
  Strip at = *strip;

  WHOLLY_UNROLLED
  for (gint64 term = 0; term < n_held; term++)
    held[term] = weights[2 * term];
  for (; n_strips > 0; n_strips--)
    {
      const char *starts[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2] = { 0 };

      begin_strip (rows, &at, starts, n_rows);
      EACH_SUM sums[row][0] = *(const Vector *) at.bias;
      WHOLLY_UNROLLED
      for (gint64 term = 0; term < (gint64) n_runs * length; term++)
        {
          gint64 offset = rows->run_offsets[term / length];
          Vector weight = term < n_held ? held[term] : weights[2 * term];

          EACH_SUM sums[row][term % 2] =
              add_product (sums[row][term % 2],
                           splat (((const float *) (starts[row] + offset))[term % length]), weight);
        }
      join_odd_terms (sums, n_rows, n_vectors);
      finish_strip (panel, &at, sums, n_rows, n_vectors, 0);
    }
  *strip = at;
}

static void
multiply_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  /* Nearly every network for images begins so. */
  if (count == STRIP_ROWS && rows->run_length == RGB_RUN)
    return multiply_floats (rows, panel, strip, n_strips, RGB_RUN, STRIP_ROWS, 2);
  WITH_CONSTANT_ROWS (count,
                      multiply_floats (rows, panel, strip, n_strips, rows->run_length, n_rows, 2))
}

static void
multiply_narrow_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                        gint64 n_strips, int count)
{
  if (N_VECTOR_REGISTERS > 16 && count == STRIP_ROWS)
    {
      if (rows->n_runs == 3 && rows->run_length == RGB_RUN)
        return multiply_by_held_weights (rows, panel, strip, n_strips, 3, RGB_RUN);
      if (rows->n_runs == 1 && rows->run_length == LANES)
        return multiply_by_held_weights (rows, panel, strip, n_strips, 1, LANES);
    }
  WITH_CONSTANT_ROWS (count,
                      multiply_floats (rows, panel, strip, n_strips, rows->run_length, n_rows, 1))
}

/* With only a few columns, the vectors run along the terms, and the weights are a row for each
 * column. */
static void
multiply_dot_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                     int count)
{
  const int n_rows = STRIP_ROWS, n_vectors = 1;
  gint64 length = rows->run_length;

  for (; n_strips > 0; n_strips--)
    {
      const float *weights = (const float *) panel->weights;
      const char *starts[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2];

      /* A shorter strip repeats its last row. */
      EACH_SUM starts[row] =
          rows->data + rows->row_offsets[strip->first_row + MIN (row, count - 1)];
      EACH_SUM sums[row][0] = *(const Vector *) strip->bias;
      for (int column = 0; column < panel->n_columns; column++)
        {
          Vector dots[STRIP_ROWS] = { 0 };
          Ints is_column;

          for (gint64 run = 0; run < rows->n_runs; run++)
            for (gint64 at = rows->run_offsets[run], end = at + length * (gint64) sizeof (float);
                 at < end; at += VECTOR_BYTES, weights += LANES)
              {
                EACH_SUM dots[row] +=
                    *(const Vector *) (starts[row] + at) * *(const Vector *) weights;
              }
          for (int lane = 0; lane < LANES; lane++)
            is_column[lane] = -(lane == column);
          EACH_SUM sums[row][0] += (Vector) ((Ints) splat (sum_lanes (dots[row])) & is_column);
        }
      WITH_CONSTANT_ROWS (count, finish_strip (panel, strip, sums, n_rows, n_vectors, 0))
    }
}

static G_NO_INLINE void
multiply_few_columns (const GtPanelRows *rows, GtPanel panel)
{
  gint64 n_terms = rows->n_runs * rows->run_length;
  _Alignas(VECTOR_BYTES) float turned[MAX_DOT_WEIGHTS];

  for (int column = 0; column < panel.n_columns; column++)
    for (gint64 term = 0; term < n_terms; term++)
      turned[column * n_terms + term] = ((const float *) panel.weights)[term * PANEL + column];
  panel.weights = (const char *) turned;
  multiply_strips (rows, &panel, multiply_dot_strips, LANES, STRIP_ROWS);
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  gint64 n_terms = rows->n_runs * rows->run_length;

  if (panel->n_columns <= LANES / 2 && rows->run_length % LANES == 0
      && n_terms >= panel->n_columns * MIN_DOT_TERMS
      && n_terms * panel->n_columns <= MAX_DOT_WEIGHTS)
    multiply_few_columns (rows, *panel);
  else if (panel->n_columns > LANES)
    multiply_strips (rows, panel, multiply_wide_strips, PANEL, STRIP_ROWS);
  else
    multiply_strips (rows, panel, multiply_narrow_strips, LANES, STRIP_ROWS);
}

static void
multiply_row (const GtPanelRows *rows, const GtPanel *panel)
{
  const int n_rows = GT_ROW_PANELS, n_vectors = 2;
  const Vector *weights = (const Vector *) panel->weights;
  gint64 length = rows->run_length;
  Vector sums[STRIP_ROWS][2] = { 0 };
  const float *terms = begin_row (rows, panel, sums);

  for (gint64 term = 0; term < length; term++, weights += 2)
    {
      UNROLLED
      for (int row = 0; row < n_rows; row++)
        __builtin_prefetch (weights + 2 * length * row + 2 * TERMS_AHEAD);
      EACH_SUM sums[row][v] += terms[term] * weights[2 * length * row + v];
    }
  finish_row (panel, sums);
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_float32) = {
  .activations = GT_FLOAT32,
  .multiply = multiply,
  .multiply_row = multiply_row,
};

const GtStripShape GT_ISA_NAME (gt_kernel_strip_shape) = { STRIP_ROWS, PANEL };
