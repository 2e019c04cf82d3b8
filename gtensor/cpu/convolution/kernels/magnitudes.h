/* Magnitudes of floats as integers: their bits without the sign. These keep the order, and put NaN
 * above infinity. */
#pragma once

#include "gtensor/cpu/simd/vector.h"

/* Adding 1 at this bit doubles a magnitude. */
#define EXPONENT_SHIFT 23

INLINE Ints
magnitudes (Vector values)
{
  return (Ints) values & G_MAXINT32;
}

/* Of two vectors. */
INLINE Ints
pair_peaks (const Vector *pair)
{
  return max_ints (magnitudes (pair[0]), magnitudes (pair[1]));
}

INLINE gint32
largest_lane (Ints peaks)
{
  gint32 lanes[LANES], peak = 0;

  *(Ints *) lanes = peaks;
#pragma omp simd reduction(max : peak)
  for (int i = 0; i < LANES; i++)
    peak = MAX (peak, lanes[i]);
  return peak;
}

/* @count floats make whole vectors. */
static inline gint32
find_peak (const float *values, gint64 count)
{
  Ints peaks = { 0 };

  for (gint64 i = 0; i < count; i += LANES)
    peaks = max_ints (peaks, magnitudes (*(const Vector *) (values + i)));
  return largest_lane (peaks);
}

INLINE gboolean
reaches (const float *values, gint64 count, gint32 level)
{
  for (gint64 i = 0; i < count; i += LANES)
    if (has_any_lane (magnitudes (load_lanes (values + i, (int) MIN (count - i, LANES))) >= level))
      return TRUE;
  return FALSE;
}
