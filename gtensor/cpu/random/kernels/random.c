/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the floats that are made from its words.
 *
 * Every instruction set gives the same bits: only correctly rounded operations are used, nothing
 * comes from libm, and no multiplication is fused with an addition. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

#include "gtensor/cpu/random/random.h"

#include "gtensor/cpu/simd/vector.h"

#include <float.h>
#include <string.h>

/* A word lives in the low half of a 64-bit lane, where the widening multiplication wants it. The
 * high half is ignored. */
#define N_LANES (VECTOR_BYTES / 8)

#define N_ROUNDS 10
/* Independent vectors, to hide the latency of a round. */
#define N_CHAINS 2

G_STATIC_ASSERT (GT_RANDOM_BATCH_BLOCKS % (N_CHAINS * N_LANES) == 0);

static inline void
run_round (Longs *x, const Longs *key)
{
  Longs first = multiply_low_halves (x[0], (Longs){ 0 } + 0xd2511f53U);
  Longs second = multiply_low_halves (x[2], (Longs){ 0 } + 0xcd9e8d57U);

  x[0] = second >> 32 ^ (x[1] ^ key[0]);
  x[1] = second;
  x[2] = first >> 32 ^ (x[3] ^ key[1]);
  x[3] = first;
}

static inline void
store_blocks (guint32 *words, const Longs *x)
{
  Longs low = (x[0] & G_MAXUINT32) | x[1] << 32;
  Longs high = (x[2] & G_MAXUINT32) | x[3] << 32;

  for (int half = 0; half < 2; half++)
    {
      guint64 blocks[N_LANES];

      for (int i = 0; i < N_LANES; i++)
        blocks[i] = (i % 2 == 0 ? low : high)[(half * N_LANES + i) / 2];
      memcpy (words + half * 2 * N_LANES, blocks, sizeof blocks);
    }
}

static void
generate (guint32 *words, GtRandomState state, guint64 attempt, gint64 n_blocks)
{
  const Longs zeros = { 0 };
  Longs keys[N_ROUNDS][2];
  Longs counters = zeros;

  for (guint32 round = 0; round < N_ROUNDS; round++)
    {
      keys[round][0] = zeros + (state.seed + round * 0x9e3779b9U);
      keys[round][1] = zeros + ((state.seed >> 32) + round * 0xbb67ae85U);
    }
  for (int i = 0; i < N_LANES; i++)
    counters[i] = state.position + i;

  for (gint64 block = 0; block < n_blocks; block += N_CHAINS * N_LANES)
    {
      Longs x[N_CHAINS][4];

      for (int chain = 0; chain < N_CHAINS; chain++, counters += N_LANES)
        {
          x[chain][0] = counters;
          x[chain][1] = counters >> 32;
          x[chain][2] = zeros + attempt;
          x[chain][3] = zeros + (attempt >> 32);
        }
#pragma GCC unroll 10
      for (int round = 0; round < N_ROUNDS; round++)
        for (int chain = 0; chain < N_CHAINS; chain++)
          run_round (x[chain], keys[round]);
      for (int chain = 0; chain < N_CHAINS; chain++)
        store_blocks (words + 4 * (block + chain * N_LANES), x[chain]);
    }
}

/* Multiples of 2^-n_bits, which a float of that many significant bits holds without rounding. */
static void
uniform_float (float *values, const guint32 *words, gint64 count, int n_bits)
{
  float unit = 1 / (float) (1 << n_bits);

  GT_SIMD
  for (gint64 i = 0; i < count; i++)
    values[i] = (float) (gint32) (words[i] >> (32 - n_bits)) * unit;
}

/* A multiple of 2^-53 below 1. The lowest bits of both words play no part. */
static inline double
to_double (guint32 high, guint32 low)
{
  return (gint32) (high >> 5) * 0x1p-27 + (gint32) (low >> 6) * 0x1p-53;
}

static void
uniform_double (double *values, const guint32 *words, gint64 count)
{
  GT_SIMD
  for (gint64 i = 0; i < count; i++)
    values[i] = to_double (words[2 * i], words[2 * i + 1]);
}

/* In powers of x²: atanh (x) / x, and sin (x) / x. */
static const double atanh_series[] = { 1,        1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,
                                       1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17, 1.0 / 19 };
static const double sine_series[] = { 1,
                                      -1.0 / 6,
                                      1.0 / 120,
                                      -1.0 / 5040,
                                      1.0 / 362880,
                                      -1.0 / 39916800,
                                      1.0 / 6227020800,
                                      -1.0 / 1307674368000 };

/* Box and Muller: a point at the radius √(−2 ln u), for u in (0, 1], and at a uniform angle.
 *
 * With u = 2^e m and m from √½ to √2, ln u = e ln 2 + 2 atanh ((m − 1) / (m + 1)). The angle is
 * within π/4 of 0, where the cosine follows safely from the sine, and two more bits mirror it into
 * the other quadrants. Both values are within a few ULPs of the radius. */
/* clang-format off */
#define BOX_MULLER(T, Bits, root, significand_bits, n_atanh_terms, n_sine_terms) \
  static inline T sum_series_##T (const double *series, int n_terms, T x) \
  { \
    T sum = (T) series[n_terms - 1]; \
    _Pragma ("GCC unroll 10") for (int term = n_terms - 2; term >= 0; term--) \
      sum = sum * (x * x) + (T) series[term]; \
    return sum * x; \
  } \
  static inline void box_muller_##T (T *pair, T u, T turn, Bits quadrant, T variance) \
  { \
    typedef union { T value; Bits bits; } Number; \
    const Number lowest = { (T) M_SQRT1_2 }; \
    const Bits bias = (Number){ 1 }.bits; \
    Bits exponent = ((Number){ u }.bits - lowest.bits + bias) >> significand_bits; \
    T m = (Number){ .bits = (Number){ u }.bits + bias - (exponent << significand_bits) }.value; \
    T e = (T) (gint32) (exponent - (bias >> significand_bits)); \
    T half_log = e * (T) (M_LN2 / 2) + sum_series_##T (atanh_series, n_atanh_terms, (m - 1) / (m + 1)); \
    T radius = root (-4 * variance * half_log); \
    T sine = sum_series_##T (sine_series, n_sine_terms, (turn - (T) 0.5) * (T) M_PI_2); \
    T cosine = root (1 - sine * sine); \
    Bits swap = ((Number){ sine }.bits ^ (Number){ cosine }.bits) & -(quadrant & 1); \
    Bits sign = quadrant >> 1 << (8 * sizeof (Bits) - 1); \
    pair[0] = radius * (Number){ .bits = (Number){ cosine }.bits ^ swap ^ sign }.value; \
    pair[1] = radius * (Number){ .bits = (Number){ sine }.bits ^ swap ^ sign }.value; \
  }
/* clang-format on */

BOX_MULLER (float, guint32, sqrtf, (FLT_MANT_DIG - 1), 5, 5)
BOX_MULLER (double, guint64, sqrt, (DBL_MANT_DIG - 1), 10, 8)

/* u is at least 2^-32, so the tails reach 6.6 deviations. */
static void
normal_float (gpointer pairs, const guint32 *restrict words, gint64 n_pairs, double variance)
{
  for (gint64 i = 0; i < 2 * n_pairs; i += 2)
    box_muller_float ((float *) pairs + i, ((float) (gint32) (words[i] >> 1) + 0.5F) * 0x1p-31F,
                      (float) (gint32) (words[i + 1] >> 8) * 0x1p-24F, words[i + 1] & 3,
                      (float) variance);
}

/* In double precision the tails reach 8.5 standard deviations. */
static void
normal_double (gpointer pairs, const guint32 *restrict words, gint64 n_pairs, double variance)
{
  for (gint64 i = 0; i < n_pairs; i++)
    box_muller_double ((double *) pairs + 2 * i, 1 - to_double (words[4 * i], words[4 * i + 1]),
                       to_double (words[4 * i + 2], words[4 * i + 3]), words[4 * i + 3] & 3,
                       variance);
}

const GtRandomKernel GT_ISA_NAME (gt_kernel_random) = {
  .generate = generate,
  .uniform_float = uniform_float,
  .uniform_double = uniform_double,
  .normal = { [GT_FLOAT32] = normal_float, [GT_FLOAT64] = normal_double },
};
