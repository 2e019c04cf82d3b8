/* The portable back end of vector.h, and the meaning of each operation. Another back end replaces
 * one by defining a macro of its name.
 *
 * Four have no portable form, since they are worth using only as single instructions:
 *
 * add_int8_dots (Ints sums, Ints a, Ints b) adds the dot product of each lane's four bytes. Those
 * of @a have the dtype INT8_DOT_DTYPE. Those of @b are signed. If INT8_DOT_SATURATES, each sum of
 * two products must fit 16 bits.
 *
 * add_int8_pair_dots (Ints sums, Ints a, Ints b) is the cheaper half of that, where it takes two
 * instructions: it adds the dot product of each two bytes to a 16-bit sum, which wraps.
 *
 * add_bfloat16_dots (Vector sums, Ints a, Ints b) does so for two bfloat16 numbers in each lane,
 * and takes subnormal ones for 0.
 *
 * round_to_bfloat16 (Vector value) comes with it. It rounds each lane to the nearest, and gives a
 * vector of half the size. */
#pragma once

/* @mask is the result of a comparison. */
INLINE Ints
blend (Ints mask, Ints if_set, Ints otherwise)
{
  return (mask & if_set) | (~mask & otherwise);
}

#ifndef has_any_lane
INLINE gboolean
has_any_lane (Ints mask)
{
  gint32 any = 0;

  for (int i = 0; i < LANES; i++)
    any |= mask[i];
  return any != 0;
}
#endif

/* These two give @value if either is NaN. */

#ifndef at_least
INLINE Vector
at_least (Vector value, Vector limit)
{
  return (Vector) blend (limit > value, (Ints) limit, (Ints) value);
}
#endif

#ifndef at_most
INLINE Vector
at_most (Vector value, Vector limit)
{
  return (Vector) blend (limit < value, (Ints) limit, (Ints) value);
}
#endif

#ifndef max_ints
INLINE Ints
max_ints (Ints a, Ints b)
{
  return blend (a > b, a, b);
}
#endif

/* Rounded once where the processor has a fused multiply-add. */
#ifndef add_product
INLINE Vector
add_product (Vector sum, Vector a, Vector b)
{
  return sum + a * b;
}
#endif

/* In each quad of lanes, the sums of neighbours: two from @a, then two from @b. */
#ifndef fold_lanes
INLINE Vector
fold_lanes (Vector a, Vector b)
{
  Vector sums;

  for (int i = 0; i < LANES; i++)
    {
      Vector from = i % 4 < 2 ? a : b;

      sums[i] = from[i / 4 * 4 + i % 2 * 2] + from[i / 4 * 4 + i % 2 * 2 + 1];
    }
  return sums;
}
#endif

/* The sums of neighbouring quads: first all from @a, then all from @b. */
#ifndef fold_quads
INLINE Vector
fold_quads (Vector a, Vector b)
{
  Vector sums;

  for (int i = 0; i < LANES; i++)
    {
      Vector from = i < LANES / 2 ? a : b;

      sums[i] = from[(i / 4 * 8 + i % 4) % LANES] + from[(i / 4 * 8 + i % 4 + 4) % LANES];
    }
  return sums;
}
#endif

/* The full products of the low 32 bits of each lane. */
#ifndef multiply_low_halves
INLINE Longs
multiply_low_halves (Longs a, Longs b)
{
  return (a & G_MAXUINT32) * (b & G_MAXUINT32);
}
#endif

/* These two touch only the first @count floats, from 1 to LANES. The other lanes are loaded as 0.
 */

#ifndef load_first
INLINE Vector
load_first (const float *data, int count)
{
  Vector value = { 0 };

  for (int i = 0; i < LANES; i++)
    value[i] = i < count ? data[i] : 0;
  return value;
}
#endif

/* In pieces, since AVX2's masked store is very slow on AMD's processors. */
#ifndef store_first
INLINE void
store_first (float *to, Vector value, int count)
{
  const float *from = (const float *) &value;

  UNROLLED
  for (int piece = LANES; piece > 0; piece /= 2)
    if (count & piece)
      {
        __builtin_memcpy (to, from, piece * sizeof (float));
        to += piece;
        from += piece;
      }
}
#endif

/* Loads and widens LANES float16 numbers. */
#ifndef load_float16
INLINE Vector
load_float16 (const void *data)
{
  typedef VECTOR_OF (gint16, VECTOR_BYTES / 2) Halves;
  const gint32 extra_bits = 23 - 10, extra_bias = (127 - 15) << 23;
  Ints bits = __builtin_convertvector(*(const Halves *) data, Ints), magnitude = bits & G_MAXINT16;
  /* The highest exponent stays the highest, for infinity and NaN. */
  Ints normal = (magnitude << extra_bits) + extra_bias + ((magnitude >= 0x7c00) & extra_bias);
  Vector subnormal = __builtin_convertvector(magnitude, Vector) * 0x1p-24F;

  return (Vector) (blend (magnitude < 0x400, (Ints) subnormal, normal) | (bits & G_MININT32));
}
#endif

/* To the nearest, ties to even. The magnitudes are below 2²². */
#ifndef round_to_ints
INLINE Ints
round_to_ints (Vector value)
{
  const Vector shifter = 0x1.8p23F - (Vector){ 0 };

  return (Ints) (value + shifter) - (Ints) shifter;
}
#endif

typedef VECTOR_OF (guint8, LANES) LaneBytes;

/* Loads and widens LANES unsigned bytes. */
#ifndef load_bytes
INLINE Ints
load_bytes (const void *data)
{
  return __builtin_convertvector(*(const LaneBytes *) data, Ints);
}
#endif

/* Stores lanes from 0 to 255 as bytes, with the bits of @flip inverted. */
#ifndef store_bytes
INLINE void
store_bytes (void *to, Ints value, int flip)
{
  *(LaneBytes *) to = __builtin_convertvector(value ^ flip, LaneBytes);
}
#endif

#ifndef store_byte_pair
INLINE void
store_byte_pair (void *to, Ints a, Ints b, int flip)
{
  store_bytes (to, a, flip);
  store_bytes ((LaneBytes *) to + 1, b, flip);
}
#endif

/* The lanes of @value that @indices pick. */
#ifndef permute_lanes
INLINE Vector
permute_lanes (Vector value, Ints indices)
{
  Vector picked;

  for (int i = 0; i < LANES; i++)
    picked[i] = value[indices[i]];
  return picked;
}
#endif

/* The entries of a @table of 16 that the low four bits of each lane pick. */
#ifndef look_up_16
INLINE Vector
look_up_16 (const float *table, Ints indices)
{
  Vector values;

  for (int i = 0; i < LANES; i++)
    values[i] = table[indices[i] & 15];
  return values;
}
#endif

/* Loads 2 × LANES int8 numbers, and widens them to a pair of int16 in each lane. */
#ifndef load_int8_pairs
INLINE Ints
load_int8_pairs (const void *data)
{
  typedef VECTOR_OF (gint8, VECTOR_BYTES / 2) Bytes;
  typedef VECTOR_OF (gint16, VECTOR_BYTES) Shorts;

  return (Ints) __builtin_convertvector(*(const Bytes *) data, Shorts);
}
#endif

/* Adds the dot product of each lane's pair of int16. Each of the two products must fit 16 bits. */
#ifndef add_int16_dots
INLINE Ints
add_int16_dots (Ints sums, Ints a, Ints b)
{
  return sums + (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
}
#endif

/* A non-temporal store, to an address that is a multiple of VECTOR_BYTES. Other threads may not see
 * it before fence_streamed_stores(). */
#ifndef store_streamed
INLINE void
store_streamed (void *to, Vector value)
{
  *(Vector *) to = value;
}

INLINE void
fence_streamed_stores (void)
{
}
#endif
