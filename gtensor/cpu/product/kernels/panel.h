/* What the kernels of all weight formats share: the walk over a panel's strips, and the epilogue,
 * which applies the column operations, the residual and the clamp while the sums are in registers.
 */
#pragma once

#include "gtensor/cpu/product/kernels/strip.h"

G_STATIC_ASSERT (PANEL <= GT_MAX_PANEL_WIDTH);

#define RAGGED_STRIPS 8

/* Where the next strip's results go. Its columns are one or two whole vectors. */
typedef struct
{
  gint64 first_row;
  const float *bias;
  float *output;
  const float *residual;
  gint64 stride, residual_stride;
  Lookahead ahead;
} Strip;

/* Computes @n_strips of @count rows each, and moves @strip past them. */
typedef void (*StripFunc) (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                           gint64 n_strips, int count);

INLINE void
prefetch_residual (const Strip *strip, int n_rows)
{
  if (strip->residual == NULL)
    return;
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    __builtin_prefetch (strip->residual + row * strip->residual_stride);
}

INLINE void
begin_strip (const GtPanelRows *rows, const Strip *strip, const char **starts, int n_rows)
{
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    starts[row] = rows->data + rows->row_offsets[strip->first_row + row];
  prefetch_residual (strip, n_rows);
}

/* A term of integers or of bfloat16, in every lane. */
INLINE Ints
splat_term (const char *row, gint64 term)
{
  gint32 bits;

  memcpy (&bits, row + term * sizeof bits, sizeof bits);
  return bits + (Ints){ 0 };
}

#define EACH_SUM                                                                                   \
  UNROLLED for (int row = 0; row < n_rows; row++) UNROLLED for (int v = 0; v < n_vectors; v++)

/* Each row's columns start @row_columns after those of the row before. */
INLINE void
finish_strip (const GtPanel *panel, Strip *strip, Vector sums[STRIP_ROWS][2], int n_rows,
              int n_vectors, int row_columns)
{
  const float *residual = strip->residual;
  float *output = strip->output;
  gint64 stride = strip->stride;

  for (const GtColumnOp *op = panel->column_ops; op != NULL && op->values != NULL; op++)
    {
      const float *values = op->values + panel->first_column;

      if (op->multiplies)
        {
          EACH_SUM sums[row][v] *= ((const Vector *) (values + row * row_columns))[v];
        }
      else
        {
          EACH_SUM sums[row][v] += ((const Vector *) (values + row * row_columns))[v];
        }
    }
  if (residual != NULL)
    {
      EACH_SUM sums[row][v] += ((const Vector *) (residual + row * strip->residual_stride))[v];
      strip->residual += n_rows * strip->residual_stride;
    }
  if (panel->lowest > -INFINITY)
    {
      EACH_SUM sums[row][v] = at_least (sums[row][v], splat (panel->lowest));
    }
  if (panel->highest < INFINITY)
    {
      EACH_SUM sums[row][v] = at_most (sums[row][v], splat (panel->highest));
    }
  UNROLLED
  for (int row = 0; row < n_rows; row++, output += stride)
    {
      PIN (output);
      UNROLLED
      for (int v = 0; v < n_vectors; v++)
        ((Vector *) output)[v] = sums[row][v];
    }
  strip->output = output;
  strip->first_row += n_rows;
}

/* In a matrix-vector kernel, the panels take the place of a strip's rows. Returns the terms. */
INLINE const float *
begin_row (const GtPanelRows *rows, const GtPanel *panel, Vector sums[STRIP_ROWS][2])
{
  const int n_rows = GT_ROW_PANELS, n_vectors = 2;

  if (panel->bias != NULL)
    {
      EACH_SUM sums[row][v] = ((const Vector *) panel->bias)[2 * row + v];
    }
  return (const float *) (rows->data + rows->row_offsets[0] + rows->run_offsets[0]);
}

INLINE void
finish_row (const GtPanel *panel, Vector sums[STRIP_ROWS][2])
{
  finish_strip (panel,
                &(Strip){ .output = panel->output,
                          .residual = panel->residual,
                          .stride = PANEL,
                          .residual_stride = PANEL },
                sums, GT_ROW_PANELS, 2, PANEL);
}

/* Columns that are not whole vectors pass through a block of the full width. */
static void
multiply_ragged (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                 int count, StripFunc func)
{
  /* The whole vector, if there is one, and the columns after it. */
  int n_whole = panel->n_columns > LANES ? LANES : 0, n_rest = panel->n_columns - n_whole;
  _Alignas(VECTOR_BYTES) float block[RAGGED_STRIPS * STRIP_ROWS][PANEL];

  strip->stride = strip->residual_stride = PANEL;
  for (; n_strips > 0; n_strips -= RAGGED_STRIPS)
    {
      gint64 first = strip->first_row, n_rows = MIN (n_strips, RAGGED_STRIPS) * count;
      gint64 stride = panel->output_stride;
      float *output = panel->output + first * stride;

      for (gint64 row = 0; row < n_rows && panel->residual != NULL; row++)
        {
          const float *residual = panel->residual + (first + row) * panel->residual_stride;

          ((Vector *) block[row])[0] = load_first (residual, MIN (panel->n_columns, LANES));
          ((Vector *) block[row])[1] = load_first (residual + n_whole, n_rest);
        }
      strip->output = block[0];
      strip->residual = panel->residual != NULL ? block[0] : NULL;
      func (rows, panel, strip, MIN (n_strips, RAGGED_STRIPS), count);
      for (gint64 row = 0; row < n_rows; row++, output += stride)
        if (n_whole > 0)
          {
            /* The second vector overlaps the first. */
            *(Vector *) output = *(Vector *) block[row];
            *(Vector *) (output + n_rest) = *(Vector *) (block[row] + n_rest);
          }
        else
          store_first (output, *(Vector *) block[row], n_rest);
    }
  strip->output = NULL;
  strip->residual = NULL;
}

/* @func computes @width columns. */
INLINE void
multiply_strips (const GtPanelRows *rows, const GtPanel *panel, StripFunc func, int width,
                 int max_rows)
{
  static const float no_bias[PANEL];
  Strips strips = divide_rows (rows->n_rows, max_rows);
  gint64 n_terms = rows->n_runs * rows->run_length;
  Strip strip = {
    .bias = panel->bias != NULL ? panel->bias : no_bias,
    .output = panel->output,
    .residual = panel->residual,
    .stride = panel->output_stride,
    .residual_stride = panel->residual_stride,
    .ahead = lookahead_new (panel->upcoming, panel->n_bytes, n_terms * strips.count),
  };

  if (panel->n_columns == width)
    {
      func (rows, panel, &strip, strips.n_tall, strips.rows + 1);
      if (strips.n_tall < strips.count)
        func (rows, panel, &strip, strips.count - strips.n_tall, strips.rows);
      return;
    }

  float padded_bias[PANEL] = { 0 };
  strip.bias = memcpy (padded_bias, strip.bias, panel->n_columns * sizeof (float));
  multiply_ragged (rows, panel, &strip, strips.n_tall, strips.rows + 1, func);
  multiply_ragged (rows, panel, &strip, strips.count - strips.n_tall, strips.rows, func);
}
