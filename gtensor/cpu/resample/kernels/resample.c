/* An output row is merged from whole input rows, a few vectors at a time, with the running results
 * in registers. Rows too narrow for a vector are done element by element, along the taps. Sums are
 * taken in blocks of taps, so their error grows slowly with the size of a window. */
#include "gtensor/cpu/resample/resample-pass.h"
#include "gtensor/cpu/simd/row-vectors.h"

#include <tgmath.h>

#define BLOCK_TAPS 256

/* clang-format off */

/* What each kind makes of a tap, and of the merged taps. */
#define TERM_WEIGHTED(value, weight) ((value) * (weight))
#define TERM_MEAN(value, weight) (value)
#define TERM_MAX(value, weight) (value)
#define FINISH_WEIGHTED(total) (total)
#define FINISH_MEAN(total) ((total) / divisor)
#define FINISH_MAX(total) (total)

#define ADJACENT_WEIGHTED(Type, i) (GT_ROW_AT (Type, in, begin + (i)) * GT_ROW_AT (Type, weights, begin + (i)))
#define ADJACENT_MEAN(Type, i) GT_ROW_AT (Type, in, begin + (i))
#define ADJACENT_MAX ADJACENT_MEAN

#define ROUND_ROW(dtype, T, ...) \
  static void round_##T (T *row, gint64 width, T lowest, T highest) \
  { \
    GT_SIMD for (gint64 x = 0; x < width; x++) \
      { \
        T nearest = floor (row[x] + (T) 0.5); \
        nearest = nearest > lowest ? nearest : lowest; \
        row[x] = nearest < highest ? nearest : highest; \
      } \
  }

#define ROUND_WEIGHTED(T) if (pass->rounds) round_##T (out, width, (T) pass->lowest, (T) pass->highest)
#define ROUND_MEAN(T)
#define ROUND_MAX(T)

/* One output element. */
#define MERGE_ELEMENT(T, KIND, MERGE) \
  static T element_##KIND##_##T (const T *in, gint64 stride, const T *weights, gint64 count) \
  { \
    T total = 0; \
    for (gint64 begin = 0; begin < count; begin += 4 * BLOCK_TAPS) \
      { \
        gint64 n_taps = MIN (4 * BLOCK_TAPS, count - begin); \
        T block = TERM_##KIND (in[begin * stride], weights[begin]); \
        if (stride == 1) \
          block = GT_ROW_REDUCE (T, MERGE, ADJACENT_##KIND, n_taps); \
        else \
          for (gint64 tap = begin + 1; tap < begin + n_taps; tap++) \
            block = MERGE (block, TERM_##KIND (in[tap * stride], weights[tap])); \
        total = begin == 0 ? block : MERGE (total, block); \
      } \
    return total; \
  }

/* @n_vectors of an output row. Callers pass a constant. */
#define MERGE_VECTORS(T, KIND, MERGE) \
  INLINE void vectors_##KIND##_##T (T *out, const T *in, gint64 stride, const T *weights, \
                                    gint64 count, T divisor, int n_vectors) \
  { \
    GT_ROW_VECTOR (T); \
    V totals[GT_ROW_CHAINS] = { 0 }; \
    gint64 tap = 0; \
    do \
      { \
        gint64 end = MIN (tap + BLOCK_TAPS, count); \
        V block[GT_ROW_CHAINS]; \
        UNROLLED for (int v = 0; v < n_vectors; v++) \
          block[v] = TERM_##KIND (GT_ROW_AT (V, in, v * N), weights[tap]); \
        for (tap++, in += stride; tap < end; tap++, in += stride) \
          UNROLLED for (int v = 0; v < n_vectors; v++) \
            block[v] = MERGE##_VECTORS (block[v], TERM_##KIND (GT_ROW_AT (V, in, v * N), weights[tap])); \
        UNROLLED for (int v = 0; v < n_vectors; v++) \
          totals[v] = G_LIKELY (end <= BLOCK_TAPS) ? (V) block[v] : (V) MERGE##_VECTORS (totals[v], block[v]); \
      } \
    while (G_UNLIKELY (tap < count)); \
    UNROLLED for (int v = 0; v < n_vectors; v++) \
      ((V *) out)[v] = FINISH_##KIND (totals[v]); \
  }

/* The usual pooling windows and interpolation kernels have few taps. With their number a constant,
 * the loop over them unrolls and the weights stay in registers. */
#define FEW_TAPS(T, KIND, n_taps) \
  case n_taps: \
    { \
      T held[n_taps] = { 0 }; \
      if (GT_RESAMPLE_##KIND == GT_RESAMPLE_WEIGHTED) \
        UNROLLED for (int tap = 0; tap < (n_taps); tap++) \
          held[tap] = weights[tap]; \
      for (; x + GT_ROW_CHAINS * N <= width; x += GT_ROW_CHAINS * N) \
        vectors_##KIND##_##T (out + x, in + x, stride, held, n_taps, divisor, GT_ROW_CHAINS); \
      break; \
    }

/* The last vector of a row overlaps the one before it. */
#define PASS(dtype, T, KIND, MERGE) \
  MERGE_ELEMENT (T, KIND, MERGE) \
  MERGE_VECTORS (T, KIND, MERGE) \
  static void KIND##_##dtype (const GtPass *shared, gpointer to, gint64 to_stride, \
                              gconstpointer from, gint64 from_stride, gint64 width) \
  { \
    enum { N = GT_ROW_VECTOR_BYTES / sizeof (T) }; \
    const GtPass own = *shared, *pass = &own; \
    gint64 stride = from_stride * pass->step; \
    for (gint64 i = 0; i < pass->n_outputs; i++) \
      { \
        const T *in = (const T *) from + (pass->ranges[i].first - pass->first_input) * from_stride; \
        const T *weights = (const T *) pass->weights + i * pass->n_weights; \
        T *out = (T *) to + i * to_stride; \
        T divisor = GT_RESAMPLE_##KIND == GT_RESAMPLE_MEAN ? weights[0] : 1; \
        gint64 count = pass->ranges[i].count; \
        gint64 x = 0; \
        switch ((dtype) == GT_FLOAT32 ? count : 0) \
          { \
            FEW_TAPS (T, KIND, 1) \
            FEW_TAPS (T, KIND, 2) \
            FEW_TAPS (T, KIND, 3) \
          default: \
            break; \
          } \
        for (; x + GT_ROW_CHAINS * N <= width; x += GT_ROW_CHAINS * N) \
          vectors_##KIND##_##T (out + x, in + x, stride, weights, count, divisor, GT_ROW_CHAINS); \
        for (; x + N < width && width >= 2 * N; x += 2 * N) \
          { \
            x = MIN (x, width - 2 * N); \
            vectors_##KIND##_##T (out + x, in + x, stride, weights, count, divisor, 2); \
          } \
        for (; x < width && width >= N; x += N) \
          { \
            x = MIN (x, width - N); \
            vectors_##KIND##_##T (out + x, in + x, stride, weights, count, divisor, 1); \
          } \
        for (; x < width; x++) \
          out[x] = FINISH_##KIND (element_##KIND##_##T (in + x, stride, weights, count)); \
        ROUND_##KIND (T); \
      } \
  }

/* Narrower dtypes are widened to a float that holds them exactly. */
#define MAX_DTYPES(X, ...) \
  GT_FLOATS (X, __VA_ARGS__) X (GT_INT64, gint64, __VA_ARGS__) X (GT_UINT64, guint64, __VA_ARGS__)

GT_FLOATS (ROUND_ROW, )
GT_FLOATS (PASS, WEIGHTED, GT_MERGE_SUM)
GT_FLOATS (PASS, MEAN, GT_MERGE_SUM)
MAX_DTYPES (PASS, MAX, GT_MERGE_MAX)

const GtResampleKernel GT_ISA_NAME (gt_kernel_resample) = { {
  [GT_RESAMPLE_WEIGHTED] = { GT_FLOATS (GT_TABLE_ENTRY, WEIGHTED) },
  [GT_RESAMPLE_MEAN] = { GT_FLOATS (GT_TABLE_ENTRY, MEAN) },
  [GT_RESAMPLE_MAX] = { MAX_DTYPES (GT_TABLE_ENTRY, MAX) },
} };
/* clang-format on */
