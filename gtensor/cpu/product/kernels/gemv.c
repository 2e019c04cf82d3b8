/* A float32 vector times a matrix of 16-bit floats, which is widened as it is loaded. */
#include "gtensor/cpu/product/gemm-kernel.h"
#include "gtensor/cpu/simd/vector.h"

/* Rows that are read side by side: enough streams to use the memory's bandwidth. */
#define N_STREAMS 8
#define STEP (2 * LANES)

/* Loads STEP elements. Those of bfloat16 come out as the even ones and the odd ones. */
INLINE void
load (Vector pair[2], const char *data, GtDType dtype)
{
  Ints bits;

  memcpy (&bits, data, sizeof bits);
  for (int v = 0; v < 2; v++)
    pair[v] = dtype == GT_BFLOAT16 ? widen_bfloat16 (bits, v)
                                   : load_float16 ((const guint16 *) data + v * LANES);
}

/* Where load() puts element @i. */
INLINE gint64
place_of (gint64 i, GtDType dtype)
{
  return dtype == GT_BFLOAT16 ? i - i % STEP + i % 2 * LANES + i % STEP / 2 : i;
}

INLINE void
add_rows (Vector *sums, const float *factors, const char *data, gint64 stride, gint64 n_columns,
          int n_rows, GtDType dtype)
{
  for (gint64 column = 0; column < n_columns; column += STEP, sums += 2)
    {
      Vector totals[2] = { 0 }, pair[2];

      UNROLLED
      for (int row = 0; row < n_rows; row++)
        {
          load (pair, data + row * stride + column * sizeof (guint16), dtype);
          totals[0] += factors[row] * pair[0];
          totals[1] += factors[row] * pair[1];
        }
      sums[0] += totals[0];
      sums[1] += totals[1];
    }
}

INLINE void
combine_rows (float *result, const float *vector, const GtTile *matrix, gint64 n_columns,
              gint64 n_rows, float *scratch, GtDType dtype)
{
  gint64 stride = matrix->row_stride, row = 0;

  memset (scratch, 0, n_columns * sizeof (float));
  for (; row + N_STREAMS <= n_rows; row += N_STREAMS)
    add_rows ((Vector *) scratch, vector + row, matrix->data + row * stride, stride, n_columns,
              N_STREAMS, dtype);
  for (; row < n_rows; row++)
    add_rows ((Vector *) scratch, vector + row, matrix->data + row * stride, stride, n_columns, 1,
              dtype);
  for (gint64 i = 0; i < n_columns; i++)
    result[i] += scratch[place_of (i, dtype)];
}

INLINE void
add_dots (float *result, const Vector *vector, const char *data, gint64 stride, gint64 n_columns,
          int n_rows, GtDType dtype)
{
  Vector sums[N_STREAMS] = { 0 }, pair[2];

  for (gint64 column = 0; column < n_columns; column += STEP, vector += 2)
    {
      UNROLLED
      for (int row = 0; row < n_rows; row++)
        {
          load (pair, data + row * stride + column * sizeof (guint16), dtype);
          sums[row] += vector[0] * pair[0] + vector[1] * pair[1];
        }
    }
  UNROLLED
  for (int row = 0; row < n_rows; row++)
    result[row] += sum_lanes (sums[row]);
}

INLINE void
dot_rows (float *result, const float *vector, const GtTile *matrix, gint64 n_columns, gint64 n_rows,
          float *scratch, GtDType dtype)
{
  gint64 stride = matrix->row_stride, row = 0;

  for (gint64 i = 0; i < n_columns; i++)
    scratch[place_of (i, dtype)] = vector[i];
  for (; row + N_STREAMS <= n_rows; row += N_STREAMS)
    add_dots (result + row, (const Vector *) scratch, matrix->data + row * stride, stride,
              n_columns, N_STREAMS, dtype);
  for (; row < n_rows; row++)
    add_dots (result + row, (const Vector *) scratch, matrix->data + row * stride, stride,
              n_columns, 1, dtype);
}

/* clang-format off */
#define FOR_EITHER_DTYPE(name) \
  static void name##_of_halves (float *result, const float *vector, const GtTile *matrix, \
                                gint64 n_columns, gint64 n_rows, float *scratch) \
  { \
    if (matrix->dtype == GT_BFLOAT16) \
      name (result, vector, matrix, n_columns, n_rows, scratch, GT_BFLOAT16); \
    else \
      name (result, vector, matrix, n_columns, n_rows, scratch, GT_FLOAT16); \
  }
FOR_EITHER_DTYPE (combine_rows)
FOR_EITHER_DTYPE (dot_rows)
/* clang-format on */

const GtGemvKernel GT_ISA_NAME (gt_kernel_gemv) = {
  .column_step = STEP,
  .combine_rows = combine_rows_of_halves,
  .dot_rows = dot_rows_of_halves,
};
