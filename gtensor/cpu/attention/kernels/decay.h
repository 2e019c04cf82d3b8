/* The exponentials of attention's softmax. No argument is positive, and weights far below the
 * largest, which is 1, may be flushed to 0. That halves the work of a general exp(). */
#pragma once

#include "gtensor/cpu/product/kernels/strip.h"
#include "gtensor/cpu/simd/scalar-math.h"

/* Weights below exp() of this are 0, which also keeps slow subnormal numbers out of the
 * products. */
#define LOWEST_EXPONENT (-50.0F)
/* Adding this leaves the nearest integer, with a float's exponent bias, in the low bits. */
#define SHIFTER (0x1.8p23F + 127)

INLINE Vector
decay (Vector x)
{
  Vector shifted = x * (float) M_LOG2E + SHIFTER;
  Vector rest = x - (shifted - SHIFTER) * (float) M_LN2;
  Vector series = (VECTOR_POLYNOMIAL (rest, gt_exp_tailf) * rest + 1) * rest + 1;

  series *= (Vector) ((Ints) shifted << 23);
  return (Vector) (~(x < LOWEST_EXPONENT) & (Ints) series);
}

INLINE float
max_of_lanes (Vector vector)
{
  float lanes[LANES];

  *(Vector *) lanes = vector;
  UNROLLED
  for (int half = LANES / 2; half > 0; half /= 2)
    {
      UNROLLED
      for (int i = 0; i < half; i++)
        lanes[i] = MAX (lanes[i], lanes[half + i]);
    }
  return lanes[0];
}

/* Replaces each score with e^(@scale × (score − the highest)), and returns their sum. The row has
 * space for a whole number of panels. */
INLINE float
exponentiate_row (float *scores, gint64 count, float scale, float *highest)
{
  Vector *vectors = (Vector *) scores;
  Vector highs[2] = { splat (-FLT_MAX), splat (-FLT_MAX) }, sums[2] = { 0 };

  for (; count % PANEL != 0; count++)
    scores[count] = -INFINITY;
  for (gint64 i = 0; i < count / LANES; i += 2)
    for (int v = 0; v < 2; v++)
      highs[v] = at_least (highs[v], vectors[i + v]);

  float top = *highest = max_of_lanes (at_least (highs[0], highs[1]));
  for (gint64 i = 0; i < count / LANES; i += 2)
    for (int v = 0; v < 2; v++)
      sums[v] += vectors[i + v] = decay ((vectors[i + v] - top) * scale);
  return sum_lanes (sums[0] + sums[1]);
}
