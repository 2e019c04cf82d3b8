/* A row of a CSR product is the sum of the dense rows at its entries' columns, each times the
 * entry's value. For floats the row is cut into panels of up to eight vectors, whose sums stay in
 * registers while the entries go by, so the only traffic is one load for each multiply-add. An
 * index is checked as it is loaded, which costs one predictable branch and no pass of its own.
 *
 * Each element is summed by one thread in a fixed order, so the thread count does not change it. */
#include "gtensor/cpu/simd/vector.h"
#include "gtensor/cpu/sparse/sparse-kernel.h"

#define NARROW_BYTES 16

#define MAX_VECTORS 8
/* Independent sums of a dot product, which hide the latency of addition. */
#define N_SUMS 4

/* One row of the product: its entries, and where its result starts. */
typedef struct
{
  guint64 begin;
  guint64 end;
  gint64 start;
} Row;

/* clang-format off */

/* Computes @n_vectors vectors of a row, from column @at. */
#define PANEL(dtype, T, name, BYTES) \
  INLINE gboolean name##_##dtype (const GtCsrProduct *p, Row row, gint64 at, const int n_vectors) \
  { \
    typedef VECTOR_OF (T, BYTES) Vector; \
    const T *values = p->values, *dense = (const T *) p->dense + at; \
    Vector *result = (Vector *) ((T *) p->result + row.start + at); \
    Vector sums[MAX_VECTORS]; \
    UNROLLED for (int v = 0; v < n_vectors; v++) \
      sums[v] = (Vector){ 0 }; \
    for (guint64 entry = row.begin; entry < row.end; entry++) \
      { \
        guint64 column = p->columns[entry]; \
        if (G_UNLIKELY (column >= p->depth)) \
          return FALSE; \
        const Vector *line = (const Vector *) (dense + column * p->width); \
        UNROLLED for (int v = 0; v < n_vectors; v++) \
          sums[v] += values[entry] * line[v]; \
      } \
    UNROLLED for (int v = 0; v < n_vectors; v++) \
      result[v] = sums[v]; \
    return TRUE; \
  }

/* Computes the one element of a row at column @at. The last few entries are taken without a branch
 * on their number, which would be mispredicted in most rows. */
#define DOT(dtype, T, name) \
  INLINE gboolean name##_##dtype (const GtCsrProduct *p, Row row, gint64 at, const gint64 width) \
  { \
    const T *values = p->values, *dense = (const T *) p->dense + at; \
    T sums[N_SUMS] = { 0 }; \
    guint64 entry = row.begin; \
    for (; entry + N_SUMS <= row.end; entry += N_SUMS) \
      UNROLLED for (int s = 0; s < N_SUMS; s++) \
        { \
          guint64 column = p->columns[entry + s]; \
          if (G_UNLIKELY (column >= p->depth)) \
            return FALSE; \
          sums[s] += values[entry + s] * dense[column * width]; \
        } \
    if (row.begin < row.end) \
      UNROLLED for (guint64 s = 0; s < N_SUMS - 1; s++) \
        { \
          guint64 last = MIN (entry + s, row.end - 1); \
          guint64 column = p->columns[last]; \
          if (G_UNLIKELY (column >= p->depth)) \
            return FALSE; \
          T terms[] = { 0, values[last] * dense[column * width] }; \
          sums[s] += terms[entry + s < row.end]; \
        } \
    ((T *) p->result)[row.start + at] = (sums[0] + sums[1]) + (sums[2] + sums[3]); \
    return TRUE; \
  }

/* A width that is not a whole number of vectors ends with one that overlaps the one before. */
#define FLOAT_ROWS(dtype, T, unused) \
  INLINE gboolean wide_row_##dtype (const GtCsrProduct *p, Row row) \
  { \
    const gint64 lanes = VECTOR_BYTES / sizeof (T); \
    gboolean is_valid = TRUE; \
    gint64 at = 0; \
    UNROLLED for (int n_vectors = MAX_VECTORS; n_vectors > 0; n_vectors /= 2) \
      for (; at + n_vectors * lanes <= p->width; at += n_vectors * lanes) \
        is_valid &= wide_panel_##dtype (p, row, at, n_vectors); \
    return is_valid && (at == p->width || wide_panel_##dtype (p, row, p->width - lanes, 1)); \
  } \
  INLINE gboolean narrow_row_##dtype (const GtCsrProduct *p, Row row) \
  { \
    const gint64 lanes = NARROW_BYTES / sizeof (T); \
    gboolean is_valid = TRUE; \
    if (p->width >= lanes) \
      for (gint64 at = 0; at < p->width; at += lanes) \
        is_valid &= narrow_panel_##dtype (p, row, MIN (at, p->width - lanes), 1); \
    else \
      for (gint64 at = 0; at < p->width; at++) \
        is_valid &= dot_##dtype (p, row, at, p->width); \
    return is_valid; \
  } \
  INLINE gboolean vector_row_##dtype (const GtCsrProduct *p, Row row) \
  { \
    return dot_##dtype (p, row, 0, 1); \
  }

/* The other dtypes add into the result in memory. */
#define PLAIN_ROW(dtype, T, name) \
  INLINE gboolean name##_##dtype (const GtCsrProduct *p, Row row) \
  { \
    T *result = (T *) p->result + row.start; \
    memset (result, 0, p->width * sizeof (T)); \
    for (guint64 entry = row.begin; entry < row.end; entry++) \
      { \
        guint64 column = p->columns[entry]; \
        if (G_UNLIKELY (column >= p->depth)) \
          return FALSE; \
        const T value = ((const T *) p->values)[entry]; \
        const T *line = (const T *) p->dense + column * p->width; \
        GT_SIMD for (gint64 i = 0; i < p->width; i++) \
          result[i] = GT_NORMALIZE (dtype, result[i] + value * line[i]); \
      } \
    return TRUE; \
  }

/* The copy of the product is one that no store can alias, so its fields stay in registers. */
#define EACH_ROW(dtype, T, name, compute_row) \
  static gint64 name##_##dtype (const GtCsrProduct *product, gint64 first, gint64 end) \
  { \
    const GtCsrProduct p = *product; \
    for (gint64 i = first; i < end; i++) \
      { \
        Row row = { p.row_pointers[i], p.row_pointers[i + 1], i * p.width }; \
        if (row.begin > row.end || row.end > p.nnz || row.end - row.begin > p.max_row_entries \
            || !compute_row##_##dtype (&p, row)) \
          return i; \
      } \
    return end; \
  }

#define BY_WIDTH(dtype, T, name) \
  static gint64 name##_##dtype (const GtCsrProduct *product, gint64 first, gint64 end) \
  { \
    if (product->width == 1) \
      return vector_rows_##dtype (product, first, end); \
    if (product->width * sizeof (T) < VECTOR_BYTES) \
      return narrow_rows_##dtype (product, first, end); \
    return wide_rows_##dtype (product, first, end); \
  }

#define SCATTER_ADD(dtype, T, name) \
  static void name##_##dtype (gpointer to, const gint64 *places, gconstpointer data, gint64 count, \
                              gint64 block) \
  { \
    const T *values = data; \
    T *sums = to; \
    if (block == 1) \
      for (gint64 i = 0; i < count; i++) \
        sums[places[i]] = GT_NORMALIZE (dtype, sums[places[i]] + values[i]); \
    else \
      for (gint64 i = 0; i < count; i++, values += block) \
        { \
          T *sum = sums + places[i] * block; \
          GT_SIMD for (gint64 j = 0; j < block; j++) \
            sum[j] = GT_NORMALIZE (dtype, sum[j] + values[j]); \
        } \
  }

#define OTHER_DTYPES(X, ...) \
  GT_BOOLS (X, __VA_ARGS__) GT_INTEGERS (X, __VA_ARGS__) GT_COMPLEXES (X, __VA_ARGS__)

GT_FLOATS (PANEL, wide_panel, VECTOR_BYTES)
GT_FLOATS (PANEL, narrow_panel, NARROW_BYTES)
GT_FLOATS (DOT, dot)
GT_FLOATS (FLOAT_ROWS, )
GT_FLOATS (EACH_ROW, wide_rows, wide_row)
GT_FLOATS (EACH_ROW, narrow_rows, narrow_row)
GT_FLOATS (EACH_ROW, vector_rows, vector_row)
GT_FLOATS (BY_WIDTH, multiply)
OTHER_DTYPES (PLAIN_ROW, plain_row)
OTHER_DTYPES (EACH_ROW, multiply, plain_row)
GT_EVERY_DTYPE (SCATTER_ADD, scatter_add)

const GtSparseKernel GT_ISA_NAME (gt_kernel_sparse) = {
  .multiply = { GT_EVERY_DTYPE (GT_TABLE_ENTRY, multiply) },
  .scatter_add = { GT_EVERY_DTYPE (GT_TABLE_ENTRY, scatter_add) },
};
/* clang-format on */
