/* Functions of one value, written without branches or calls so that loops over them vectorise. */
#pragma once

#include <glib.h>
#include <math.h>
#include <string.h>

static inline guint32
gt_float_to_bits (float value)
{
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

static inline float
gt_float_from_bits (guint32 bits)
{
  float value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* 2^exponent, for exponents from -126 to 127. */
static inline float
gt_power_of_two (gint32 exponent)
{
  return gt_float_from_bits ((guint32) (exponent + 127) << 23);
}

/* e^x = 2^n e^r, with n the integer nearest x / ln 2. |r| is at most 0.35, where the Taylor series
 * to r^7 is short by 5e-9. Within 1 ULP, subnormal results included. */
static inline float
gt_expf (float x)
{
  /* Adding this leaves the nearest integer in the low bits of the significand. */
  const float shifter = 0x1.8p23F;
  /* ln 2 in two parts, the first so short that its product with n is exact. */
  const float ln2_high = 0x1.62e4p-1F;
  const float ln2_low = 0x1.7f7d1cp-20F;

  x = 89.0F < x ? 89.0F : x;
  x = -104.0F > x ? -104.0F : x;

  float shifted = x * (float) M_LOG2E + shifter;
  float nearest = shifted - shifter;
  float r = x - nearest * ln2_high - nearest * ln2_low;
  float tail =
      1.0F / 2
      + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)))));

  /* Two factors reach the exponents that one float cannot. */
  gint32 n = (gint32) (gt_float_to_bits (shifted) - gt_float_to_bits (shifter));
  return (1 + (r + r * r * tail)) * gt_power_of_two (n >> 1) * gt_power_of_two (n - (n >> 1));
}

#define gt_exp(x) _Generic((x), float : gt_expf, double : exp) (x)
