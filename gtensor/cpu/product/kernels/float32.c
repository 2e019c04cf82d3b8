/* Float32 rows times float32 weights. */
#include "gtensor/cpu/product/kernels/panel.h"

INLINE void
multiply_floats (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                 int n_rows, int n_vectors)
{
  Lookahead ahead = strip->ahead;

  for (; n_strips > 0; n_strips--)
    {
      const Vector *weights = (const Vector *) panel->weights;
      const char *starts[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2] = { 0 };

      begin_strip (rows, strip, starts, n_rows);
      EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
      for (gint64 run = 0; run < rows->n_runs; run++, weights += 2 * rows->run_length)
        {
          gint64 first = rows->run_offsets[run] >> 2;

          add_products (sums, (const float *const *) starts, first, first + rows->run_length,
                        weights, 2, &ahead, n_rows, n_vectors);
        }
      finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
    }
  strip->ahead = ahead;
}

static void
multiply_wide_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  WITH_CONSTANT_ROWS (count, multiply_floats (rows, panel, strip, n_strips, n_rows, 2))
}

static void
multiply_narrow_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                        gint64 n_strips, int count)
{
  WITH_CONSTANT_ROWS (count, multiply_floats (rows, panel, strip, n_strips, n_rows, 1))
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  if (panel->n_columns > LANES)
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
