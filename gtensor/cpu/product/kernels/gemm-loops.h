/* The loops of gemm.c for one element type T. It includes this once for each. */

typedef VECTOR_OF (T, VECTOR_BYTES) NAME (Vector);

#define Vector NAME (Vector)
#define N_ELEMENTS ((gint64) (VECTOR_BYTES / sizeof (T)))

/* Callers pass a constant for @rows, which keeps the sums in registers. */
INLINE void
NAME (block) (const GtGemm *gemm, GtTile c, const char *b, gboolean accumulates, int rows)
{
  Vector sums[STRIP_ROWS][PANEL_VECTORS];
  GtTile a = gemm->a;
  gint64 b_stride = gemm->b.row_stride;

  UNROLLED
  for (int row = 0; row < rows; row++)
    {
      __builtin_prefetch (AT (char, c, 0, row) + PANEL_BYTES - 1, 1);
      UNROLLED
      for (int v = 0; v < PANEL_VECTORS; v++)
        sums[row][v] = (Vector){ 0 };
    }
  for (gint64 left = gemm->k; left > 0; left--, a.data += a.column_stride, b += b_stride)
    {
      UNROLLED
      for (int row = 0; row < rows; row++)
        {
          T factor = *AT (T, a, 0, row);

          UNROLLED
          for (int v = 0; v < PANEL_VECTORS; v++)
            sums[row][v] += factor * ((const Vector *) b)[v];
        }
    }
  UNROLLED
  for (int row = 0; row < rows; row++)
    {
      Vector *out = AT (Vector, c, 0, row);

      UNROLLED
      for (int v = 0; v < PANEL_VECTORS; v++)
        {
          if (accumulates)
            sums[row][v] += out[v];
          out[v] = sums[row][v];
        }
    }
}

INLINE void
NAME (blocks) (const GtGemm *gemm, gint64 panel_stride, int rows)
{
  GtTile c = gemm->c;
  const char *b = gemm->b.data;

  for (gint64 left = gemm->n; left > 0; left -= PANEL_VECTORS * N_ELEMENTS)
    {
      NAME (block) (gemm, c, b, gemm->accumulates, rows);
      c.data += PANEL_BYTES;
      b += panel_stride;
    }
}

static void
NAME (whole_panels) (const GtGemm *gemm, gint64 panel_stride)
{
  UNROLLED
  for (int rows = 1; rows <= STRIP_ROWS; rows++)
    if (gemm->m == rows)
      NAME (blocks) (gemm, panel_stride, rows);
}

static void
NAME (strip) (const GtGemm *gemm, gint64 panel_stride)
{
  const gint64 width = PANEL_VECTORS * N_ELEMENTS;
  gint64 n_whole = gemm->n / width;
  GtGemm part = gt_gemm_columns (gemm, 0, n_whole * width);

  NAME (whole_panels) (&part, panel_stride);
  if (part.n == gemm->n)
    return;

  /* A last, narrow panel passes through a block of the full width. */
  T block[STRIP_ROWS][PANEL_VECTORS * N_ELEMENTS];
  GtTile edge = gt_tile_at (&gemm->c, part.n, 0);

  part.n = gemm->n - part.n;
  part.b.data += n_whole * panel_stride;
  part.c = (GtTile){ (char *) block, edge.dtype, sizeof (T), PANEL_BYTES };
  part.accumulates = FALSE;
  NAME (whole_panels) (&part, panel_stride);
  for (gint64 row = 0; row < part.m; row++)
    {
      T *out = AT (T, edge, 0, row);

      for (gint64 i = 0; i < part.n; i++)
        out[i] = gemm->accumulates ? out[i] + block[row][i] : block[row][i];
    }
}

static void
NAME (pack_strips) (char *to, const GtTile *from, gint64 n_panels, gint64 rows)
{
  pack (to, from, n_panels, rows, STRIP_ROWS * sizeof (T));
}

/* @rows dot products with one column of b, each in 8 / @rows running vectors. */
INLINE void
NAME (dot_rows) (const GtGemm *gemm, gint64 first, gint64 column, int rows)
{
  const int n_vectors = 2 * DOT_ROWS / rows;
  const T *b = AT (T, gemm->b, column, 0);
  GtTile a = gt_tile_at (&gemm->a, 0, first);
  Vector sums[2 * DOT_ROWS];
  gint64 done = 0;

  UNROLLED
  for (int i = 0; i < 2 * DOT_ROWS; i++)
    sums[i] = (Vector){ 0 };
  for (; done + n_vectors * N_ELEMENTS <= gemm->k; done += n_vectors * N_ELEMENTS)
    {
      UNROLLED
      for (int i = 0; i < 2 * DOT_ROWS; i++)
        sums[i] += ((const Vector *) (AT (T, a, 0, i % rows) + done))[i / rows]
                   * ((const Vector *) (b + done))[i / rows];
    }
  UNROLLED
  for (int i = 2 * DOT_ROWS - 1; i >= rows; i--)
    sums[i - rows] += sums[i];

  UNROLLED
  for (int row = 0; row < rows; row++)
    {
      const T *values = AT (T, a, 0, row);
      T *out = AT (T, gemm->c, column, first + row);
      Vector sum = sums[row];
      gint64 i = done;
      T total = 0;

      for (; i + N_ELEMENTS <= gemm->k; i += N_ELEMENTS)
        sum += *(const Vector *) (values + i) * *(const Vector *) (b + i);
      for (gint64 left = gemm->k % N_ELEMENTS; left > 0; left--, i++)
        total += values[i] * b[i];
      for (int lane = 0; lane < N_ELEMENTS; lane++)
        total += sum[lane];
      *out = gemm->accumulates ? *out + total : total;
    }
}

static void
NAME (dots) (const GtGemm *gemm)
{
  gint64 row = 0;

  for (; row + DOT_ROWS <= gemm->m; row += DOT_ROWS)
    for (gint64 column = 0; column < gemm->n; column++)
      NAME (dot_rows) (gemm, row, column, DOT_ROWS);
  for (; row < gemm->m; row++)
    for (gint64 column = 0; column < gemm->n; column++)
      NAME (dot_rows) (gemm, row, column, 1);
}

static void
NAME (scalar) (const GtGemm *gemm)
{
  GtGemm at = *gemm;

  for (gint64 row = 0; row < at.m; row++)
    for (gint64 column = 0; column < at.n; column++)
      {
        T *out = AT (T, at.c, column, row);
        T total = at.accumulates ? *out : 0;

        for (gint64 i = 0; i < at.k; i++)
          total += *AT (T, at.a, i, row) * *AT (T, at.b, column, i);
        *out = total;
      }
}

static void
NAME (narrow) (const GtGemm *gemm)
{
  typedef VECTOR_OF (T, GT_GEMM_NARROW_BYTES) Narrow;
  GtGemm at = *gemm;

  for (gint64 row = 0; row < at.m; row++)
    for (gint64 column = 0; column < at.n; column += sizeof (Narrow) / sizeof (T))
      {
        Narrow *out = AT (Narrow, at.c, column, row);
        Narrow total = { 0 };

        for (gint64 i = 0; i < at.k; i++)
          total += *AT (T, at.a, i, row) * *AT (Narrow, at.b, column, i);
        if (at.accumulates)
          total += *out;
        *out = total;
      }
}

#ifdef HAS_COMPLEX

/* Written in parts, because C's complex product calls a function to sort out infinities. */
INLINE void
NAME (complex_products) (const GtGemm *gemm, gint64 a_step, gint64 b_step)
{
  for (gint64 row = 0; row < gemm->m; row++)
    for (gint64 column = 0; column < gemm->n; column++)
      {
        const T *a = AT (T, gemm->a, 0, row);
        const T *b = AT (T, gemm->b, column, 0);
        T *out = AT (T, gemm->c, column, row);
        T real = 0;
        T imaginary = 0;

#pragma omp simd reduction(+ : real, imaginary)
        for (gint64 i = 0; i < gemm->k; i++)
          {
            real += a[i * a_step] * b[i * b_step] - a[i * a_step + 1] * b[i * b_step + 1];
            imaginary += a[i * a_step] * b[i * b_step + 1] + a[i * a_step + 1] * b[i * b_step];
          }
        out[0] = gemm->accumulates ? out[0] + real : real;
        out[1] = gemm->accumulates ? out[1] + imaginary : imaginary;
      }
}

static void
NAME (complex_dots) (const GtGemm *gemm)
{
  NAME (complex_products) (gemm, 2, 2);
}

static void
NAME (complex_scalar) (const GtGemm *gemm)
{
  const gint64 size = sizeof (T);

  NAME (complex_products) (gemm, gemm->a.column_stride / size, gemm->b.row_stride / size);
}

static void
NAME (rotate) (gpointer panels, gint64 n_pairs)
{
  const gint64 width = PANEL_VECTORS * N_ELEMENTS;

  for (T *row = panels; n_pairs > 0; n_pairs--, row += 2 * width)
    {
      GT_SIMD
      for (gint64 i = 0; i < width / 2; i++)
        {
          row[width + 2 * i] = -row[2 * i + 1];
          row[width + 2 * i + 1] = row[2 * i];
        }
    }
}

#endif

#undef Vector
#undef N_ELEMENTS
