/* Bfloat16 rows times bfloat16 weights, by a dot-product instruction. The sums are float32. */
#include "gtensor/cpu/product/kernels/panel.h"

INLINE void
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows)
{
  const int n_vectors = 2;
  const Ints *weights = (const Ints *) panel->weights;
  const char *starts[STRIP_ROWS];
  Lookahead ahead = strip->ahead;
  Vector sums[STRIP_ROWS][2] = { 0 };

  begin_strip (rows, strip, starts, n_rows);
  EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
  for (gint64 term = 0, end = rows->run_length; term < end; term++, weights += 2)
    {
      if (term % 2 == 0)
        look_ahead (&ahead);
      EACH_SUM sums[row][v] =
          add_bfloat16_dots (sums[row][v], splat_term (starts[row], term), weights[v]);
    }
  strip->ahead = ahead;
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

static void
multiply_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  while (n_strips-- > 0)
    WITH_CONSTANT_ROWS (count, multiply_strip (rows, panel, strip, n_rows))
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  multiply_strips (rows, panel, multiply_wide_strips, PANEL, STRIP_ROWS);
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_bfloat16_dots) = {
  .activations = GT_BFLOAT16,
  .multiply = multiply,
};
