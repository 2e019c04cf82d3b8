/* Vectors as wide as the registers of the instruction set that is being built.
 *
 * They are the compiler's generic vectors, so the usual operators work on them. generic.h defines
 * what has no operator, and a back end replaces those that its processor has an instruction for. */
#pragma once

#include "gtensor/cpu/simd/loops.h"

/* The tests define this, to run the portable code on any processor. */
#if defined(GT_GENERIC_VECTORS)
#elif defined(__SSE2__)
#include "gtensor/cpu/simd/x86.h"
#elif defined(__aarch64__)
#include "gtensor/cpu/simd/neon.h"
#endif

#ifndef VECTOR_BYTES
#define VECTOR_BYTES 16
#define N_VECTOR_REGISTERS 16
#endif

/* The floats in a vector. */
#define LANES (VECTOR_BYTES / 4)

/* A vector of @n_bytes that may lie wherever a T may. */
#define VECTOR_OF(T, n_bytes)                                                                      \
  T __attribute__ ((vector_size (n_bytes), aligned (sizeof (T)), may_alias))

typedef VECTOR_OF (float, VECTOR_BYTES) Vector;
typedef VECTOR_OF (gint32, VECTOR_BYTES) Ints;
typedef VECTOR_OF (guint64, VECTOR_BYTES) Longs;

/* An array of vectors stays in registers only if it is indexed by constants, which these two and
 * constant arguments bring about. */
#define INLINE static inline __attribute__ ((always_inline))
#ifndef __SANITIZE_ADDRESS__
#define UNROLLED _Pragma ("GCC unroll 8")
#define WHOLLY_UNROLLED _Pragma ("GCC unroll 32")
#else
/* Instrumenting every copy would take minutes, and check nothing more. */
#define UNROLLED
#define WHOLLY_UNROLLED
#endif

/* Hides how an integer or pointer came about. A loop that steps it then keeps doing so, where the
 * compiler would work out every step beforehand, and run out of registers for them. */
#define PIN(variable) __asm__("" : "+r"(variable))

#include "gtensor/cpu/simd/generic.h"

INLINE Vector
splat (float value)
{
  return value - (Vector){ 0 };
}

/* As load_first() and store_first(), for a @count that is often LANES. */

INLINE Vector
load_lanes (const float *data, int count)
{
  return count == LANES ? *(const Vector *) data : load_first (data, count);
}

INLINE void
store_lanes (float *to, Vector value, int count)
{
  if (count == LANES)
    *(Vector *) to = value;
  else
    store_first (to, value, count);
}

INLINE Vector
evaluate_polynomial (Vector x, const float *coefficients, int length)
{
  Vector sum = splat (coefficients[length - 1]);

  UNROLLED
  for (int i = length - 2; i >= 0; i--)
    sum = sum * x + coefficients[i];
  return sum;
}

/* The coefficients, from the constant up, are in a static array. */
#define VECTOR_POLYNOMIAL(x, coefficients)                                                         \
  evaluate_polynomial (x, coefficients, G_N_ELEMENTS (coefficients))

/* Each lane of @pairs holds two bfloat16 numbers. Gives number @index of each. */
INLINE Vector
widen_bfloat16 (Ints pairs, int index)
{
  return index == 0 ? (Vector) (pairs << 16) : (Vector) (pairs & ~G_MAXUINT16);
}

/* The sum of the lanes, added pairwise. */
INLINE float
sum_lanes (Vector vector)
{
  float lanes[LANES];

  *(Vector *) lanes = vector;
  UNROLLED
  for (int half = LANES / 2; half > 0; half /= 2)
    {
      UNROLLED
      for (int i = 0; i < half; i++)
        lanes[i] += lanes[half + i];
    }
  return lanes[0];
}
