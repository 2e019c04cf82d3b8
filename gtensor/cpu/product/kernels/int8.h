/* The exact product of quantized rows and int8 weights. A source that includes this first defines:
 *
 *   TERM_CHANNELS                  the channels in a term, 2 or 4
 *   SATURATES                      whether the weights have their outliers apart
 *   MAX_ROWS                       the rows of a strip
 *   LOAD_WEIGHTS(data)             a vector of weights, as ADD_DOTS() takes them
 *   ADD_DOTS(sums, term, weights)  adds the dot product of each lane's channels */
#pragma once

/* GCC would compute many products before it adds any, and run out of registers for the sums. */
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include "gtensor/cpu/product/kernels/int8-finish.h"

#define TERM_BYTES (TERM_CHANNELS * PANEL)

INLINE void
add_integer_term (Ints totals[STRIP_ROWS][2], const char *const *starts, gint64 term,
                  const char *weights, int n_rows, int n_vectors)
{
  Ints both[2] = { LOAD_WEIGHTS (weights), LOAD_WEIGHTS (weights + TERM_BYTES / 2) };

  EACH_SUM totals[row][v] = ADD_DOTS (totals[row][v], splat_term (starts[row], term), both[v]);
}

/* The run has an even length. */
INLINE void
sum_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, Ints totals[STRIP_ROWS][2],
           int n_rows, int n_vectors)
{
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
      add_integer_term (totals, starts, term, weights, n_rows, n_vectors);
      add_integer_term (totals, starts, term + 1, weights + TERM_BYTES, n_rows, n_vectors);
    }
  for (gint64 i = 0; SATURATES && i < panel->n_outliers; i++)
    {
      const GtOutlier *outlier =
          (const GtOutlier *) (panel->outliers + i * GT_OUTLIER_BYTES (PANEL));

      add_integer_term (totals, starts, outlier->term, (const char *) outlier->weights, n_rows,
                        n_vectors);
    }
  if (panel->zero_points != NULL)
    {
      EACH_SUM totals[row][v] -=
          rows->scales[strip->first_row + row].sum * ((const Ints *) panel->zero_points)[v];
    }
  strip->ahead = ahead;
}

/* The last panel often has only one vector of columns. Short strips are too rare to be worth it. */
INLINE void
sum_columns (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
             Ints totals[STRIP_ROWS][2], int n_rows)
{
  if (n_rows >= MAX_ROWS - 1 && panel->n_columns <= LANES)
    sum_strip (rows, panel, strip, totals, n_rows, 1);
  else
    sum_strip (rows, panel, strip, totals, n_rows, 2);
}

INLINE void
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  Ints totals[STRIP_ROWS][2] = { 0 };

  prefetch_residual (strip, n_rows);
  sum_columns (rows, panel, strip, totals, n_rows);
  finish_as_floats (panel, strip, totals,
                    panel->starts == NULL ? rows->scales + strip->first_row : NULL, n_rows);
}

INLINE void
requantize_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  Ints totals[STRIP_ROWS][2] = { 0 };

  sum_columns (rows, panel, strip, totals, n_rows);
  finish_as_bytes (panel, strip->first_row, totals, n_rows);
  strip->first_row += n_rows;
}

#include "gtensor/cpu/product/kernels/wide-strips.h"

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
