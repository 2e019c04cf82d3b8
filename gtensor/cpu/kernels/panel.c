/* Rows times one panel, with the bias, residual and clamp applied before the sums leave their
 * registers. Quantized products are exact: int8 weights are widened to int16, so no sum of a pair
 * can saturate. */
#include "gtensor/cpu/panel.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/kernels/strip.h"

G_STATIC_ASSERT (PANEL <= GT_MAX_PANEL_WIDTH);

/* Where a strip's results go. Its columns are one or two whole vectors. */
typedef struct
{
  gint64 first_row;
  const float *bias;
  float *output;
  const float *residual;
  gint64 stride;
  Lookahead ahead;
} Strip;

typedef void (*StripFunc) (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip,
                           int count);

INLINE void
begin_strip (const GtPanelRows *rows, const Strip *strip, const char **starts, int n_rows)
{
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      starts[row] = rows->data + rows->row_offsets[strip->first_row + row];
      __builtin_prefetch (strip->output + row * strip->stride, 1);
      if (strip->residual != NULL)
        __builtin_prefetch (strip->residual + row * strip->stride);
    }
}

INLINE void
finish_strip (const GtPanel *panel, const Strip *strip, Vector sums[STRIP_ROWS][2], int n_rows,
              int n_vectors)
{
  Vector lowest = splat (panel->lowest), highest = splat (panel->highest);
  const float *residual = strip->residual;
  float *output = strip->output;
  gint64 stride = strip->stride;

  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      UNROLLED
      for (int v = 0; v < n_vectors; v++)
        {
          if (residual != NULL)
            sums[row][v] += ((const Vector *) (residual + row * stride))[v];
          ((Vector *) (output + row * stride))[v] =
              at_most (at_least (sums[row][v], lowest), highest);
        }
    }
}

INLINE void
multiply_floats (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip, int n_rows,
                 int n_vectors)
{
  const Vector *weights = (const Vector *) panel->weights;
  Lookahead ahead = strip->ahead;
  const char *starts[STRIP_ROWS];
  Vector sums[STRIP_ROWS][2] = { 0 };

  begin_strip (rows, strip, starts, n_rows);
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      UNROLLED
      for (int v = 0; v < n_vectors; v++)
        sums[row][v] = ((const Vector *) strip->bias)[v];
    }
  for (gint64 run = 0; run < rows->n_runs; run++, weights += 2 * rows->run_length)
    {
      gint64 first = rows->run_offsets[run] >> 2;

      add_products (sums, (const float *const *) starts, first, first + rows->run_length, weights,
                    &ahead, n_rows, n_vectors);
    }
  finish_strip (panel, strip, sums, n_rows, n_vectors);
}

static void
multiply_wide_strip (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip, int count)
{
  WITH_CONSTANT_ROWS (count, multiply_floats (rows, panel, strip, n_rows, 2))
}

static void
multiply_narrow_strip (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip,
                       int count){ WITH_CONSTANT_ROWS (count, multiply_floats (rows, panel, strip,
                                                                               n_rows, 1)) }

/* Pairs of int8 as pairs of int16. */
INLINE Ints widen_pairs (const char *bytes)
{
#if defined(__AVX512F__)
  return (Ints) _mm512_cvtepi8_epi16 (_mm256_loadu_si256 ((const __m256i *) bytes));
#elif defined(__AVX2__)
  return (Ints) _mm256_cvtepi8_epi16 (_mm_loadu_si128 ((const __m128i *) bytes));
#else
  typedef gint8 Bytes __attribute__ ((vector_size (2 * LANES), aligned (1), may_alias));
  typedef gint16 Shorts __attribute__ ((vector_size (4 * LANES)));

  return (Ints) __builtin_convertvector(*(const Bytes *) bytes, Shorts);
#endif
}

INLINE Ints
add_pair_products (Ints sum, Ints a, Ints b)
{
#ifdef X86
  typedef long long Register __attribute__ ((vector_size (sizeof (Ints))));

  sum += (Ints) X86 (madd_epi16) ((Register) a, (Register) b);
  SETTLE (sum);
  return sum;
#else
  return sum + (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

/* Quantized rows have one run. */
INLINE void
multiply_pairs (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip, int n_rows)
{
  const char *weights = panel->weights;
  Lookahead ahead = strip->ahead;
  const char *starts[STRIP_ROWS];
  Ints totals[STRIP_ROWS][2] = { 0 };
  Vector sums[STRIP_ROWS][2];

  begin_strip (rows, strip, starts, n_rows);
  for (gint64 term = 0, end = rows->run_length; term < end; term++, weights += 2 * PANEL)
    {
      Ints low = widen_pairs (weights), high = widen_pairs (weights + PANEL);

      look_ahead (&ahead);
      UNROLLED
      for (int row = 0; row < n_rows; row++)
        {
          Ints pair = ((const gint32 *) starts[row])[term] - (Ints){ 0 };

          totals[row][0] = add_pair_products (totals[row][0], pair, low);
          totals[row][1] = add_pair_products (totals[row][1], pair, high);
        }
    }
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      UNROLLED
      for (int v = 0; v < 2; v++)
        {
          Ints total = totals[row][v];
          Vector scales = rows->scale * ((const Vector *) panel->scales)[v];

          if (panel->zero_points != NULL)
            total -= rows->sums[strip->first_row + row] * ((const Ints *) panel->zero_points)[v];
          sums[row][v] =
              __builtin_convertvector(total, Vector) * scales + ((const Vector *) strip->bias)[v];
        }
    }
  finish_strip (panel, strip, sums, n_rows, 2);
}

static void
multiply_quantized_strip (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip,
                          int count)
{
  WITH_CONSTANT_ROWS (count, multiply_pairs (rows, panel, strip, n_rows))
}

/* Columns that are not whole vectors pass through a block of the full width. */
static void
multiply_ragged (const GtPanelRows *rows, const GtPanel *panel, const Strip *strip, int count,
                 StripFunc func)
{
  gsize row_bytes = panel->n_columns * sizeof (float);
  float block[STRIP_ROWS][PANEL] = { 0 };
  Strip staged = *strip;

  staged.output = block[0];
  staged.stride = PANEL;
  staged.residual = strip->residual != NULL ? block[0] : NULL;
  for (int row = 0; row < count && strip->residual != NULL; row++)
    memcpy (block[row], strip->residual + row * strip->stride, row_bytes);
  func (rows, panel, &staged, count);
  for (int row = 0; row < count; row++)
    memcpy (strip->output + row * strip->stride, block[row], row_bytes);
}

/* @func computes @width columns, and a term's weights have @term_bytes. */
INLINE void
multiply_strips (const GtPanelRows *rows, const GtPanel *panel, StripFunc func, int width,
                 gint64 term_bytes)
{
  static const float no_bias[PANEL];
  gint64 n_strips = gt_ceil_div (rows->n_rows, STRIP_ROWS);
  float padded_bias[PANEL];
  Strip strip = { 0,
                  panel->bias != NULL ? panel->bias : no_bias,
                  panel->output,
                  panel->residual,
                  panel->output_stride,
                  { panel->upcoming, gt_ceil_div (term_bytes, n_strips) } };
  gint64 ahead_per_strip = rows->n_runs * rows->run_length * term_bytes / n_strips;

  if (panel->n_columns < width)
    {
      memset (padded_bias, 0, sizeof padded_bias);
      strip.bias = memcpy (padded_bias, strip.bias, panel->n_columns * sizeof (float));
    }
  for (; n_strips > 0; n_strips--)
    {
      int count = even_rows (rows->n_rows - strip.first_row, n_strips);

      if (panel->n_columns == width)
        func (rows, panel, &strip, count);
      else
        multiply_ragged (rows, panel, &strip, count, func);
      strip.first_row += count;
      strip.output += count * strip.stride;
      if (strip.residual != NULL)
        strip.residual += count * strip.stride;
      strip.ahead.address += ahead_per_strip;
    }
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  if (panel->n_columns > LANES)
    multiply_strips (rows, panel, multiply_wide_strip, PANEL, PANEL * sizeof (float));
  else
    multiply_strips (rows, panel, multiply_narrow_strip, LANES, PANEL * sizeof (float));
}

static void
multiply_quantized (const GtPanelRows *rows, const GtPanel *panel)
{
  multiply_strips (rows, panel, multiply_quantized_strip, PANEL, 2 * PANEL);
}

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel) = { PANEL, STRIP_ROWS, multiply,
                                                      multiply_quantized };
