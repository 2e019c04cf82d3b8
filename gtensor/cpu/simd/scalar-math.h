/* Functions of one value, written without branches or calls so that loops over them vectorise.
 * doc/accuracy.md gives their bounds, which hold with and without fused multiply-add. */
#pragma once

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* A call that the compiler left in a loop would stop it being vectorised. */
#define GT_INLINE static inline __attribute__ ((always_inline))

#define GT_REAL_BITS 32
#include "gtensor/cpu/simd/elementary.h"
#undef GT_REAL_BITS
#define GT_REAL_BITS 64
#include "gtensor/cpu/simd/elementary.h"
#undef GT_REAL_BITS

static inline guint32
gt_float_to_bits (float value)
{
  return gt_to_bitsf (value);
}

static inline float
gt_float_from_bits (guint32 bits)
{
  return gt_from_bitsf (bits);
}

/* Calls the function of elementary.h for the type of @x: GT_MATH (log, x) is gt_logf or gt_logd. */
#define GT_MATH(name, x, ...)                                                                      \
  _Generic((x), float : gt_##name##f, double : gt_##name##d) (x, ##__VA_ARGS__)

/* ln x, for a positive normal double, which every positive finite float is. */
GT_INLINE double
gt_wide_log (double x)
{
  return gt_normal_logd (x, 0, -0.0);
}

#define gt_exp(x) GT_MATH (exp, x)

/* The polynomial at @x whose coefficients, from the constant up, are in a static array. */
#define GT_POLYNOMIAL(x, coefficients)                                                             \
  GT_MATH (polynomial, x, coefficients, G_N_ELEMENTS (coefficients))
