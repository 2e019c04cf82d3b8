/* The largest value is subtracted first, so that no exponential overflows. */
#include "gtensor/cpu/kernels/fold.h"
#include "gtensor/cpu/kernels/scalar-math.h"

/* Exponentials are summed while in the cache, and the blocks' sums in double precision. */
#define BLOCK 2048

/* A NaN that this misses still spreads through the sum. */
GT_FLOATS (GT_FOLD, largest, a > b ? a : b)
GT_FLOATS (GT_FOLD, total, a + b)

#define SOFTMAX(dtype, T, name)                                                                    \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch,         \
                              gconstpointer data)                                                  \
  {                                                                                                \
    T *out = (T *) lanes[0];                                                                       \
    const T *in = (T *) lanes[1];                                                                  \
    gint64 length = lengths[0];                                                                    \
    double sum = 0;                                                                                \
    T peak;                                                                                        \
                                                                                                   \
    largest_##dtype (&peak, in, length);                                                           \
    for (gint64 begin = 0; begin < length; begin += BLOCK)                                         \
      {                                                                                            \
        gint64 end = MIN (begin + BLOCK, length);                                                  \
        T block_sum;                                                                               \
                                                                                                   \
        GT_SIMD                                                                                    \
        for (gint64 i = begin; i < end; i++)                                                       \
          out[i] = gt_exp (in[i] - peak);                                                          \
        total_##dtype (&block_sum, out + begin, end - begin);                                      \
        sum += block_sum;                                                                          \
      }                                                                                            \
                                                                                                   \
    T scale = (T) (1 / sum);                                                                       \
    GT_SIMD                                                                                        \
    for (gint64 i = 0; i < length; i++)                                                            \
      out[i] *= scale;                                                                             \
  }

GT_FLOATS (SOFTMAX, softmax)
GT_KERNEL_TABLE (GtLaneKernel, softmax, GT_FLOATS);
