/* A few rows are summed in registers, in their own precision, and then added to double sums. */
#include "gtensor/cpu/normalization/batch-norm.h"

#include "gtensor/cpu/simd/row-vectors.h"

#define ROWS_AT_ONCE 8

/* clang-format off */
#define TERMS(T, row) ((const T *) rows->terms + (row) * rows->width)

/* Callers pass constants for @n_rows and @is_backward. */
#define SUM(dtype, T, ...) \
  INLINE void sum_rows_##T (const GtBatchRows *rows, gint64 begin, int n_rows, \
                            gint64 length, gboolean is_backward, double *sums) \
  { \
    const gint64 width = rows->width; \
    const T *in = (const T *) rows->input + begin, *center = TERMS (T, GT_TERM_CENTER); \
    const T *gradient = is_backward ? (const T *) rows->gradient + begin : in; \
    GT_SIMD for (gint64 i = 0; i < length; i++) \
      { \
        T sum = 0, products = 0; \
        UNROLLED for (int row = 0; row < n_rows; row++) \
          { \
            T distance = in[row * width + i] - center[i]; \
            T factor = is_backward ? gradient[row * width + i] : distance; \
            sum += factor; \
            products += factor * distance; \
          } \
        sums[i] += sum; \
        sums[width + i] += products; \
      } \
  } \
  \
  static void sum_##T (const GtBatchRows *rows, gint64 begin, gint64 end, double *sums) \
  { \
    const gint64 width = rows->width; \
    for (; begin + ROWS_AT_ONCE * width <= end; begin += ROWS_AT_ONCE * width) \
      if (rows->gradient != NULL) \
        sum_rows_##T (rows, begin, ROWS_AT_ONCE, width, TRUE, sums); \
      else \
        sum_rows_##T (rows, begin, ROWS_AT_ONCE, width, FALSE, sums); \
    for (; begin < end; begin += width) \
      sum_rows_##T (rows, begin, 1, MIN (width, end - begin), rows->gradient != NULL, sums); \
  }

#define APPLY(dtype, T, ...) \
  static void apply_##T (const GtBatchRows *rows, gint64 begin, gint64 end) \
  { \
    const T *center = TERMS (T, GT_TERM_CENTER), *scale = TERMS (T, GT_TERM_SCALE); \
    const T *shift = TERMS (T, GT_TERM_SHIFT), *factor = TERMS (T, GT_TERM_GRADIENT_SCALE); \
    const T *in = rows->input, *gradient = rows->gradient; \
    T *out = rows->output; \
    for (gint64 width = rows->width; begin < end; begin += width) \
      { \
        gint64 length = MIN (width, end - begin); \
        if (gradient == NULL) \
          { \
            GT_SIMD for (gint64 i = 0; i < length; i++) \
              out[begin + i] = (in[begin + i] - center[i]) * scale[i] + shift[i]; \
            continue; \
          } \
        GT_SIMD for (gint64 i = 0; i < length; i++) \
          out[begin + i] = (in[begin + i] - center[i]) * scale[i] + shift[i] \
                           + gradient[begin + i] * factor[i]; \
      } \
  }

#define ENTRY(dtype, T, ...) [dtype] = { sum_##T, apply_##T },

GT_FLOATS (SUM, )
GT_FLOATS (APPLY, )
const GtBatchNormKernel GT_ISA_NAME (gt_kernel_batch_norm) = { { GT_FLOATS (ENTRY, ) } };
/* clang-format on */
