/* The exact product of quantized rows and int8 weights. A source that includes this first defines:
 *
 *   TERM_CHANNELS                  the channels in a term, 2 or 4
 *   MAX_ROWS                       the rows of a strip
 *   LOAD_WEIGHTS(data)             a vector of weights, as ADD_DOTS() takes them
 *   ADD_DOTS(sums, term, weights)  adds the dot product of each lane's channels */
#pragma once

/* GCC would compute many products before it adds any, and run out of registers for the sums. */
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include "gtensor/cpu/integer/kernels/levels.h"
#include "gtensor/cpu/product/kernels/panel.h"

#define TERM_BYTES (TERM_CHANNELS * PANEL)

INLINE void
add_integer_term (Ints totals[STRIP_ROWS][2], const char *const *starts, gint64 term,
                  const char *weights, int n_rows)
{
  const int n_vectors = 2;
  Ints both[2] = { LOAD_WEIGHTS (weights), LOAD_WEIGHTS (weights + TERM_BYTES / 2) };

  EACH_SUM totals[row][v] = ADD_DOTS (totals[row][v], splat_term (starts[row], term), both[v]);
}

/* The run has an even length. */
INLINE void
sum_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, Ints totals[STRIP_ROWS][2],
           int n_rows)
{
  const int n_vectors = 2;
  const char *weights = panel->weights;
  Lookahead ahead = strip->ahead;
  const char *starts[STRIP_ROWS];

  UNROLLED
  for (int row = 0; row < n_rows; row++)
    starts[row] = rows->data + rows->row_offsets[strip->first_row + row];
  if (panel->starts != NULL)
    {
      EACH_SUM totals[row][v] = ((const Ints *) panel->starts)[v];
    }
  else
    {
      EACH_SUM totals[row][v] =
          -rows->scales[strip->first_row + row].zero_point * ((const Ints *) panel->sums)[v];
    }
  for (gint64 term = 0, end = rows->run_length; term < end; term += 2, weights += 2 * TERM_BYTES)
    {
      look_ahead (&ahead);
      add_integer_term (totals, starts, term, weights, n_rows);
      add_integer_term (totals, starts, term + 1, weights + TERM_BYTES, n_rows);
    }
  if (panel->zero_points != NULL)
    {
      EACH_SUM totals[row][v] -=
          rows->scales[strip->first_row + row].sum * ((const Ints *) panel->zero_points)[v];
    }
  strip->ahead = ahead;
}

INLINE void
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  const int n_vectors = 2;
  const Vector *scales = (const Vector *) panel->scales;
  Ints totals[STRIP_ROWS][2] = { 0 };
  Vector sums[STRIP_ROWS][2];

  prefetch_strip (strip, n_rows);
  sum_strip (rows, panel, strip, totals, n_rows);
  EACH_SUM sums[row][v] = __builtin_convertvector(totals[row][v], Vector);
  if (panel->starts != NULL)
    {
      EACH_SUM sums[row][v] = sums[row][v] * scales[v] + ((const Vector *) strip->bias)[v];
    }
  else
    {
      EACH_SUM sums[row][v] =
          sums[row][v] * (rows->scales[strip->first_row + row].scale * scales[v])
          + ((const Vector *) strip->bias)[v];
    }
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

INLINE void
requantize_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  const int n_vectors = 2;
  Ints totals[STRIP_ROWS][2] = { 0 };
  guint8 ragged[STRIP_ROWS][PANEL];

  sum_strip (rows, panel, strip, totals, n_rows);

  guint8 *bytes = panel->bytes + strip->first_row * panel->output_stride;
  gboolean is_whole = panel->n_columns == PANEL;
  guint8 *to = is_whole ? bytes : ragged[0];
  gint64 stride = is_whole ? panel->output_stride : PANEL;
  int flip = panel->byte_scale.flip;

  EACH_SUM totals[row][v] = round_to_levels (
      __builtin_convertvector(totals[row][v], Vector) * ((const Vector *) panel->scales)[v],
      panel->lowest, panel->highest, panel->byte_scale.zero_point);
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    store_byte_pair (to + row * stride, totals[row][0], totals[row][1], flip);
  for (int row = 0; row < n_rows && !is_whole; row++)
    if (panel->n_columns == LANES)
      memcpy (bytes + row * panel->output_stride, ragged[row], LANES);
    else
      memcpy (bytes + row * panel->output_stride, ragged[row], panel->n_columns);
  strip->first_row += n_rows;
}

static void
multiply_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  if (count > MAX_ROWS)
    __builtin_unreachable ();
  WITH_CONSTANT_ROWS (count, while (n_strips-- > 0) multiply_strip (rows, panel, strip, n_rows))
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  multiply_strips (rows, panel, multiply_wide_strips, PANEL, MAX_ROWS);
}

static void
requantize (const GtPanelRows *rows, const GtPanel *panel)
{
  Strips strips = divide_rows (rows->n_rows, MAX_ROWS);
  Strip strip = { .ahead = lookahead_new (panel->upcoming, panel->n_bytes,
                                          rows->run_length * strips.count) };

  for (gint64 i = 0; i < strips.count; i++)
    {
      int count = strips.rows + (i < strips.n_tall);

      if (count > MAX_ROWS)
        __builtin_unreachable ();
      WITH_CONSTANT_ROWS (count, requantize_strip (rows, panel, &strip, n_rows))
    }
}
