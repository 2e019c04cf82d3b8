/* The exponentials of attention's softmax. No argument is positive, and weights far below the
 * largest, which is 1, may be flushed to 0. That halves the work of a general exp(). */
#pragma once

#include "gtensor/cpu/product/kernels/strip.h"
#include "gtensor/cpu/simd/power-of-two.h"

#include <float.h>
#include <math.h>

/* Weights below 2 to this power are 0, which also keeps slow subnormal numbers out of the
 * products. */
#define LOWEST_POWER (-72.0F)

INLINE Vector
binary_decay (Vector power)
{
  return (Vector) (~(power < LOWEST_POWER) & (Ints) power_of_two (power));
}

INLINE Vector
decay (Vector x)
{
  return binary_decay (x * (float) M_LOG2E);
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

/* Replaces each score with e^(score − the highest), and returns their sum. The row has
 * space for a whole number of panels. */
INLINE float
exponentiate_row (float *scores, gint64 count, float *highest)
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
      sums[v] += vectors[i + v] = decay (vectors[i + v] - top);
  return sum_lanes (sums[0] + sums[1]);
}
