/* Trigonometric and hyperbolic functions and their inverses. A float32 function with no
 * approximation of its own is evaluated in double precision, whose error vanishes in the final
 * rounding. */
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#include <tgmath.h>

/* Up to here, the Cody–Waite range reduction below is accurate enough. */
#define LARGEST_ANGLE 1e5F

/* Minimax fits in r², for |r| a little past π/4: (sin r − r) / r³ and (cos r − 1 + r²/2) / r⁴. */
static const float sine_tail_GT_FLOAT32[] = { -0.16666654F, 0.008332103F, -0.00019507277F };
static const float cosine_tail_GT_FLOAT32[] = { 0.041666646F, -0.0013887237F, 2.442401e-05F };
static const double sine_tail_GT_FLOAT64[] = { -0.1666666666666663,    0.008333333333322104,
                                               -0.0001984126982957768, 2.755731361710907e-06,
                                               -2.505074706947034e-08, 1.5896188670320806e-10 };
static const double cosine_tail_GT_FLOAT64[] = { 0.041666666666666595,   -0.0013888888888873036,
                                                 2.4801587288838758e-05, -2.7557314175449797e-07,
                                                 2.087570030514137e-09,  -1.135850803090791e-11 };

/* x − n π/2, with π/2 in parts whose products with n are exact or too small to matter. */
GT_INLINE float
reduce_GT_FLOAT32 (float x, float n)
{
#ifdef FP_FAST_FMAF
  return fma (n, 0x1.ee59dap-50F, fma (n, 0x1.777a5cp-25F, fma (n, -0x1.921fb6p0F, x)));
#else
  return (float) (x - n * 0x1.921fb544p0 - n * 0x1.0b4611a626331p-34);
#endif
}

GT_INLINE double
reduce_GT_FLOAT64 (double x, double n)
{
  return x - n * 0x1.921fb544p0 - n * 0x1.0b4611a6p-34 - n * 0x1.3198a2ep-69
         - n * 0x1.b839a252049c1p-104;
}

/* Defines sine (x, quarters) = sin (|x| + quarters π/2), and odd (y, x): y negated if x is
 * negative. Adding @shifter leaves the number of quarter turns in the low bits, which pick and sign
 * the polynomial. */
#define DEFINE_SINE(dtype, T, Bits, suffix, shifter)                                               \
  GT_INLINE T sine_##dtype (T x, int quarters)                                                     \
  {                                                                                                \
    T shifted = fabs (x) * (T) M_2_PI + (shifter);                                                 \
    T r = reduce_##dtype (fabs (x), shifted - (shifter));                                          \
    T z = r * r;                                                                                   \
    Bits turns = gt_to_bits##suffix (shifted) + quarters;                                          \
    Bits sine = gt_to_bits##suffix (r + r * z * GT_POLYNOMIAL (z, sine_tail_##dtype));             \
    Bits cosine =                                                                                  \
        gt_to_bits##suffix (1 + z * (z * GT_POLYNOMIAL (z, cosine_tail_##dtype) - 0.5F));          \
    Bits is_odd = -(turns & 1);                                                                    \
                                                                                                   \
    return gt_from_bits##suffix (((cosine & is_odd) | (sine & ~is_odd))                            \
                                 ^ turns >> 1 << (8 * sizeof (T) - 1));                            \
  }                                                                                                \
                                                                                                   \
  GT_INLINE T odd_##dtype (T y, T x)                                                               \
  {                                                                                                \
    return gt_from_bits##suffix (gt_to_bits##suffix (y)                                            \
                                 ^ (gt_to_bits##suffix (x) & gt_to_bits##suffix (-0.0F)));         \
  }                                                                                                \
                                                                                                   \
  G_NO_INLINE static gboolean has_large_angle_##dtype (const T *angles, gint64 count)              \
  {                                                                                                \
    Bits found = 0;                                                                                \
                                                                                                   \
    for (gint64 i = 0; i < count; i++)                                                             \
      found |= gt_to_bits##suffix (LARGEST_ANGLE) - gt_to_bits##suffix (fabs (angles[i]));         \
    return found >> (8 * sizeof (T) - 1);                                                          \
  }

DEFINE_SINE (GT_FLOAT32, float, guint32, f, 0x1.8p23F)
DEFINE_SINE (GT_FLOAT64, double, guint64, d, 0x1.8p52)

#define SIN(dtype, a) odd_##dtype (sine_##dtype (a, 0), a)
#define COS(dtype, a) sine_##dtype (a, 1)
#define TAN(dtype, a) (SIN (dtype, a) / COS (dtype, a))

/* libm handles angles that are too large or not finite. They are searched for first, because the
 * output may overwrite the input, and block by block, so that each slows only its own block. */
#define ANGLE_BLOCK 512
#define CIRCULAR_LOOP(dtype, T, name, FUNCTION)                                                    \
  static void name##_##dtype (char *const *data, const gint64 *strides, gint64 total)              \
  {                                                                                                \
    for (gint64 begin = 0; begin < total; begin += ANGLE_BLOCK)                                    \
      {                                                                                            \
        T *out = (T *) data[0] + begin, *as = (T *) data[1] + begin;                               \
        gint64 count = MIN (ANGLE_BLOCK, total - begin);                                           \
                                                                                                   \
        if (has_large_angle_##dtype (as, count))                                                   \
          for (gint64 i = 0; i < count; i++)                                                       \
            out[i] = fabs (as[i]) <= LARGEST_ANGLE ? FUNCTION (dtype, as[i]) : name (as[i]);       \
        else                                                                                       \
          GT_EACH_ELEMENT (dtype, T a = as[i], FUNCTION (dtype, a))                                \
      }                                                                                            \
  }

/* At an infinite real part, C signs the zero by sin 2y, and the array API standard by y. */
static double complex
complex_tanh (double complex z)
{
  return isinf (creal (z)) ? CMPLX (copysign (1, creal (z)), copysign (0, cimag (z))) : tanh (z);
}

/* −i tanh (iz). */
static double complex
complex_tan (double complex z)
{
  double complex turned = complex_tanh (CMPLX (-cimag (z), creal (z)));

  return CMPLX (cimag (turned), -creal (turned));
}

GT_FLOATS (CIRCULAR_LOOP, sin, SIN)
GT_COMPLEXES (GT_UNARY_LOOP, sin, sin (a))
GT_KERNEL_TABLE (GtKernel, sin, GT_INEXACT);

GT_FLOATS (CIRCULAR_LOOP, cos, COS)
GT_COMPLEXES (GT_UNARY_LOOP, cos, cos (a))
GT_KERNEL_TABLE (GtKernel, cos, GT_INEXACT);

GT_FLOATS (CIRCULAR_LOOP, tan, TAN)
GT_COMPLEXES (GT_UNARY_LOOP, tan, complex_tan (a))
GT_KERNEL_TABLE (GtKernel, tan, GT_INEXACT);

GT_FLOATS (GT_UNARY_LOOP, tanh, GT_MATH (tanh, a))
GT_COMPLEXES (GT_UNARY_LOOP, tanh, complex_tanh (a))
GT_KERNEL_TABLE (GtKernel, tanh, GT_INEXACT);

/* A kernel whose float32 loop is @expression, and whose others call the C library. */
#define FLOAT32_KERNEL(name, expression)                                                           \
  GT_UNARY_LOOP (GT_FLOAT32, float, name, expression)                                              \
  GT_UNARY_LOOP (GT_FLOAT64, double, name, name (a))                                               \
  GT_COMPLEXES (GT_UNARY_LOOP, name, name (a))                                                     \
  GT_KERNEL_TABLE (GtKernel, name, GT_INEXACT)

/* A minimax fit of (atan t − t) / t³ in t² ≤ 1, good to 2.6e-9: enough for a float. */
static const double arctangent_tail[] = { -0.3333329909304505,   0.19998548378239764,
                                          -0.14264242653551532,  0.10952191037213409,
                                          -0.08403466400604366,  0.05795788112363067,
                                          -0.031178144405041467, 0.010914772198388219,
                                          -0.0017936602244675577 };

/* atan2 (y, x), by reduction to the first octant. */
GT_INLINE float
angle_of (double y, double x)
{
  double across = fabs (x), up = fabs (y);
  double ratio = (up > across ? across : up) / (up > across ? up : across);
  /* The ratio is NaN for two zeros or two infinities. */
  double t = up == across ? (up == 0 ? 0.0 : 1.0) : ratio;
  double angle = t + t * (t * t) * GT_POLYNOMIAL (t * t, arctangent_tail);

  angle = up > across ? M_PI_2 - angle : angle;
  return (float) copysign (copysign (1.0, x) < 0 ? M_PI - angle : angle, y);
}

FLOAT32_KERNEL (asin, angle_of (a, sqrt (1 - (double) a * a)));
FLOAT32_KERNEL (acos, angle_of (sqrt (1 - (double) a * a), a));
FLOAT32_KERNEL (atan, angle_of (a, 1));

GT_BINARY_LOOP (GT_FLOAT32, float, atan2, angle_of (a, b))
GT_SERIAL_BINARY_LOOP (GT_FLOAT64, double, atan2, atan2 (a, b))
GT_KERNEL_TABLE (GtKernel, atan2, GT_FLOATS);

/* Past this, a float's sinh and cosh are infinite. */
#define LARGEST_HYPERBOLIC 90

/* Below this, the odd functions round to their argument, and the formulas would cancel. */
#define SMALLEST_HYPERBOLIC 0x1p-13F

GT_INLINE float
odd_hyperbolic (float x, float magnitude)
{
  return gt_selectf (fabs (x) < SMALLEST_HYPERBOLIC, x, copysign (magnitude, x));
}

/* (e^|x| + sign e^−|x|) / 2. */
GT_INLINE float
mean_exponential (float x, double sign)
{
  double e = gt_bounded_expd (gt_at_mostf (fabs (x), LARGEST_HYPERBOLIC));

  return (float) ((e + sign / e) / 2);
}

/* ln (x + √(x² + offset)) for a positive x. */
GT_INLINE float
log_of_sum (float x, double offset)
{
  return gt_finish_logf (x, (float) gt_wide_log (x + sqrt ((double) x * x + offset)));
}

/* ln ((1 + x) / (1 − x)) / 2 for a positive x. */
GT_INLINE float
log_of_ratio (float x)
{
  double ratio = (1.0 + x) / (1.0 - x);

  return gt_finish_logf ((float) ratio, (float) gt_wide_log (ratio) / 2);
}

FLOAT32_KERNEL (sinh, odd_hyperbolic (a, mean_exponential (a, -1)));
FLOAT32_KERNEL (cosh, mean_exponential (a, 1));
FLOAT32_KERNEL (asinh, odd_hyperbolic (a, log_of_sum (fabs (a), 1)));
FLOAT32_KERNEL (acosh, gt_selectf (a < 1, NAN, log_of_sum (a, -1)));
FLOAT32_KERNEL (atanh, odd_hyperbolic (a, log_of_ratio (fabs (a))));
