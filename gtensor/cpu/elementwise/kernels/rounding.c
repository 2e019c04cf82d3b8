/* Rounding, and the divisions that round. */
#include "gtensor/cpu/simd/loops.h"

#include <tgmath.h>

GT_FLOATS (GT_UNARY_LOOP, floor, floor (a))
GT_KERNEL (floor, GT_USE (floor, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, ceil, ceil (a))
GT_KERNEL (ceil, GT_USE (ceil, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, trunc, trunc (a))
GT_KERNEL (trunc, GT_USE (trunc, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, round, rint (a))
GT_COMPLEXES (GT_UNARY_LOOP, round, GT_COMPLEX (rint (creal (a)), rint (cimag (a))))
GT_KERNEL (round, GT_USE (round, GT_INEXACT) GT_USE_COPY (GT_EXACT));

/* The processor traps on a divisor of 0, and on the most negative integer over −1. */
#define IS_SAFE(b) ((b) != 0 && (b) != -1)

/* Whether C's remainder, which has the dividend's sign, differs in sign from the divisor. */
#define HAS_WRONG_SIGN(rest, b) ((rest) != 0 && ((rest) < 0) != ((b) < 0))

#ifdef __SIZEOF_INT128__
/* When one divisor b ≥ 2 serves all the elements, a product replaces the division. With 2^k the
 * least power of two not below b, and m = ⌈2^(63 + k) / b⌉, ⌊n / b⌋ is ⌊n m / 2^(63 + k)⌋ for any n
 * below 2^63. For a negative a, ⌊a / b⌋ is ~⌊~a / b⌋. */
#define DIVISION_LOOP(dtype, T, name, expression)                                                  \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    T *out = (T *) data[0], *as = (T *) data[1];                                                   \
    gint64 b = (gint64) * (T *) data[2];                                                           \
                                                                                                   \
    if (strides[2] != 0 || b < 2)                                                                  \
      {                                                                                            \
        any_##name##_##dtype (data, strides, count);                                               \
        return;                                                                                    \
      }                                                                                            \
                                                                                                   \
    int k = (int) g_bit_storage (b - 1);                                                           \
    guint64 m = (((unsigned __int128) 1 << (63 + k)) + b - 1) / b;                                 \
    for (gint64 i = 0; i < count; i++)                                                             \
      {                                                                                            \
        gint64 a = (gint64) as[i], sign = a >> 63;                                                 \
        guint64 high = (unsigned __int128) (guint64) (a ^ sign) * m >> 64;                         \
        gint64 quotient = (gint64) (high >> (k - 1)) ^ sign;                                       \
                                                                                                   \
        out[i] = (expression);                                                                     \
      }                                                                                            \
  }
#else
#define DIVISION_LOOP(dtype, T, name, expression)                                                  \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    any_##name##_##dtype (data, strides, count);                                                   \
  }
#endif

/* While the quotient of two floats is below 2^29, a double holds its integer part exactly, and the
 * product of that with the divisor too. */
static inline float
float_fmod (float a, float b)
{
  double quotient = (double) a / b;

  if (!(fabs (quotient) < 0x1p29 && isfinite (b)))
    return fmod (a, b);
  return copysign ((float) (a - (double) (gint32) quotient * b), a);
}

#define FMOD(a, b) _Generic((a), float : float_fmod, double : fmod) (a, b)

#define FLOORED_REST(a, b)                                                                         \
  ({                                                                                               \
    T rest = FMOD (a, b);                                                                          \
    copysign (HAS_WRONG_SIGN (rest, b) ? rest + (b) : rest, b);                                    \
  })

/* The floor of the exact quotient. Only a rounded quotient that is whole can be on the wrong side
 * of a whole number, and the sign of a − quotient × b tells. */
static inline double
double_floor_divide (double a, double b)
{
  double quotient = a / b;

  if (quotient != floor (quotient) || isinf (quotient) || isinf (b))
    return floor (quotient);
  return HAS_WRONG_SIGN (fma (-quotient, b, a), b) && fabs (quotient) <= 0x1p53 ? quotient - 1
                                                                                : quotient;
}

GT_SIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, floor_divide,
                    IS_SAFE (b) ? a / b - HAS_WRONG_SIGN (a % b, b) : a *b)
GT_UNSIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, floor_divide, b != 0 ? a / b : 0)
GT_BINARY_LOOP (GT_FLOAT32, float, floor_divide, floor ((double) a / b))
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, floor_divide, double_floor_divide (a, b))
GT_KERNEL_TABLE (GtKernel, floor_divide, GT_REALS);

GT_SIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, fmod, IS_SAFE (b) ? a % b : 0)
GT_UNSIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, fmod, b != 0 ? a % b : 0)
GT_FLOATS (GT_SERIAL_BINARY_LOOP, fmod, FMOD (a, b))
GT_KERNEL_TABLE (GtKernel, fmod, GT_REALS);

GT_SIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, any_remainder,
                    IS_SAFE (b) ? a % b + HAS_WRONG_SIGN (a % b, b) * b : 0)
GT_SIGNED_INTEGERS (DIVISION_LOOP, remainder, a - quotient * b)
GT_FLOATS (GT_SERIAL_BINARY_LOOP, remainder, FLOORED_REST (a, b))
GT_KERNEL (remainder, GT_USE (remainder, GT_SIGNED_INTEGERS) GT_USE (fmod, GT_UNSIGNED_INTEGERS)
                          GT_USE (remainder, GT_FLOATS));

/* Without the sign, the bits of a 16-bit float count its ULPs from 0. */
static guint16
next_half (guint16 from, guint16 to, int infinity)
{
  int from_steps = from & ~GT_HALF_SIGN, to_steps = to & ~GT_HALF_SIGN;

  if (from_steps > infinity)
    return from;
  if (to_steps > infinity || from == to || from_steps + to_steps == 0)
    return to;
  if (from_steps == 0)
    return (to & GT_HALF_SIGN) | 1;
  return (from ^ to) & GT_HALF_SIGN || to_steps < from_steps ? from - 1 : from + 1;
}

GT_SERIAL_BINARY_LOOP (GT_FLOAT16, guint16, nextafter, next_half (a, b, 0x7c00))
GT_SERIAL_BINARY_LOOP (GT_BFLOAT16, guint16, nextafter, next_half (a, b, 0x7f80))
GT_FLOATS (GT_SERIAL_BINARY_LOOP, nextafter, nextafter (a, b))
GT_KERNEL (nextafter, GT_USE (nextafter, GT_HALVES) GT_USE (nextafter, GT_FLOATS));
