/* Bfloat16 rows times bfloat16 weights, by a dot-product instruction. The sums are float32. */
#include "gtensor/cpu/product/kernels/bfloat16-rounding.h"
#include "gtensor/cpu/product/kernels/panel.h"

/* One vector of columns has too few sums to hide their latency, so odd terms go to the second. */
INLINE void
add_pair (Vector sums[STRIP_ROWS][2], const char **starts, gint64 term, const Ints *weights,
          int n_rows, int n_vectors, gboolean is_odd)
{
  int shift = n_vectors == 1 && is_odd;

  EACH_SUM sums[row][v + shift] =
      add_bfloat16_dots (sums[row][v + shift], splat_term (starts[row], term), weights[v]);
}

INLINE void
multiply_pairs (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                int n_rows, int n_vectors)
{
  Lookahead ahead = strip->ahead;

  for (gint64 length = rows->run_length; n_strips > 0; n_strips--)
    {
      const Ints *weights = (const Ints *) panel->weights;
      const char *starts[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2] = { 0 };
      gint64 term = 0;

      begin_strip (rows, strip, starts, n_rows);
      EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
      for (; term + 2 <= length; term += 2, weights += 4)
        {
          look_ahead (&ahead);
          add_pair (sums, starts, term, weights, n_rows, n_vectors, FALSE);
          add_pair (sums, starts, term + 1, weights + 2, n_rows, n_vectors, TRUE);
        }
      if (term < length)
        add_pair (sums, starts, term, weights, n_rows, n_vectors, FALSE);
      join_odd_terms (sums, n_rows, n_vectors);
      finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
    }
  strip->ahead = ahead;
}

static void
multiply_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  WITH_CONSTANT_ROWS (count, multiply_pairs (rows, panel, strip, n_strips, n_rows, 2))
}

static void
multiply_narrow_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                        gint64 n_strips, int count)
{
  WITH_CONSTANT_ROWS (count, multiply_pairs (rows, panel, strip, n_strips, n_rows, 1))
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  if (panel->n_columns > LANES)
    multiply_strips (rows, panel, multiply_wide_strips, PANEL, STRIP_ROWS);
  else
    multiply_strips (rows, panel, multiply_narrow_strips, LANES, STRIP_ROWS);
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_bfloat16_dots) = {
  .activations = GT_BFLOAT16,
  .multiply = multiply,
  .round_rows = round_rows,
  .round_panel = round_panel,
};
