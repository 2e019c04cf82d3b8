/* multiply() for a kernel whose strips are always a whole panel wide. A source that includes this
 * first defines MAX_ROWS, and multiply_strip (rows, panel, strip, n_rows). */
#pragma once

#include "gtensor/cpu/product/kernels/panel.h"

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
