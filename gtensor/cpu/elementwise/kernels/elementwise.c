/* Arithmetic, signs and the parts of complex numbers. */
#include "gtensor/cpu/simd/loops.h"

#include <tgmath.h>

/* C's complex product calls libgcc to recover infinities from NaN parts, so it does not
 * vectorise. */
#define PRODUCT(a, b)                                                                              \
  GT_COMPLEX (creal (a) * creal (b) - cimag (a) * cimag (b),                                       \
              creal (a) * cimag (b) + cimag (a) * creal (b))

GT_BOOLS (GT_SYMMETRIC_LOOP, add, a | b)
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP, add, a + b)
GT_INEXACT (GT_SYMMETRIC_LOOP, add, a + b)
GT_KERNEL (add, GT_USE (add, GT_BOOLS) GT_USE_SIGNLESS (add) GT_USE (add, GT_INEXACT));

GT_UNSIGNED_INTEGERS (GT_BINARY_LOOP, sub, a - b)
GT_INEXACT (GT_BINARY_LOOP, sub, a - b)
GT_KERNEL (sub, GT_USE_SIGNLESS (sub) GT_USE (sub, GT_INEXACT));

GT_BOOLS (GT_SYMMETRIC_LOOP, mul, MIN (a, b))
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP, mul, (a * b))
GT_FLOATS (GT_SYMMETRIC_LOOP, mul, (a * b))
GT_COMPLEXES (GT_BINARY_LOOP, mul, PRODUCT (a, b))
GT_KERNEL (mul, GT_USE (mul, GT_BOOLS) GT_USE_SIGNLESS (mul) GT_USE (mul, GT_INEXACT));

GT_FLOATS (GT_BINARY_LOOP, div, a / b)
GT_COMPLEXES (GT_SERIAL_BINARY_LOOP, div, a / b)
GT_KERNEL_TABLE (GtKernel, div, GT_INEXACT);

GT_UNARY_KERNEL (reciprocal, GT_INEXACT, 1 / a);
GT_UNARY_KERNEL (sqrt, GT_INEXACT, sqrt (a));
GT_UNARY_KERNEL (rsqrt, GT_INEXACT, 1 / sqrt (a));

GT_UNSIGNED_INTEGERS (GT_UNARY_LOOP, square, (a * a))
GT_FLOATS (GT_UNARY_LOOP, square, (a * a))
GT_COMPLEXES (GT_UNARY_LOOP, square, PRODUCT (a, a))
GT_KERNEL (square, GT_USE_SIGNLESS (square) GT_USE (square, GT_INEXACT));

GT_KERNEL (positive, GT_USE_COPY (GT_EVERY_DTYPE) GT_USE_COPY (GT_HALVES));

GT_UNSIGNED_INTEGERS (GT_UNARY_LOOP, neg, -a)
GT_INEXACT (GT_UNARY_LOOP, neg, -a)
GT_HALVES (GT_UNARY_LOOP, neg, a ^ GT_HALF_SIGN)
GT_KERNEL (neg, GT_USE_SIGNLESS (neg) GT_USE (neg, GT_INEXACT) GT_USE (neg, GT_HALVES));

/* In double precision the squares of floats are exact, and cannot overflow. */
static inline float
hypotenuse (float x, float y)
{
  float length = (float) sqrt ((double) x * x + (double) y * y);

  return fabs (x) == INFINITY || fabs (y) == INFINITY ? INFINITY : length;
}

GT_SYMMETRIC_LOOP (GT_FLOAT32, float, hypot, hypotenuse (a, b))
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, hypot, hypot (a, b))
GT_KERNEL_TABLE (GtKernel, hypot, GT_FLOATS);

GT_SIGNED_INTEGERS (GT_UNARY_LOOP, abs, ABS (a))
GT_FLOATS (GT_UNARY_LOOP, abs, fabs (a))
GT_HALVES (GT_UNARY_LOOP, abs, a & ~GT_HALF_SIGN)
GT_UNARY_LOOP_TO (GT_COMPLEX64, float complex, float, abs, hypotenuse (creal (a), cimag (a)))
GT_UNARY_LOOP_TO (GT_COMPLEX128, double complex, double, abs, cabs (a))
GT_KERNEL (abs, GT_USE (abs, GT_SIGNED_INTEGERS) GT_USE (abs, GT_INEXACT) GT_USE (abs, GT_HALVES)
                    GT_USE_COPY (GT_BOOLS) GT_USE_COPY (GT_UNSIGNED_INTEGERS));

/* z / |z|. Dividing by the larger part first keeps |z| in range. */
static double complex
direction (double complex z)
{
  double larger = fmax (fabs (creal (z)), fabs (cimag (z)));

  if (isunordered (creal (z), cimag (z)))
    return CMPLX (NAN, NAN);
  if (larger == 0)
    return 0;

  double x = isinf (creal (z)) ? copysign (1, creal (z)) : creal (z) / larger;
  double y = isinf (cimag (z)) ? copysign (1, cimag (z)) : cimag (z) / larger;
  return CMPLX (x, y) / hypot (x, y);
}

GT_SIGNED_INTEGERS (GT_UNARY_LOOP, sign, CLAMP (a, -1, 1))
GT_UNSIGNED_INTEGERS (GT_UNARY_LOOP, sign, a != 0)
GT_FLOATS (GT_UNARY_LOOP, sign, a > 0 ? 1 : a < 0 ? -1 : fabs (a))
GT_COMPLEXES (GT_UNARY_LOOP, sign, direction (a))
GT_KERNEL (sign, GT_USE (sign, GT_NUMBERS) GT_USE_COPY (GT_BOOLS));

GT_FLOATS (GT_BINARY_LOOP, copysign, copysign (a, b))
GT_HALVES (GT_BINARY_LOOP, copysign, (a & ~GT_HALF_SIGN) | (b & GT_HALF_SIGN))
GT_KERNEL (copysign, GT_USE (copysign, GT_FLOATS) GT_USE (copysign, GT_HALVES));

GT_COMPLEXES (GT_UNARY_LOOP, conj, conj (a))
GT_KERNEL (conj, GT_USE (conj, GT_COMPLEXES) GT_USE_COPY (GT_ORDERED) GT_USE_COPY (GT_HALVES));

GT_COMPLEXES (GT_UNARY_LOOP_TO, GT_PART, real, creal (a))
GT_KERNEL (real, GT_USE (real, GT_COMPLEXES) GT_USE_COPY (GT_ORDERED) GT_USE_COPY (GT_HALVES));

static void
zeros (char *const *data, const gint64 *strides, gint64 count)
{
  memset (data[0], 0, count * strides[0]);
}

GT_COMPLEXES (GT_UNARY_LOOP_TO, GT_PART, imag, cimag (a))
GT_KERNEL (imag, GT_USE (imag, GT_COMPLEXES) GT_USE_ONE (zeros, GT_ORDERED));
