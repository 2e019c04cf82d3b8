/* The largest value is subtracted first, so that no exponential overflows. A NaN spreads through
 * the sum to its whole lane. */
#include "gtensor/cpu/normalization/softmax.h"

#include "gtensor/cpu/simd/row-vectors.h"
#include "gtensor/cpu/simd/scalar-math.h"

/* The second term compensates for the rounding of the addition. log1p() would slow short lanes. */
static inline double
log_of_sum (GtSoftmaxSum sum)
{
  double total = sum.n_maxima + sum.rest;

  return log (total) + (sum.rest - (total - sum.n_maxima)) / total;
}

/* clang-format off */
#define INPUT(Type, i) GT_ROW_AT (Type, in, i)
#define OUTPUT(Type, i) GT_ROW_AT (Type, out, i)

#define STEPS(dtype, T, ...) \
  static double find_max_##T (gconstpointer from, gint64 count) \
  { \
    const T *in = from; \
    return GT_ROW_REDUCE (T, GT_MERGE_MAX, INPUT, count); \
  } \
  INLINE GtSoftmaxSum exponentiate_##T (gpointer to, gconstpointer from, gint64 count, \
                                        double maximum, gboolean is_log) \
  { \
    T *out = to; \
    const T *in = from; \
    int n_maxima = 0; \
    if (is_log) \
      for (gint64 i = 0; i < count; i++) \
        { \
          T gap = in[i] - (T) maximum; \
          n_maxima += gap == 0; \
          out[i] = GT_MATH (decay, gap) - (gap == 0 ? (T) 1 : 0); \
        } \
    else \
      GT_SIMD for (gint64 i = 0; i < count; i++) \
        out[i] = gt_exp (in[i] - (T) maximum); \
    return (GtSoftmaxSum){ n_maxima, GT_ROW_REDUCE (T, GT_MERGE_SUM, OUTPUT, count) }; \
  } \
  INLINE void finish_##T (gpointer to, gconstpointer from, gint64 count, double maximum, \
                          GtSoftmaxSum sum, gboolean is_log) \
  { \
    T *out = to; \
    T term = (T) (is_log ? log_of_sum (sum) : 1 / sum.rest); \
    if (is_log) \
      GT_SIMD for (gint64 i = 0; i < count; i++) \
        out[i] = ((const T *) from)[i] - (T) maximum - term; \
    else \
      GT_SIMD for (gint64 i = 0; i < count; i++) \
        out[i] *= term; \
  }

#define LANE(dtype, T, name, is_log) \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch, \
                              gconstpointer data) \
  { \
    T *out = (T *) lanes[0], unwanted[GT_SOFTMAX_BLOCK]; \
    const T *in = (T *) lanes[1]; \
    double maximum = find_max_##T (in, lengths[0]); \
    GtSoftmaxSum sum = { 0 }; \
    for (gint64 begin = 0; begin < lengths[0]; begin += GT_SOFTMAX_BLOCK) \
      gt_softmax_sum_add (&sum, exponentiate_##T (is_log ? unwanted : out + begin, in + begin, \
                                                  MIN (GT_SOFTMAX_BLOCK, lengths[0] - begin), \
                                                  maximum, is_log)); \
    finish_##T (out, in, lengths[0], maximum, sum, is_log); \
  }

#define EACH_COLUMN GT_SIMD for (gint64 x = 0; x < n_columns; x++)
#define EACH_CELL \
  for (gint64 row = 0, start = 0; row < n_rows; row++, start += stride) EACH_COLUMN

#define COLUMNS(dtype, T, ...) \
  static void columns_##T (gpointer to, gconstpointer from, gint64 n_rows, gint64 stride, \
                           gint64 n_columns, gboolean is_log) \
  { \
    T *out = to, maxima[GT_SOFTMAX_MAX_COLUMNS], terms[GT_SOFTMAX_MAX_COLUMNS]; \
    const T *in = from; \
    double sums[GT_SOFTMAX_MAX_COLUMNS]; \
    EACH_COLUMN \
      { \
        maxima[x] = in[x]; \
        sums[x] = 0; \
        terms[x] = 1; \
      } \
    EACH_CELL \
      { \
        T value = in[start + x], maximum = maxima[x]; \
        maxima[x] = value > maximum ? value : maximum; \
      } \
    if (is_log) \
      { \
        /* Each column leaves the 1 of its first maximum out of its sum. */ \
        EACH_CELL \
          { \
            T gap = in[start + x] - maxima[x], unspent = terms[x]; \
            T left_out = gap == 0 ? unspent : 0; \
            terms[x] = unspent - left_out; \
            sums[x] += GT_MATH (decay, gap) - left_out; \
          } \
        EACH_COLUMN terms[x] = GT_MATH (log1p, (T) sums[x]); \
        EACH_CELL out[start + x] = in[start + x] - maxima[x] - terms[x]; \
        return; \
      } \
    EACH_CELL sums[x] += out[start + x] = gt_exp (in[start + x] - maxima[x]); \
    EACH_COLUMN terms[x] = 1 / (T) sums[x]; \
    EACH_CELL out[start + x] *= terms[x]; \
  }

#define STEPS_ENTRY(dtype, T, ...) \
  [dtype] = { find_max_##T, exponentiate_##T, finish_##T, columns_##T },

GT_FLOATS (STEPS, )
GT_FLOATS (COLUMNS, )
const GtSoftmaxKernel GT_ISA_NAME (gt_kernel_softmax_steps) = { { GT_FLOATS (STEPS_ENTRY, ) } };

GT_FLOATS (LANE, softmax, FALSE)
GT_KERNEL_TABLE (GtLaneKernel, softmax, GT_FLOATS);

GT_FLOATS (LANE, log_softmax, TRUE)
GT_KERNEL_TABLE (GtLaneKernel, log_softmax, GT_FLOATS);
/* clang-format on */
