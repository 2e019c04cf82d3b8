/* The epilogues of a strip of integer sums. */
#pragma once

#include "gtensor/cpu/integer/kernels/levels.h"
#include "gtensor/cpu/product/kernels/panel.h"

/* Each row has a scale of its own unless @row_scales is NULL. */
INLINE void
finish_as_floats (const GtPanel *panel, Strip *strip, Ints totals[STRIP_ROWS][2],
                  const GtRowScale *row_scales, int n_rows)
{
  const int n_vectors = 2;
  const Vector *scales = (const Vector *) panel->scales, *bias = (const Vector *) strip->bias;
  Vector sums[STRIP_ROWS][2];

  EACH_SUM sums[row][v] = __builtin_convertvector(totals[row][v], Vector);
  if (row_scales == NULL)
    {
      EACH_SUM sums[row][v] = sums[row][v] * scales[v] + bias[v];
    }
  else
    {
      EACH_SUM sums[row][v] = sums[row][v] * (row_scales[row].scale * scales[v]) + bias[v];
    }
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

INLINE void
finish_as_bytes (const GtPanel *panel, gint64 first_row, Ints totals[STRIP_ROWS][2], int n_rows)
{
  const Vector scales[2] = { ((const Vector *) panel->scales)[0],
                             ((const Vector *) panel->scales)[1] };
  guint8 ragged[STRIP_ROWS][PANEL], *bytes = panel->bytes + first_row * panel->output_stride;
  gboolean is_whole = panel->n_columns == PANEL;
  guint8 *to = is_whole ? bytes : ragged[0];
  gint64 stride = is_whole ? panel->output_stride : PANEL;
  float lowest = panel->lowest, highest = panel->highest;
  GtByteScale scale = panel->byte_scale;

  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      Ints levels[2];

      UNROLLED
      for (int v = 0; v < 2; v++)
        levels[v] = round_to_levels (__builtin_convertvector(totals[row][v], Vector) * scales[v],
                                     lowest, highest, scale.zero_point);
      store_byte_pair (to + row * stride, levels[0], levels[1], scale.flip);
    }
  for (int row = 0; row < n_rows && !is_whole; row++)
    if (panel->n_columns == LANES)
      memcpy (bytes + row * panel->output_stride, ragged[row], LANES);
    else
      memcpy (bytes + row * panel->output_stride, ragged[row], panel->n_columns);
}
