/* Between vectors of floats and the levels of bytes. */
#pragma once

#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/cpu/simd/vector.h"

/* LANES levels, less their zero point. */
INLINE Vector
load_centred (const guint8 *bytes, GtByteScale scale)
{
  /* Below the bits of 2²³, an integer counts in units of 1. */
  const gint32 bits = 0x4b000000;

  return (Vector) (load_bytes (bytes) ^ (bits | scale.flip)) - (0x1p23F + (float) scale.zero_point);
}

/* The bounds keep the levels within a byte. NaN gives the lowest. */
INLINE Ints
round_to_levels (Vector steps, float lowest, float highest, gint32 zero_point)
{
  return round_to_ints (at_most (at_least (splat (lowest), steps), splat (highest))) + zero_point;
}

INLINE Ints
round_to_any_level (Vector steps, gint32 zero_point)
{
  return round_to_levels (steps, (float) -zero_point, (float) (G_MAXUINT8 - zero_point),
                          zero_point);
}
