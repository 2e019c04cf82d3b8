/* Rows times one panel, with the bias, residual and clamp applied before the sums leave their
 * registers. Quantized products are exact. The instruction for quads of bytes saturates the sum of
 * each pair at 16 bits, so weights that could reach that are widened and taken in pairs instead.
 * VNNI's instruction does not saturate, and adds to the total too. */
#include "gtensor/cpu/product/panel.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/product/kernels/strip.h"

G_STATIC_ASSERT (PANEL <= GT_MAX_PANEL_WIDTH);

/* Where the next strip's results go. Its columns are one or two whole vectors. */
typedef struct
{
  gint64 first_row;
  const float *bias;
  float *output;
  const float *residual;
  gint64 stride;
  Lookahead ahead;
} Strip;

/* Computes @n_strips of @count rows each, and moves @strip past them. */
typedef void (*StripFunc) (const GtPanelRows *rows, const GtPanel *panel, Strip *strip,
                           gint64 n_strips, int count);

INLINE void
begin_strip (const GtPanelRows *rows, const Strip *strip, const char **starts, int n_rows)
{
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    {
      starts[row] = rows->data + rows->row_offsets[strip->first_row + row];
      __builtin_prefetch ((strip->residual != NULL ? strip->residual : strip->output)
                          + row * strip->stride);
    }
}

#define EACH_SUM                                                                                   \
  UNROLLED for (int row = 0; row < n_rows; row++) UNROLLED for (int v = 0; v < n_vectors; v++)

/* Each row's columns start @row_columns after those of the row before. */
INLINE void
finish_strip (const GtPanel *panel, Strip *strip, Vector sums[STRIP_ROWS][2], int n_rows,
              int n_vectors, int row_columns)
{
  const float *residual = strip->residual;
  float *output = strip->output;
  gint64 stride = strip->stride;

  for (const GtColumnOp *op = panel->column_ops; op != NULL && op->values != NULL; op++)
    {
      const float *values = op->values + panel->first_column;

      if (op->multiplies)
        {
          EACH_SUM sums[row][v] *= ((const Vector *) (values + row * row_columns))[v];
        }
      else
        {
          EACH_SUM sums[row][v] += ((const Vector *) (values + row * row_columns))[v];
        }
    }
  if (residual != NULL)
    {
      EACH_SUM sums[row][v] += ((const Vector *) (residual + row * stride))[v];
      strip->residual += n_rows * stride;
    }
  if (panel->lowest > -INFINITY)
    {
      EACH_SUM sums[row][v] = at_least (sums[row][v], splat (panel->lowest));
    }
  if (panel->highest < INFINITY)
    {
      EACH_SUM sums[row][v] = at_most (sums[row][v], splat (panel->highest));
    }
  EACH_SUM ((Vector *) (output + row * stride))[v] = sums[row][v];
  strip->output = output + n_rows * stride;
  strip->first_row += n_rows;
}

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

/* The panels take the place of a strip's rows. */
static void
multiply_row (const GtPanelRows *rows, const GtPanel *panel)
{
  const int n_rows = GT_ROW_PANELS, n_vectors = 2;
  const float *terms = (const float *) (rows->data + rows->row_offsets[0] + rows->run_offsets[0]);
  const Vector *weights = (const Vector *) panel->weights;
  gint64 length = rows->run_length;
  Vector sums[STRIP_ROWS][2] = { 0 };

  if (panel->bias != NULL)
    {
      EACH_SUM sums[row][v] = ((const Vector *) panel->bias)[2 * row + v];
    }
  for (gint64 term = 0; term < length; term++, weights += 2)
    {
      EACH_SUM sums[row][v] += terms[term] * weights[2 * length * row + v];
    }
  finish_strip (panel,
                &(Strip){ .output = panel->output, .residual = panel->residual, .stride = PANEL },
                sums, n_rows, n_vectors, PANEL);
}

/* Pairs of int8 as pairs of int16. */
INLINE Ints
widen_pairs (const char *bytes)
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
multiply_pairs (Ints a, Ints b)
{
#ifdef X86
  return (Ints) X86 (madd_epi16) ((Register) a, (Register) b);
#else
  return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
}

/* @a holds unsigned bytes. */
INLINE Ints
multiply_quads (Ints a, Ints b)
{
#ifdef __AVX2__
  return multiply_pairs ((Ints) X86 (maddubs_epi16) ((Register) a, (Register) b),
                         0x10001 + (Ints){ 0 });
#else
  __builtin_unreachable ();
#endif
}

/* Spelled out, because the compiler may not assume VNNI in the rest of the file. */
INLINE Ints
add_vnni_quads (Ints total, Ints a, Ints b)
{
#ifdef __AVX512F__
  __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(a), "v"(b));
  return total;
#else
  __builtin_unreachable ();
#endif
}

typedef enum
{
  PAIRS,
  QUADS,
  VNNI_QUADS,
} Terms;

INLINE void
add_integer_term (Ints totals[STRIP_ROWS][2], const char *const *starts, gint64 term,
                  const char *weights, int n_rows, Terms terms)
{
  const int n_vectors = 2;
  Ints both[2], factor;

  for (int v = 0; v < n_vectors; v++)
    both[v] = terms == PAIRS ? widen_pairs (weights + v * PANEL) : ((const Ints *) weights)[v];
  EACH_SUM
  {
    if (v == 0)
      factor = ((const gint32 *) starts[row])[term] + (Ints){ 0 };

    if (terms == VNNI_QUADS)
      totals[row][v] = add_vnni_quads (totals[row][v], factor, both[v]);
    else
      totals[row][v] = add_ints (
          totals[row][v], (terms == PAIRS ? multiply_pairs : multiply_quads) (factor, both[v]));
  }
}

/* Quantized rows have one run, of an even length. */
INLINE void
multiply_integers (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int n_rows,
                   Terms terms)
{
  const int n_vectors = 2, depth = terms == PAIRS ? 2 : 4;
  const char *weights = panel->weights;
  Lookahead ahead = strip->ahead;
  const char *starts[STRIP_ROWS];
  Ints totals[STRIP_ROWS][2] = { 0 };
  Vector sums[STRIP_ROWS][2];

  begin_strip (rows, strip, starts, n_rows);
  EACH_SUM totals[row][v] = -rows->zero_point * ((const Ints *) panel->sums)[v];
  for (gint64 term = 0, end = rows->run_length; term < end; term += 2, weights += 2 * depth * PANEL)
    {
      look_ahead (&ahead);
      add_integer_term (totals, starts, term, weights, n_rows, terms);
      add_integer_term (totals, starts, term + 1, weights + depth * PANEL, n_rows, terms);
    }
  if (panel->zero_points != NULL)
    {
      EACH_SUM totals[row][v] -=
          rows->sums[strip->first_row + row] * ((const Ints *) panel->zero_points)[v];
    }
  EACH_SUM sums[row][v] = __builtin_convertvector(totals[row][v], Vector)
                              * (rows->scale * ((const Vector *) panel->scales)[v])
                          + ((const Vector *) strip->bias)[v];
  finish_strip (panel, strip, sums, n_rows, n_vectors, 0);
  strip->ahead = ahead;
}

static void
multiply_pair_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  WITH_CONSTANT_ROWS (count,
                      while (n_strips-- > 0) multiply_integers (rows, panel, strip, n_rows, PAIRS))
}

/* Columns that are not whole vectors pass through a block of the full width. */
static void
multiply_ragged (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, int count,
                 StripFunc func)
{
  gsize row_bytes = panel->n_columns * sizeof (float);
  gint64 start = strip->first_row * panel->output_stride;
  float block[STRIP_ROWS][PANEL] = { 0 };

  strip->output = block[0];
  strip->stride = PANEL;
  strip->residual = panel->residual != NULL ? block[0] : NULL;
  for (int row = 0; row < count && panel->residual != NULL; row++)
    memcpy (block[row], panel->residual + start + row * panel->output_stride, row_bytes);
  func (rows, panel, strip, 1, count);
  for (int row = 0; row < count; row++)
    memcpy (panel->output + start + row * panel->output_stride, block[row], row_bytes);
  strip->output = NULL;
  strip->residual = NULL;
}

/* @func computes @width columns, and a term's weights have @term_bytes. */
INLINE void
multiply_strips (const GtPanelRows *rows, const GtPanel *panel, StripFunc func, int width,
                 gint64 term_bytes, int max_rows)
{
  static const float no_bias[PANEL];
  Strips strips = divide_rows (rows->n_rows, max_rows);
  gint64 n_terms = rows->n_runs * rows->run_length;
  Strip strip = { 0,
                  panel->bias != NULL ? panel->bias : no_bias,
                  panel->output,
                  panel->residual,
                  panel->output_stride,
                  lookahead_new (panel->upcoming, n_terms * term_bytes, n_terms * strips.count) };

  if (panel->n_columns == width)
    {
      func (rows, panel, &strip, strips.n_tall, strips.rows + 1);
      if (strips.n_tall < strips.count)
        func (rows, panel, &strip, strips.count - strips.n_tall, strips.rows);
      return;
    }

  float padded_bias[PANEL] = { 0 };
  strip.bias = memcpy (padded_bias, strip.bias, panel->n_columns * sizeof (float));
  for (gint64 i = 0; i < strips.count; i++)
    multiply_ragged (rows, panel, &strip, strips.rows + (i < strips.n_tall), func);
}

static void
multiply (const GtPanelRows *rows, const GtPanel *panel)
{
  if (panel->n_columns > LANES)
    multiply_strips (rows, panel, multiply_wide_strips, PANEL, PANEL * sizeof (float), STRIP_ROWS);
  else
    multiply_strips (rows, panel, multiply_narrow_strips, LANES, PANEL * sizeof (float),
                     STRIP_ROWS);
}

static void
multiply_by_pairs (const GtPanelRows *rows, const GtPanel *panel)
{
  multiply_strips (rows, panel, multiply_pair_strips, PANEL, 2 * PANEL, STRIP_ROWS);
}

#ifdef __AVX2__
static void
multiply_quad_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  WITH_CONSTANT_ROWS (count,
                      while (n_strips-- > 0) multiply_integers (rows, panel, strip, n_rows, QUADS))
}

#ifdef __AVX512F__
static void
multiply_vnni_strips (const GtPanelRows *rows, const GtPanel *panel, Strip *strip, gint64 n_strips,
                      int count)
{
  WITH_CONSTANT_ROWS (count, while (n_strips-- > 0)
                                 multiply_integers (rows, panel, strip, n_rows, VNNI_QUADS))
}
#endif

static void
multiply_by_quads (const GtPanelRows *rows, const GtPanel *panel)
{
#ifdef __AVX512F__
  if (gt_isa_has_vnni ())
    {
      multiply_strips (rows, panel, multiply_vnni_strips, PANEL, 4 * PANEL, STRIP_ROWS);
      return;
    }
#endif
  /* A constant takes one more register. */
  multiply_strips (rows, panel, multiply_quad_strips, PANEL, 4 * PANEL, STRIP_ROWS - 1);
}
#else
#define multiply_by_quads NULL
#endif

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel) = {
  PANEL, STRIP_ROWS, multiply, multiply_by_pairs, multiply_by_quads, multiply_row
};
