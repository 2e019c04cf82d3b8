/* 2 to a power, for kernels that bound the power themselves. */
#pragma once

#include "gtensor/cpu/simd/vector.h"

typedef struct
{
  /* What is left of the power, from −½ to ½, and 2 to the nearest integer. */
  Vector fraction, whole;
} SplitPower;

/* @power is from −126 to 128, or NaN. From 127.5 on the whole is infinite. */
INLINE SplitPower
split_power (Vector power)
{
  /* Adding this leaves the nearest integer, with a float's exponent bias, in the low bits. */
  const float shifter = 0x1.8p23F + 127;
  Vector shifted = power + shifter;

  return (SplitPower){ power - (shifted - shifter), (Vector) ((Ints) shifted << 23) };
}

/* A minimax fit, which is accurate to 1e-7. */
INLINE Vector
power_of_two (Vector power)
{
  static const float series[] = {
    1, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967151299F, 0.00132647273F
  };
  SplitPower split = split_power (power);

  return VECTOR_POLYNOMIAL (split.fraction, series) * split.whole;
}
