/* Exponentials, logarithms and powers. A float32 function with no approximation of its own is
 * evaluated in double precision, whose error vanishes in the final rounding. */
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#include <tgmath.h>

extern const GtKernel GT_ISA_NAME (gt_kernel_square), GT_ISA_NAME (gt_kernel_reciprocal);

GT_FLOATS (GT_UNARY_LOOP, exp, gt_exp (a))
GT_COMPLEXES (GT_UNARY_LOOP, exp, exp (a))
GT_KERNEL_TABLE (GtKernel, exp, GT_INEXACT);

/* Near 0, e^x cos y − 1 = (e^x − 1) cos y − 2 sin² (y / 2). Adding 0 turns −0 into 0. */
static double complex
complex_expm1 (double complex z)
{
  double x = creal (z), y = cimag (z);

  if (!(fabs (x) < 1 && isfinite (y)))
    return exp (z) - 1;

  double half_sine = sin (y / 2);
  return CMPLX (expm1 (x) * cos (y) - 2 * half_sine * half_sine + 0.0, exp (x) * sin (y));
}

GT_FLOATS (GT_UNARY_LOOP, expm1, GT_MATH (expm1, a))
GT_COMPLEXES (GT_UNARY_LOOP, expm1, complex_expm1 (a))
GT_KERNEL_TABLE (GtKernel, expm1, GT_INEXACT);

GT_FLOATS (GT_UNARY_LOOP, log, GT_MATH (log, a))
GT_COMPLEXES (GT_UNARY_LOOP, log, log (a))
GT_KERNEL_TABLE (GtKernel, log, GT_INEXACT);

/* Near 0, |1 + z|² = 1 + x (2 + x) + y², whose 1 is never added. */
static double complex
complex_log1p (double complex z)
{
  double x = creal (z), y = cimag (z);

  if (!(fabs (x) < 0.5 && fabs (y) < 0.5))
    return log (CMPLX (1 + x, y));
  return CMPLX (log1p (x * (2 + x) + y * y) / 2, atan2 (y, 1 + x));
}

GT_FLOATS (GT_UNARY_LOOP, log1p, GT_MATH (log1p, a))
GT_COMPLEXES (GT_UNARY_LOOP, log1p, complex_log1p (a))
GT_KERNEL_TABLE (GtKernel, log1p, GT_INEXACT);

GT_UNARY_LOOP (GT_FLOAT32, float, log2, gt_finish_logf (a, gt_wide_log (a) * M_LOG2E))
GT_UNARY_LOOP (GT_FLOAT64, double, log2, log2 (a))
GT_COMPLEXES (GT_UNARY_LOOP, log2, clog (a) / M_LN2)
GT_KERNEL_TABLE (GtKernel, log2, GT_INEXACT);

GT_UNARY_LOOP (GT_FLOAT32, float, log10, gt_finish_logf (a, gt_wide_log (a) * M_LOG10E))
GT_UNARY_LOOP (GT_FLOAT64, double, log10, log10 (a))
GT_COMPLEXES (GT_UNARY_LOOP, log10, clog (a) / M_LN10)
GT_KERNEL_TABLE (GtKernel, log10, GT_INEXACT);

/* a − b would be NaN for equal infinities. */
GT_FLOATS (GT_SYMMETRIC_LOOP, logaddexp, MAX (a, b) + GT_MATH (log1p_decay, a == b ? 0 : a - b))
GT_KERNEL_TABLE (GtKernel, logaddexp, GT_FLOATS);

/* By repeated squaring, wrapping. */
static inline guint64
integer_power (guint64 base, guint64 exponent)
{
  guint64 power = 1;

  for (; exponent != 0; exponent >>= 1, base *= base)
    power *= exponent & 1 ? base : 1;
  return power;
}

/* 1 / base^n truncates to 0 unless the base is 1 or −1, for which only the parity of n matters. */
static inline gint64
signed_power (gint64 base, gint64 exponent)
{
  if (exponent >= 0)
    return integer_power (base, exponent);
  return base == 1 || base == -1 ? integer_power (base, exponent & 1) : 0;
}

/* e^(y ln |x|), then IEEE 754's rules for signs and special values. */
GT_INLINE float
float_power (float x, float y)
{
  float size = fabs (x);
  /* The logarithms of 0 and ∞ come out finite, so y is made infinite in their place. */
  double product =
      gt_selectf ((size > 0) & (size < INFINITY), y, y * (size + INFINITY)) * gt_wide_log (size);
  float magnitude = gt_selectf ((float) product < -110, 0, (float) gt_bounded_expd (product));
  magnitude = gt_selectf ((float) product > 110, INFINITY, magnitude);

  /* From 2^24 on, every float is an even integer. */
  float bounded = gt_selectf (fabs (y) < 0x1p24F, fabs (y), 0x1p24F);
  gint32 whole = (gint32) bounded;
  float with_sign =
      gt_from_bitsf (gt_to_bitsf (magnitude) | (gt_to_bitsf (x) & (guint32) whole << 31));
  float power = gt_selectf ((float) whole == bounded, with_sign,
                            gt_selectf ((x < 0) & (x > -INFINITY), NAN, magnitude));

  return gt_selectf ((y == 0) | (x == 1) | ((size == 1) & (fabs (y) == INFINITY)), 1, power);
}

/* Small whole exponents are worked by multiplication, so that i² is exactly −1. */
static double complex
complex_power (double complex base, double complex exponent)
{
  double n = creal (exponent);

  if (exponent == 0)
    return 1;
  if (base == 0 && n > 0)
    return 0;
  if (cimag (exponent) != 0 || n != trunc (n) || fabs (n) > 64)
    return pow (base, exponent);

  double complex power = base;
  for (int count = (int) fabs (n), bit = (int) g_bit_storage (count) - 2; bit >= 0; bit--)
    power = count >> bit & 1 ? power * power * base : power * power;
  return n < 0 ? 1 / power : power;
}

GT_SIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, any_power, signed_power (a, b))
GT_UNSIGNED_INTEGERS (GT_SERIAL_BINARY_LOOP, any_power, integer_power (a, b))
GT_BINARY_LOOP (GT_FLOAT32, float, any_power, float_power (a, b))
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, any_power, pow (a, b))
GT_COMPLEXES (GT_SERIAL_BINARY_LOOP, pow, complex_power (a, b))

/* Unlike the square root, the power ½ takes −0 to 0 and −∞ to ∞. */
#define ROOT(a) ((a) == -INFINITY ? INFINITY : fabs (sqrt (a)))
GT_FLOATS (GT_UNARY_LOOP, root, ROOT (a))
GT_FLOATS (GT_UNARY_LOOP, inverse_root, 1 / ROOT (a))
GT_FLOATS (GT_UNARY_LOOP, cube, (a * a * a))

#define INTEGER_POWER_LOOP(dtype, T, name)                                                         \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    if (strides[2] == 0 && *(T *) data[2] == 2)                                                    \
      GT_ISA_NAME (gt_kernel_square).loops[dtype](data, strides, count);                           \
    else                                                                                           \
      any_power_##dtype (data, strides, count);                                                    \
  }

/* Common scalar exponents have loops of their own. */
#define FLOAT_POWER_LOOP(dtype, T, name)                                                           \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 count)              \
  {                                                                                                \
    T exponent = strides[2] == 0 || count == 1 ? *(T *) data[2] : NAN;                             \
    GtLoop loop = exponent == 2      ? GT_ISA_NAME (gt_kernel_square).loops[dtype]                 \
                  : exponent == -1   ? GT_ISA_NAME (gt_kernel_reciprocal).loops[dtype]             \
                  : exponent == 0.5  ? root_##dtype                                                \
                  : exponent == -0.5 ? inverse_root_##dtype                                        \
                  : exponent == 3    ? cube_##dtype                                                \
                  : exponent == 1    ? gt_copy_loop                                                \
                                     : any_power_##dtype;                                             \
                                                                                                   \
    loop (data, strides, count);                                                                   \
  }

GT_INTEGERS (INTEGER_POWER_LOOP, pow)
GT_FLOATS (FLOAT_POWER_LOOP, pow)
GT_KERNEL_TABLE (GtKernel, pow, GT_NUMBERS);

/* Minimax fits: erf x / x − 1 in x² ≤ 1, and ln erfc x in x − 1 from 0 to 3. */
static const float erf_centre[] = { 0.12837917F,   -0.37612626F,    0.112835854F, -0.026853811F,
                                    0.0051883277F, -0.00080101937F, 7.853862e-05F };
static const float erf_tail[] = { -1.8496056F, -2.6389668F,    -0.84311837F,  -0.041500676F,
                                  0.00989087F, -0.0018261481F, 0.00018557024F };

GT_INLINE float
float_erf (float x)
{
  float size = gt_at_mostf (fabs (x), 4);
  float centre = size + size * GT_POLYNOMIAL (size * size, erf_centre);
  float tail = 1 - gt_bounded_expf (GT_POLYNOMIAL (size - 1, erf_tail));

  return copysign (size < 1 ? centre : tail, x);
}

GT_UNARY_LOOP (GT_FLOAT32, float, erf, float_erf (a))
GT_UNARY_LOOP (GT_FLOAT64, double, erf, erf (a))
GT_KERNEL_TABLE (GtKernel, erf, GT_FLOATS);
