/* Rounds floats for the kernels that multiply bfloat16. */
#pragma once

#include "gtensor/cpu/product/kernels/strip.h"

typedef VECTOR_OF (guint16, VECTOR_BYTES / 2) Rounded;

static void
round_rows (char *to, gint64 row_bytes, const GtPanelRows *from)
{
  GtPanelRows rows = *from;
  gint64 n_whole = rows.run_length / LANES * LANES;
  int n_rest = (int) (rows.run_length - n_whole);

  for (gint64 row = 0; row < rows.n_rows; row++, to += row_bytes)
    for (gint64 run = 0; run < rows.n_runs; run++)
      {
        const float *values =
            (const float *) (rows.data + rows.row_offsets[row] + rows.run_offsets[run]);
        guint16 *rounded = (guint16 *) to + run * rows.run_length;

        for (gint64 i = 0; i < n_whole; i += LANES)
          *(Rounded *) (rounded + i) = (Rounded) round_to_bfloat16 (*(const Vector *) (values + i));
        /* The zeros after these fill an odd row's last term. */
        if (n_rest > 0)
          *(Rounded *) (rounded + n_whole) =
              (Rounded) round_to_bfloat16 (load_first (values + n_whole, n_rest));
      }
}

INLINE Ints
round_to_low_halves (Vector value)
{
  return __builtin_convertvector((Rounded) round_to_bfloat16 (value), Ints);
}

static void
round_panel (char *to, const float *panel, gint64 n_channels)
{
  for (gint64 channel = 0; channel < n_channels; channel += 2)
    for (int v = 0; v < 2; v++)
      {
        const Vector *values = (const Vector *) (panel + channel * PANEL) + v;
        Vector odd = channel + 1 < n_channels ? values[2] : (Vector){ 0 };

        ((Ints *) to)[channel + v] =
            round_to_low_halves (values[0]) | round_to_low_halves (odd) << 16;
      }
}
