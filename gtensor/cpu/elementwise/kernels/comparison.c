/* Comparisons, tests of values and choices between them. All are exact. */
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#include <tgmath.h>

GT_BOOLS (GT_SYMMETRIC_LOOP_TO, guint8, eq, !a == !b)
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP_TO, guint8, eq, a == b)
GT_INEXACT (GT_SYMMETRIC_LOOP_TO, guint8, eq, a == b)
GT_KERNEL (eq, GT_USE (eq, GT_BOOLS) GT_USE_SIGNLESS (eq) GT_USE (eq, GT_INEXACT));

GT_BOOLS (GT_BINARY_LOOP_TO, guint8, lt, !a > !b)
GT_REALS (GT_BINARY_LOOP_TO, guint8, lt, a < b)
GT_KERNEL_TABLE (GtKernel, lt, GT_ORDERED);

GT_ORDERED (GT_SWAPPED_LOOP, gt, lt)
GT_KERNEL_TABLE (GtKernel, gt, GT_ORDERED);

/* A second pass over bools that are in the cache costs little, and saves the code of many loops. */
G_NO_INLINE static void
negate (guint8 *bools, gint64 count)
{
  GT_SIMD
  for (gint64 i = 0; i < count; i++)
    bools[i] ^= 1;
}

#define NEGATED_LOOP(dtype, Type, name, other)                                                     \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    GT_ISA_NAME (gt_kernel_##other).loops[dtype](data, strides, count);                            \
    negate ((guint8 *) data[0], count);                                                            \
  }

GT_EVERY_DTYPE (NEGATED_LOOP, ne, eq)
GT_KERNEL_TABLE (GtKernel, ne, GT_EVERY_DTYPE);

/* With NaN, “at most” is not the opposite of “greater”. */
GT_EXACT (NEGATED_LOOP, le, gt)
GT_FLOATS (GT_BINARY_LOOP_TO, guint8, le, a <= b)
GT_KERNEL_TABLE (GtKernel, le, GT_ORDERED);

GT_ORDERED (GT_SWAPPED_LOOP, ge, le)
GT_KERNEL_TABLE (GtKernel, ge, GT_ORDERED);

/* The sign of a − b as an int64, where a has the loop's dtype and b is the other 64-bit integer. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
GT_SERIAL_BINARY_LOOP (GT_INT64, guint64, order, a > G_MAXINT64 ? -1 : ORDER (a, b))
GT_SERIAL_BINARY_LOOP (GT_UINT64, guint64, order, b > G_MAXINT64 ? 1 : ORDER (a, b))
GT_KERNEL (order, [GT_INT64] = order_GT_INT64, [GT_UINT64] = order_GT_UINT64);

/* The third input is a broadcast scalar that holds the relative and the absolute tolerance. */
#define CLOSENESS_LOOP(dtype, T, name, equal_nan)                                                  \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    guint8 *out = (guint8 *) data[0];                                                              \
    const T *as = (T *) data[1], *bs = (T *) data[2];                                              \
    __typeof__ (__real__ as[0]) rtol = ((double *) data[3])[0], atol = ((double *) data[3])[1];    \
                                                                                                   \
    GT_SIMD                                                                                        \
    for (gint64 i = 0; i < count; i++)                                                             \
      {                                                                                            \
        T a = as[i], b = bs[i];                                                                    \
        __auto_type distance = fabs (a - b);                                                       \
                                                                                                   \
        out[i] = (a == b) | ((equal_nan) & (a != a) & (b != b))                                    \
                 | ((distance < INFINITY) & (distance <= atol + rtol * fabs (b)));                 \
      }                                                                                            \
  }

GT_INEXACT (CLOSENESS_LOOP, isclose, FALSE)
GT_KERNEL_TABLE (GtKernel, isclose, GT_INEXACT);
GT_INEXACT (CLOSENESS_LOOP, isclose_or_nan, TRUE)
GT_KERNEL_TABLE (GtKernel, isclose_or_nan, GT_INEXACT);

static void
never (char *const *data, const gint64 *strides, gint64 count)
{
  memset (data[0], FALSE, count);
}

static void
always (char *const *data, const gint64 *strides, gint64 count)
{
  memset (data[0], TRUE, count);
}

GT_INEXACT (GT_UNARY_LOOP_TO, guint8, isnan, a != a)
GT_KERNEL (isnan, GT_USE (isnan, GT_INEXACT) GT_USE_ONE (never, GT_EXACT));

GT_INEXACT (GT_UNARY_LOOP_TO, guint8, isinf,
            fabs (__real__ a) == INFINITY || fabs (__imag__ a) == INFINITY)
GT_KERNEL (isinf, GT_USE (isinf, GT_INEXACT) GT_USE_ONE (never, GT_EXACT));

GT_INEXACT (GT_UNARY_LOOP_TO, guint8, isfinite,
            fabs (__real__ a) < INFINITY && fabs (__imag__ a) < INFINITY)
GT_KERNEL (isfinite, GT_USE (isfinite, GT_INEXACT) GT_USE_ONE (always, GT_EXACT));

/* A float's sign bit is that of the signed integer of its size. */
GT_SIGNED_INTEGERS (GT_UNARY_LOOP_TO, guint8, signbit, a < 0)
GT_KERNEL (signbit, [GT_FLOAT32] = signbit_GT_INT32, [GT_FLOAT64] = signbit_GT_INT64,
           GT_USE_ONE (signbit_GT_INT16, GT_HALVES) GT_USE (signbit, GT_SIGNED_INTEGERS)
               GT_USE_ONE (never, GT_BOOLS) GT_USE_ONE (never, GT_UNSIGNED_INTEGERS));

GT_EXACT (GT_SYMMETRIC_LOOP, maximum, MAX (a, b))
GT_FLOATS (GT_BINARY_LOOP, maximum, GT_MAXIMUM (a, b))
GT_KERNEL_TABLE (GtKernel, maximum, GT_ORDERED);

GT_EXACT (GT_SYMMETRIC_LOOP, minimum, MIN (a, b))
GT_FLOATS (GT_BINARY_LOOP, minimum, GT_MINIMUM (a, b))
GT_KERNEL_TABLE (GtKernel, minimum, GT_ORDERED);

GT_EXACT (GT_TERNARY_LOOP, clip, MIN (MAX (a, b), c))
GT_FLOATS (GT_TERNARY_LOOP, clip,
           isunordered (b, c) ? b + c : GT_MATH (at_most, GT_MATH (at_least, a, b), c))
GT_KERNEL_TABLE (GtKernel, clip, GT_ORDERED);

/* Only bits move, so one loop serves all dtypes of a size. */
#define WHERE_LOOP(dtype, T, name)                                                                 \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    T *out = (T *) data[0];                                                                        \
    const guint8 *conditions = (guint8 *) data[1];                                                 \
    const T *xs = (T *) data[2], *ys = (T *) data[3];                                              \
                                                                                                   \
    GT_EACH_ELEMENT (dtype, T x = xs[i]; T y = ys[i], conditions[i] ? x : y)                       \
  }

GT_UNSIGNED_INTEGERS (WHERE_LOOP, where)
WHERE_LOOP (GT_COMPLEX128, double complex, where)
GT_KERNEL (where, [GT_BOOL] = where_GT_UINT8, [GT_FLOAT32] = where_GT_UINT32,
           [GT_FLOAT64] = where_GT_UINT64, [GT_COMPLEX64] = where_GT_UINT64,
           [GT_COMPLEX128] = where_GT_COMPLEX128,
           GT_USE_SIGNLESS (where) GT_USE_ONE (where_GT_UINT16, GT_HALVES));
