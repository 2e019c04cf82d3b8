/* The elementary functions, written once for both precisions. scalar-math.h includes this twice,
 * which gives gt_expf and gt_expd, gt_logf and gt_logd, and so on.
 *
 * Each reduces its argument to a short interval, and evaluates a polynomial. The coefficients are
 * minimax fits, by Remez's exchange, for the least relative error of the whole function. */

#if GT_REAL_BITS == 32
#define Real float
#define Bits guint32
#define NAME(name) gt_##name##f
#define LIBM(name) name##f
#define PICK(single, wide) (single)
#define FRACTION_BITS (FLT_MANT_DIG - 1)
#define BIAS (FLT_MAX_EXP - 1)

/* (e^r − 1 − r) / r² for |r| ≤ 0.3467; the fit's error is 1.3e-8. */
static const float gt_exp_tailf[] = { 0.49999997F, 0.16666543F, 0.0416672F, 0.008366538F,
                                      0.0013882527F };
/* (2 atanh s − 2s) / s³ in s² ≤ 0.02944; 8.1e-10. */
static const float gt_log_tailf[] = { 0.66666776F, 0.3997754F, 0.2987185F };
#else
#define Real double
#define Bits guint64
#define NAME(name) gt_##name##d
#define LIBM(name) name
#define PICK(single, wide) (wide)
#define FRACTION_BITS (DBL_MANT_DIG - 1)
#define BIAS (DBL_MAX_EXP - 1)

/* The same two, with errors of 2.6e-19 and 1.2e-18. */
static const double gt_exp_taild[] = { 0.5,
                                       0.16666666666666677,
                                       0.04166666666666651,
                                       0.008333333333321667,
                                       0.0013888888888962496,
                                       0.00019841269886036148,
                                       2.4801587172386737e-05,
                                       2.7557244295560447e-06,
                                       2.755740268995716e-07,
                                       2.5109008812853695e-08,
                                       2.0875340735972677e-09 };
static const double gt_log_taild[] = { 0.6666666666666734, 0.39999999999414354, 0.2857142874246659,
                                       0.2222219856440661, 0.1818356481557955,  0.1531403721810373,
                                       0.14796090889610797 };
#endif

/* Adding this leaves the nearest integer in the low bits of the significand. */
#define SHIFTER PICK (0x1.8p23F, 0x1.8p52)
/* ln 2 in two parts, the first so short that its product with an exponent is exact. */
#define LN2_HIGH PICK (0x1.62e4p-1F, 0x1.62e42fefa4p-1)
#define LN2_LOW PICK (0x1.7f7d1cp-20F, -0x1.8432a1b0e2634p-43)
/* Past these, e^x is infinite or 0; and below the third, e^x − 1 is −1. */
#define EXP_HIGHEST PICK (89.0F, 710.0)
#define EXP_LOWEST PICK (-104.0F, -746.0)
#define EXPM1_LOWEST PICK (-20.0F, -40.0)

GT_INLINE Bits
NAME (to_bits) (Real value)
{
  Bits bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

GT_INLINE Real
NAME (from_bits) (Bits bits)
{
  Real value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* Horner's rule. A long polynomial runs as two chains, odd and even, to halve the latency. */
GT_INLINE Real
NAME (polynomial) (Real x, const Real *coefficients, int length)
{
  int step = length > 5 ? 2 : 1;
  Real power = step == 2 ? x * x : x;
  Real last = coefficients[length - 1], other = coefficients[length - 2];

#pragma GCC unroll 16
  for (int i = length - 1 - step; i >= 0; i -= step)
    last = last * power + coefficients[i];
  if (step == 1)
    return last;
#pragma GCC unroll 16
  for (int i = length - 4; i >= 0; i -= 2)
    other = other * power + coefficients[i];
  return length % 2 == 1 ? other * x + last : last * x + other;
}

#define POLYNOMIAL(x, name) NAME (polynomial) (x, NAME (name), G_N_ELEMENTS (NAME (name)))

#define Exponential NAME (exponential)

/* e^x = 2^n (1 + fraction), with n the integer nearest x / ln 2. */
typedef struct
{
  Real fraction;
  /* Its low bits hold n + 2 BIAS, which is positive. */
  Bits exponent;
} Exponential;

GT_INLINE Exponential
NAME (split_exp) (Real x)
{
  Real shifted = x * (Real) M_LOG2E + (SHIFTER + 2 * BIAS);
  Real n = shifted - (SHIFTER + 2 * BIAS);
  Real r = x - n * LN2_HIGH - n * LN2_LOW;

  return (Exponential){ r + r * r * POLYNOMIAL (r, exp_tail), NAME (to_bits) (shifted) };
}

/* The power of two whose biased exponent is in the low bits. */
GT_INLINE Real
NAME (scale) (Bits exponent)
{
  return NAME (from_bits) (exponent << FRACTION_BITS);
}

/* e^x for x from EXP_LOWEST to EXP_HIGHEST. Two factors reach the exponents that one cannot. */
GT_INLINE Real
NAME (bounded_exp) (Real x)
{
  Exponential e = NAME (split_exp) (x);
  Real first = NAME (scale) (e.exponent >> 1);

  return (e.fraction * first + first) * NAME (scale) (e.exponent - (e.exponent >> 1));
}

/* Selects by masks. Given a conditional with a constant arm, GCC works out the rest of the function
 * for that constant, and then pays for a blend at every step where the two paths differ. */
GT_INLINE Real
NAME (select) (gboolean condition, Real if_true, Real if_false)
{
  Bits mask = -(Bits) condition;

  return NAME (from_bits) ((NAME (to_bits) (if_true) & mask) | (NAME (to_bits) (if_false) & ~mask));
}

/* These two let NaN through. */
GT_INLINE Real
NAME (at_most) (Real x, Real limit)
{
  return NAME (select) (limit < x, limit, x);
}

GT_INLINE Real
NAME (at_least) (Real x, Real limit)
{
  return NAME (select) (limit > x, limit, x);
}

GT_INLINE Real
NAME (exp) (Real x)
{
  Real result = NAME (select) (x < EXP_LOWEST, 0, NAME (bounded_exp) (x));

  return NAME (select) (x > EXP_HIGHEST, INFINITY, result);
}

/* e^−|x|, which cannot overflow. */
GT_INLINE Real
NAME (decay) (Real x)
{
  return NAME (select) (-LIBM (fabs) (x) < EXP_LOWEST, 0, NAME (bounded_exp) (-LIBM (fabs) (x)));
}

/* 2^n fraction + (2^n − 1), formed at half its size because 2^n itself may overflow. */
GT_INLINE Real
NAME (expm1) (Real x)
{
  Exponential e =
      NAME (split_exp) (NAME (at_least) (NAME (at_most) (x, EXP_HIGHEST), EXPM1_LOWEST));
  Real half_scale = NAME (scale) (e.exponent - BIAS - 1);
  Real result = 2 * (half_scale * e.fraction + (half_scale - 0.5F));

  return NAME (select) (LIBM (fabs) (x) < 0x1p-60F, x, result);
}

/* tanh |x| = t / (t + 2) for t = e^2|x| − 1, which has no cancellation near 0. */
GT_INLINE Real
NAME (tanh) (Real x)
{
  Exponential e = NAME (split_exp) (NAME (at_most) (2 * LIBM (fabs) (x), -EXPM1_LOWEST));
  Real scale = NAME (scale) (e.exponent - BIAS);
  Real t = scale * e.fraction + (scale - 1);

  return LIBM (copysign) (t / (t + 2), x);
}

GT_INLINE Real
NAME (sigmoid) (Real x)
{
  Real decay = NAME (decay) (x);

  return NAME (select) (x < 0, decay, 1) / (1 + decay);
}

/* ln (x / 2^shift) + correction, for a positive normal x. With x = 2^n (1 + f) and 1 + f between √½
 * and √2, ln (1 + f) = 2 atanh s for s = f / (2 + f). The terms are grouped so that f, which is
 * exact, carries most of the result. */
GT_INLINE Real
NAME (normal_log) (Real x, Real shift, Real correction)
{
  const Bits lowest = NAME (to_bits) ((Real) M_SQRT1_2);
  Bits bits = NAME (to_bits) (x) + (NAME (to_bits) (1) - lowest);
  Real n = NAME (from_bits) (bits >> FRACTION_BITS | NAME (to_bits) (SHIFTER)) - (SHIFTER + BIAS)
           - shift;
  Real f = NAME (from_bits) ((bits & (((Bits) 1 << FRACTION_BITS) - 1)) + lowest) - 1;
  Real s = f / (2 + f);
  Real z = s * s;
  Real half_square = 0.5F * f * f;
  Real small = s * (half_square + z * POLYNOMIAL (z, log_tail)) + (n * LN2_LOW + correction);

  return n * LN2_HIGH + (f - (half_square - small));
}

/* @result if @x is positive and finite, or else the logarithm of that special value. */
GT_INLINE Real
NAME (finish_log) (Real x, Real result)
{
  Real special = NAME (select) (x == 0, -INFINITY, NAN);

  return NAME (select) (x > 0, NAME (select) (x == INFINITY, x, result), special);
}

GT_INLINE Real
NAME (log) (Real x)
{
  gboolean is_subnormal = x < PICK (FLT_MIN, DBL_MIN);

  /* Adding −0 costs nothing, where adding 0 would. */
  return NAME (finish_log) (x, NAME (normal_log) (NAME (select) (is_subnormal, x * 0x1p60F, x),
                                                  NAME (select) (is_subnormal, 60, 0), -0.0F));
}

/* What the sum 1 + x loses to rounding comes back through the logarithm's derivative. */
GT_INLINE Real
NAME (log1p) (Real x)
{
  Real sum = 1 + x;
  Real result = NAME (finish_log) (sum, NAME (normal_log) (sum, 0, (x - (sum - 1)) / sum));

  return NAME (select) (x == 0, x, result);
}

/* ln (1 + e^−|x|), the smooth part of softplus and logaddexp. */
GT_INLINE Real
NAME (log1p_decay) (Real x)
{
  Real decay = NAME (decay) (x);
  Real sum = 1 + decay;

  return NAME (normal_log) (sum, 0, (decay - (sum - 1)) / sum);
}

#undef Real
#undef Bits
#undef NAME
#undef LIBM
#undef PICK
#undef FRACTION_BITS
#undef BIAS
#undef POLYNOMIAL
#undef Exponential
#undef SHIFTER
#undef LN2_HIGH
#undef LN2_LOW
#undef EXP_HIGHEST
#undef EXP_LOWEST
#undef EXPM1_LOWEST
