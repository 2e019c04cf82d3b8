/* Cumulative sums and products, which floats accumulate in double precision.
 *
 * A sum is the total of the earlier blocks plus the prefix sum within its own, so threads can start
 * at any block and still round alike. Sums of non-negative values never decrease. Products are
 * taken strictly in order: a later block alone could overflow, where an earlier 0 makes the result
 * 0. */
#include "gtensor/cpu/reduce/scan.h"

#include "gtensor/cpu/simd/loops.h"

#include <string.h>

/* clang-format off */
/* The dtypes, each with the type of its running result. Signed and unsigned share their loops. */
#define EXACT_AND_COMPLEX(X, ...) \
  X (GT_INT64, gint64, gint64, __VA_ARGS__) \
  X (GT_COMPLEX64, float complex, double complex, __VA_ARGS__) \
  X (GT_COMPLEX128, double complex, double complex, __VA_ARGS__)
#define REAL_FLOATS(X, ...) \
  X (GT_FLOAT32, float, double, __VA_ARGS__) X (GT_FLOAT64, double, double, __VA_ARGS__)
#define SCANNED(X, ...) EXACT_AND_COMPLEX (X, __VA_ARGS__) REAL_FLOATS (X, __VA_ARGS__)

/* Adding this changes nothing, not even a negative zero. */
#define NOTHING(Wide) (-(Wide) 0)

/* Each of the next two adds @base to the running sums of a block, and returns the last of those.
 * Without @out it only does the latter. */
#define SCAN_SINGLY(dtype, T, Wide, name) \
  static inline Wide name##_##dtype (T *out, const T *in, gint64 count, Wide base) \
  { \
    Wide sum = NOTHING (Wide); \
    for (gint64 i = 0; i < count; i++) \
      { \
        sum += in[i]; \
        if (out != NULL) \
          out[i] = base + sum; \
      } \
    return sum; \
  }

typedef double Four __attribute__ ((vector_size (4 * sizeof (double))));

/* Four values a, b, c, d become a, a + b, c, c + d, and then the last two gain a + b. */
#define SCAN_BY_FOURS(dtype, T, Wide, name) \
  __attribute__ ((always_inline)) static inline double \
  name##_##dtype (T *out, const T *in, gint64 count, double base) \
  { \
    typedef T Stored __attribute__ ((vector_size (4 * sizeof (T)))); \
    const Four nothing = { -0.0, -0.0, -0.0, -0.0 }; \
    Four before = nothing; \
    gint64 whole = count / 4 * 4; \
    for (gint64 i = 0; i < whole; i += 4) \
      { \
        Four sums = { in[i], in[i + 1], in[i + 2], in[i + 3] }; \
        sums += __builtin_shufflevector (nothing, sums, 0, 4, 2, 6); \
        Four pairs = __builtin_shufflevector (sums, sums, 1, 1, 3, 3); \
        Four swapped = __builtin_shufflevector (pairs, pairs, 2, 3, 0, 1); \
        sums += __builtin_shufflevector (nothing, swapped, 0, 1, 6, 7); \
        Stored stored = __builtin_convertvector (base + (before + sums), Stored); \
        if (out != NULL) \
          memcpy (out + i, &stored, sizeof stored); \
        before += pairs + swapped; \
      } \
    double sum = before[0]; \
    for (gint64 i = whole; i < count; i++) \
      { \
        sum += in[i]; \
        if (out != NULL) \
          out[i] = base + sum; \
      } \
    return sum; \
  }

#define SUM_LINE(dtype, T, Wide, name) \
  __attribute__ ((nonnull (1))) static void \
  name##_line_##dtype (gpointer out, gconstpointer in, gint64 count, const GtItem *totals, \
                       gint64 n_totals) \
  { \
    Wide base = NOTHING (Wide); \
    for (gint64 block = 0; block < n_totals; block++) \
      { \
        Wide total; \
        memcpy (&total, &totals[block], sizeof total); \
        base += total; \
      } \
    for (gint64 first = 0; first < count; first += GT_SCAN_BLOCK) \
      base += scan_block_##dtype ((T *) out + first, (const T *) in + first, \
                                  MIN (GT_SCAN_BLOCK, count - first), base); \
  } \
  static void name##_total_##dtype (GtItem *total, gconstpointer in) \
  { \
    Wide sum = scan_block_##dtype (NULL, in, GT_SCAN_BLOCK, 0); \
    memcpy (total, &sum, sizeof sum); \
  }

#define PRODUCT_LINE(dtype, T, Wide, name) \
  static void name##_line_##dtype (gpointer out, gconstpointer in, gint64 count, \
                                   const GtItem *totals, gint64 n_totals) \
  { \
    Wide product = *(T *) out = *(const T *) in; \
    for (gint64 i = 1; i < count; i++) \
      ((T *) out)[i] = product *= ((const T *) in)[i]; \
  }

#define COLUMNS(dtype, T, Wide, name, operator) \
  static void name##_columns_##dtype (gpointer to, gconstpointer from, gint64 width, \
                                      gint64 n_rows, gint64 stride) \
  { \
    Wide running[GT_SCAN_COLUMNS]; \
    GT_SIMD for (gint64 i = 0; i < width; i++) \
      running[i] = ((T *) to)[i] = ((const T *) from)[i]; \
    for (gint64 row = 1; row < n_rows; row++) \
      { \
        T *out = (T *) to + row * stride; \
        const T *in = (const T *) from + row * stride; \
        GT_SIMD for (gint64 i = 0; i < width; i++) \
          out[i] = running[i] = running[i] operator in[i]; \
      } \
  }

#define SUM_LOOPS(dtype) { sum_line_##dtype, sum_total_##dtype, sum_columns_##dtype }
#define PRODUCT_LOOPS(dtype) { product_line_##dtype, NULL, product_columns_##dtype }
#define ENTRY(dtype, T, Wide, LOOPS) [dtype] = LOOPS (dtype),
#define TABLE(LOOPS) { SCANNED (ENTRY, LOOPS) [GT_UINT64] = LOOPS (GT_INT64) }

EXACT_AND_COMPLEX (SCAN_SINGLY, scan_block)
REAL_FLOATS (SCAN_BY_FOURS, scan_block)
SCANNED (SUM_LINE, sum)
SCANNED (COLUMNS, sum, +)
const GtScanKernel GT_ISA_NAME (gt_kernel_cumsum) = { TABLE (SUM_LOOPS), 0 };

SCANNED (PRODUCT_LINE, product)
SCANNED (COLUMNS, product, *)
const GtScanKernel GT_ISA_NAME (gt_kernel_cumprod) = { TABLE (PRODUCT_LOOPS), 1 };
/* clang-format on */
