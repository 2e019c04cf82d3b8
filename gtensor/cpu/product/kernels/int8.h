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
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  const int n_vectors = 2;
  const char *weights = panel->weights;
  Lookahead ahead = strip->ahead;
  const char *starts[STRIP_ROWS];
  const GtRowScale *scales = rows->scales + strip->first_row;
  Ints totals[STRIP_ROWS][2] = { 0 };
  Vector sums[STRIP_ROWS][2];

  begin_strip (rows, strip, starts, n_rows);
  EACH_SUM totals[row][v] = -scales[row].zero_point * ((const Ints *) panel->sums)[v];
  for (gint64 term = 0, end = rows->run_length; term < end; term += 2, weights += 2 * TERM_BYTES)
    {
      look_ahead (&ahead);
      add_integer_term (totals, starts, term, weights, n_rows);
      add_integer_term (totals, starts, term + 1, weights + TERM_BYTES, n_rows);
    }
  if (panel->zero_points != NULL)
    {
      EACH_SUM totals[row][v] -= scales[row].sum * ((const Ints *) panel->zero_points)[v];
    }
  EACH_SUM sums[row][v] = __builtin_convertvector(totals[row][v], Vector)
                              * (scales[row].scale * ((const Vector *) panel->scales)[v])
                          + ((const Vector *) strip->bias)[v];
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
  strip->ahead = ahead;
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
