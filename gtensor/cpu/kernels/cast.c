/* Conversion between every pair of dtypes. Integers wrap. A float becomes an integer by truncation,
 * saturating, with NaN as 0. A complex number becomes a real one by losing its imaginary part. */
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#define FLOAT_SIGN 0x80000000U
#define FLOAT_INFINITY 0x7f800000U
#define HALF_INFINITY 0x7c00U
#define HALF_NAN 0x7e00U
/* A float's significand is this many bits longer than a float16's, and its bias this much more. */
#define HALF_EXTRA_BITS 13
#define HALF_EXTRA_BIAS ((127U - 15) << 23)

static inline float
from_float16 (guint16 half)
{
  guint32 magnitude = half & 0x7fffU;
  guint32 normal = (magnitude << HALF_EXTRA_BITS) + HALF_EXTRA_BIAS;
  guint32 subnormal = gt_float_to_bits ((float) (gint32) magnitude * 0x1p-24F);
  guint32 bits = magnitude >= HALF_INFINITY ? normal | FLOAT_INFINITY
                 : magnitude < 0x400        ? subnormal
                                            : normal;

  return gt_float_from_bits (bits | (half & 0x8000U) << 16);
}

/* Drops the low @n_bits, rounding to the nearest and ties to even. */
static inline guint32
round_off (guint32 bits, int n_bits)
{
  return (bits + (1U << (n_bits - 1)) - 1 + (bits >> n_bits & 1)) >> n_bits;
}

static inline guint16
to_float16 (float value)
{
  guint32 bits = gt_float_to_bits (value);
  guint32 magnitude = bits & ~FLOAT_SIGN;
  guint32 normal = MIN (round_off (magnitude - HALF_EXTRA_BIAS, HALF_EXTRA_BITS), HALF_INFINITY);
  /* The last bit of 0.5 is worth float16's smallest step, so this addition does the rounding. */
  guint32 subnormal = gt_float_to_bits (fabsf (value) + 0.5F) - gt_float_to_bits (0.5F);
  guint32 half = magnitude > FLOAT_INFINITY                ? HALF_NAN
                 : magnitude < gt_float_to_bits (0x1p-14F) ? subnormal
                                                           : normal;

  return half | (bits & FLOAT_SIGN) >> 16;
}

static inline float
from_bfloat16 (guint16 half)
{
  return gt_float_from_bits ((guint32) half << 16);
}

static inline guint16
to_bfloat16 (float value)
{
  return isnan (value) ? 0x7fc0 : round_off (gt_float_to_bits (value), 16);
}

/* Casts complex numbers in two steps, through a buffer of their real parts. That saves the code of
 * many loops. */
G_NO_INLINE static void
cast_real_parts (GtCast take_parts, GtCast cast_parts, char *to, gsize to_size, const char *from,
                 gsize from_size, gint64 count)
{
  double parts[512];

  for (gint64 done = 0, step; done < count; done += step)
    {
      step = MIN (count - done, (gint64) G_N_ELEMENTS (parts));
      take_parts (parts, from + done * from_size, step);
      cast_parts (to + done * to_size, parts, step);
    }
}

/* clang-format off */
#define IS_FLOAT(value) _Generic ((value), float: TRUE, double: TRUE, default: FALSE)
#define IS_SIGNED(T) ((T) -1 < 1)
#define HIGHEST(T) ((T) (G_MAXUINT64 >> (64 - 8 * sizeof (T) + IS_SIGNED (T))))
#define LOWEST(T) ((T) ~HIGHEST (T))
#define SATURATE(T, real) \
  (!IS_FLOAT (real) ? (T) (real) \
   : (real) != (real) ? 0 \
   : (real) <= (__typeof__ (real)) LOWEST (T) ? LOWEST (T) \
   : (real) >= (__typeof__ (real)) HIGHEST (T) ? HIGHEST (T) \
   : (T) (real))

#define STORE_BOOL(T, value) ((value) != 0)
#define STORE_INTEGER(T, value) SATURATE (T, value)
#define STORE_FLOAT16(T, value) to_float16 ((float) (value))
#define STORE_BFLOAT16(T, value) to_bfloat16 ((float) (value))
#define STORE_INEXACT(T, value) ((T) (value))

/* The targets that a complex source has loops for, and the rest. */
#define EACH_DIRECT_TARGET(X, ...) \
  GT_BOOLS (X, STORE_BOOL, __VA_ARGS__) GT_INEXACT (X, STORE_INEXACT, __VA_ARGS__)
#define EACH_OTHER_TARGET(X, ...) \
  GT_INTEGERS (X, STORE_INTEGER, __VA_ARGS__) \
  X (GT_FLOAT16, guint16, STORE_FLOAT16, __VA_ARGS__) \
  X (GT_BFLOAT16, guint16, STORE_BFLOAT16, __VA_ARGS__)
#define EACH_TARGET(X, ...) EACH_DIRECT_TARGET (X, __VA_ARGS__) EACH_OTHER_TARGET (X, __VA_ARGS__)

/* A macro cannot expand inside itself, so the sources cannot reuse the lists above. */
#define EACH_PAIR(X, BY_PARTS) \
  EACH_TARGET (X, GT_BOOL, guint8, !!) \
  EACH_TARGET (X, GT_INT8, gint8, ) EACH_TARGET (X, GT_UINT8, guint8, ) \
  EACH_TARGET (X, GT_INT16, gint16, ) EACH_TARGET (X, GT_UINT16, guint16, ) \
  EACH_TARGET (X, GT_INT32, gint32, ) EACH_TARGET (X, GT_UINT32, guint32, ) \
  EACH_TARGET (X, GT_INT64, gint64, ) EACH_TARGET (X, GT_UINT64, guint64, ) \
  EACH_TARGET (X, GT_FLOAT16, guint16, from_float16) \
  EACH_TARGET (X, GT_BFLOAT16, guint16, from_bfloat16) \
  EACH_TARGET (X, GT_FLOAT32, float, ) EACH_TARGET (X, GT_FLOAT64, double, ) \
  EACH_DIRECT_TARGET (X, GT_COMPLEX64, float complex, ) \
  EACH_DIRECT_TARGET (X, GT_COMPLEX128, double complex, ) \
  EACH_OTHER_TARGET (BY_PARTS, GT_COMPLEX64, float complex, GT_FLOAT32) \
  EACH_OTHER_TARGET (BY_PARTS, GT_COMPLEX128, double complex, GT_FLOAT64)

#define CAST_LOOP(to_dtype, To, STORE, from_dtype, From, load) \
  static void to_dtype##_from_##from_dtype (gpointer to, gconstpointer from, gint64 count) \
  { \
    GT_SIMD for (gint64 i = 0; i < count; i++) \
      { \
        __auto_type value = load (((const From *) from)[i]); \
        ((To *) to)[i] = STORE (To, value); \
      } \
  }

#define CAST_BY_PARTS(to_dtype, To, STORE, from_dtype, From, part_dtype) \
  static void to_dtype##_from_##from_dtype (gpointer to, gconstpointer from, gint64 count) \
  { \
    cast_real_parts (part_dtype##_from_##from_dtype, to_dtype##_from_##part_dtype, to, sizeof (To), \
                     from, sizeof (From), count); \
  }

#define CAST_ENTRY(to_dtype, To, STORE, from_dtype, From, load) \
  [to_dtype][from_dtype] = to_dtype##_from_##from_dtype,

EACH_PAIR (CAST_LOOP, CAST_BY_PARTS)

const GtCastKernel GT_ISA_NAME (gt_kernel_cast) = { { EACH_PAIR (CAST_ENTRY, CAST_ENTRY) } };
/* clang-format on */
