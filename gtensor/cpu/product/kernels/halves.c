/* Float32 rows times float16 or bfloat16 weights, which are widened as they are loaded. Both take
 * two channels at a time: float16 panels have them one after the other, and bfloat16 panels
 * interleaved, so that widening is one shift or mask. */
#include "gtensor/cpu/product/kernels/panel.h"

#define PAIR_BYTES (2 * PANEL * (gint64) sizeof (guint16))

/* With 16 registers, converting needs some of those of the sums. Strips are then shorter, and from
 * a few strips on it is faster to widen the panel first. */
#define HAS_FEW_REGISTERS (N_VECTOR_REGISTERS <= 16)
#define MAX_ROWS (HAS_FEW_REGISTERS ? 4 : STRIP_ROWS)
#define MIN_WIDENED_ROWS (HAS_FEW_REGISTERS ? 3 * MAX_ROWS + 1 : G_MAXINT)

/* Vector @v of channel @index of a @pair. */
INLINE Vector
load_weights (const char *pair, int index, int v, GtDType dtype)
{
  if (dtype == GT_BFLOAT16)
    return widen_bfloat16 (((const Ints *) pair)[v], index);
  return load_float16 ((const guint16 *) pair + index * PANEL + v * LANES);
}

INLINE void
add_channel (Vector sums[STRIP_ROWS][2], const char *const *starts, gint64 first, const char *pair,
             int index, int n_rows, GtDType dtype)
{
  Vector weights[2] = { load_weights (pair, index, 0, dtype),
                        load_weights (pair, index, 1, dtype) };

  add_term (sums, (const float *const *) starts, first + index, weights, n_rows, 2, FALSE);
}

INLINE void
multiply_strip (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows,
                GtDType dtype)
{
  const int n_vectors = 2;
  const char *pair = panel->weights, *starts[STRIP_ROWS];
  Lookahead ahead = strip->ahead;
  Vector sums[STRIP_ROWS][2] = { 0 };

  begin_strip (rows, strip, starts, n_rows);
  EACH_SUM sums[row][v] = ((const Vector *) strip->bias)[v];
  for (gint64 run = 0; run < rows->n_runs; run++)
    {
      gint64 term = rows->run_offsets[run] >> 2, end = term + rows->run_length;

      for (; term + 2 <= end; term += 2, pair += PAIR_BYTES)
        {
          look_ahead (&ahead);
          add_channel (sums, starts, term, pair, 0, n_rows, dtype);
          add_channel (sums, starts, term, pair, 1, n_rows, dtype);
        }
      if (term < end)
        add_channel (sums, starts, term, pair, 0, n_rows, dtype);
    }
  strip->ahead = ahead;
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
}

INLINE void
multiply_row (const GtPanelRows *rows, const GtPanel *panel, GtDType dtype)
{
  const int n_rows = GT_ROW_PANELS, n_vectors = 2;
  const char *pair = panel->weights;
  Vector sums[STRIP_ROWS][2] = { 0 };
  const float *terms = begin_row (rows, panel, sums);
  gint64 term = 0, end = rows->run_length, stride = panel->n_bytes;

  for (; term + 2 <= end; term += 2, pair += PAIR_BYTES)
    {
      EACH_SUM sums[row][v] += terms[term] * load_weights (pair + row * stride, 0, v, dtype);
      EACH_SUM sums[row][v] += terms[term + 1] * load_weights (pair + row * stride, 1, v, dtype);
    }
  if (term < end)
    {
      EACH_SUM sums[row][v] += terms[term] * load_weights (pair + row * stride, 0, v, dtype);
    }
  finish_row (panel, sums);
}

INLINE void
widen (Vector *to, const char *pair, gint64 n_channels, GtDType dtype)
{
  for (; n_channels > 0; n_channels -= 2, pair += PAIR_BYTES)
    {
      *to++ = load_weights (pair, 0, 0, dtype);
      *to++ = load_weights (pair, 0, 1, dtype);
      if (n_channels == 1)
        break;
      *to++ = load_weights (pair, 1, 0, dtype);
      *to++ = load_weights (pair, 1, 1, dtype);
    }
}

/* clang-format off */
#define DEFINE_KERNEL(name, dtype) \
  static void multiply_strips_##name (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, \
                                      gint64 n_strips, int count) \
  { \
    if (count > MAX_ROWS) \
      __builtin_unreachable (); \
    while (n_strips-- > 0) \
      WITH_CONSTANT_ROWS (count, multiply_strip (rows, panel, strip, n_rows, dtype)) \
  } \
  static void multiply_##name (const GtPanelRows *rows, const GtPanel *panel) \
  { \
    multiply_strips (rows, panel, multiply_strips_##name, PANEL, MAX_ROWS); \
  } \
  static void multiply_row_##name (const GtPanelRows *rows, const GtPanel *panel) \
  { \
    multiply_row (rows, panel, dtype); \
  } \
  static void widen_panel_##name (float *to, const char *panel, gint64 n_channels, \
                                  const GtNbitLayout *layout) \
  { \
    widen ((Vector *) to, panel, n_channels, dtype); \
  } \
  const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_##name) = { \
    .activations = GT_FLOAT32, \
    .multiply = multiply_##name, \
    .multiply_row = multiply_row_##name, \
    .widen = widen_panel_##name, \
    .min_widened_rows = MIN_WIDENED_ROWS, \
  }
/* clang-format on */

DEFINE_KERNEL (bfloat16, GT_BFLOAT16);
/* Without an instruction for it, converting would make a product of one row six times as slow. */
#ifdef load_float16
DEFINE_KERNEL (float16, GT_FLOAT16);
#endif
