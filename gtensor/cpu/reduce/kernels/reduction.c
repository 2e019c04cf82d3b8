#include "gtensor/cpu/reduce/kernels/fold.h"

#include <string.h>

/* A NaN in @b sets every bit of the result, which is a NaN too and is cheaper than a blend. */
#define SPREAD_NAN(T, Bits)                                                                        \
  static inline T spread_nan_##T (T result, T b)                                                   \
  {                                                                                                \
    Bits bits;                                                                                     \
                                                                                                   \
    memcpy (&bits, &result, sizeof bits);                                                          \
    bits |= b != b ? -1 : 0;                                                                       \
    memcpy (&result, &bits, sizeof bits);                                                          \
    return result;                                                                                 \
  }

SPREAD_NAN (float, gint32)
SPREAD_NAN (double, gint64)

/* clang-format off */
#define CHOOSE(a, b, takes_b) \
  _Generic ((a), float: spread_nan_float ((takes_b) ? (b) : (a), b), \
            double: spread_nan_double ((takes_b) ? (b) : (a), b), default: (takes_b) ? (b) : (a))
/* clang-format on */

GT_REDUCTION_KERNEL (sum, GT_EVERY_DTYPE, a + b, add, 0);
GT_REDUCTION_KERNEL (prod, GT_ACCUMULATORS, a *b, mul, 1);

/* These two have no identity, and are never asked for it. */
GT_REDUCTION_KERNEL (max, GT_ORDERED, CHOOSE (a, b, b > a), maximum, 0);
GT_REDUCTION_KERNEL (min, GT_ORDERED, CHOOSE (a, b, b < a), minimum, 0);

GT_REDUCTION_KERNEL (all, GT_BOOLS, MIN (a, b), minimum, 1);
GT_REDUCTION_KERNEL (any, GT_BOOLS, a | b, maximum, 0);
