/* Vectors of complex numbers, with the real and the imaginary parts apart. The source that includes
 * this defines Real, and Index, an integer of the same size. */
#pragma once

#include "gtensor/cpu/simd/vector.h"

#define N_LANES ((int) (VECTOR_BYTES / sizeof (Real)))

/* For loops over the lanes, or over a butterfly's points. */
#ifndef __SANITIZE_ADDRESS__
#define FULLY_UNROLLED _Pragma ("GCC unroll 16")
#else
#define FULLY_UNROLLED
#endif

typedef VECTOR_OF (Real, VECTOR_BYTES) Reals;
typedef VECTOR_OF (Index, VECTOR_BYTES) Indices;

typedef struct
{
  Reals re, im;
} Complexes;

/* One number, as tensors hold it. */
typedef struct
{
  Real re, im;
} Complex;

INLINE Indices
number_lanes (void)
{
  static const Index numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

  return *(const Indices *) numbers;
}

/* The lanes of @a and then @b that the constant @indices name. */
INLINE Reals
pick (Reals a, Reals b, Indices indices)
{
#ifdef __clang__
  Reals picked;

  for (int i = 0; i < N_LANES; i++)
    picked[i] = indices[i] < N_LANES ? a[indices[i]] : b[indices[i] - N_LANES];
  return picked;
#else
  return __builtin_shuffle (a, b, indices);
#endif
}

INLINE Complexes
load (const Complex *from)
{
  Reals low = ((const Reals *) from)[0], high = ((const Reals *) from)[1];

  return (Complexes){ pick (low, high, 2 * number_lanes ()),
                      pick (low, high, 2 * number_lanes () + 1) };
}

INLINE void
store (Complex *to, Complexes z)
{
  Indices zipped = (number_lanes () >> 1) + (number_lanes () & 1) * N_LANES;

  ((Reals *) to)[0] = pick (z.re, z.im, zipped);
  ((Reals *) to)[1] = pick (z.re, z.im, zipped + N_LANES / 2);
}

/* These two take @count numbers, which may be fewer than the lanes. */

INLINE Complexes
load_some (const Complex *from, gint64 count)
{
  if (count >= N_LANES)
    return load (from);

  Complex padded[N_LANES] = { { 0 } };
  memcpy (padded, from, count * sizeof *from);
  return load (padded);
}

INLINE void
store_some (Complex *to, Complexes z, gint64 count)
{
  Complex all[N_LANES];

  store (count >= N_LANES ? to : all, z);
  if (count < N_LANES)
    memcpy (to, all, count * sizeof *to);
}

INLINE Complexes
broadcast (Complex z)
{
  return (Complexes){ z.re - (Reals){ 0 }, z.im - (Reals){ 0 } };
}

INLINE Complexes
reverse (Complexes z)
{
  Indices backwards = N_LANES - 1 - number_lanes ();

  return (Complexes){ pick (z.re, z.re, backwards), pick (z.im, z.im, backwards) };
}

/* Transposes the square of @rows, by exchanging ever smaller blocks. */
INLINE void
transpose (Reals *rows)
{
  FULLY_UNROLLED
  for (int step = 1; step <= __builtin_ctz (N_LANES); step++)
    {
      int half = N_LANES >> step;
      Indices lower = number_lanes () + (((number_lanes () & half) != 0) & (N_LANES - half));

      FULLY_UNROLLED
      for (int i = 0; i < N_LANES; i++)
        if ((i & half) == 0)
          {
            Reals a = rows[i], b = rows[i + half];

            rows[i] = pick (a, b, lower);
            rows[i + half] = pick (a, b, lower + half);
          }
    }
}

INLINE Complexes
add (Complexes a, Complexes b)
{
  return (Complexes){ a.re + b.re, a.im + b.im };
}

INLINE Complexes
subtract (Complexes a, Complexes b)
{
  return (Complexes){ a.re - b.re, a.im - b.im };
}

INLINE Complexes
multiply (Complexes a, Complexes b)
{
  return (Complexes){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

/* Multiplies each part by its own factor, which can also conjugate. */
INLINE Complexes
scale_parts (Complexes z, Real re, Real im)
{
  return (Complexes){ z.re * re, z.im * im };
}
