#include "gtensor/cpu/elementwise/activation.h"
#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

#define BOTH (GT_ARG (0) | GT_ARG (1))

GT_GRADIENT (add, .takes_dnnl = TRUE, .takes_sparse = TRUE)
{
  return GT_GIVE (0, gt_ref (back->grad)) && GT_GIVE (1, gt_ref (back->grad));
}

GT_GRADIENT (sub, .takes_dnnl = TRUE, .takes_sparse = TRUE)
{
  return GT_GIVE (0, gt_ref (back->grad)) && GT_GIVE (1, gt_neg (back->grad, error));
}

GT_GRADIENT (mul, .reads = { GT_ARG (1), GT_ARG (0) }, .takes_dnnl = TRUE)
{
  return GT_GIVE (0, gt_mul (back->grad, OPERAND (1), error))
         && GT_GIVE (1, gt_mul (back->grad, OPERAND (0), error));
}

GT_FORMULA (div, .reads = { GT_ARG (1), BOTH }, .takes_dnnl = TRUE)
{
  GtTensor *quotient = DO (div, back->grad, OPERAND (1));

  return position == 0 ? quotient
                       : DO (neg, DO (mul, quotient, DO (div, OPERAND (0), OPERAND (1))));
}

/* As in PyTorch, the gradient of x⁰ with respect to x is 0, and so is that of 0ʸ with respect to y,
 * unless y is negative. */
GT_FORMULA (pow, .reads = { BOTH, BOTH | GT_RESULT (0) })
{
  GtDType dtype = back->grad->dtype;
  GtTensor *base = DO (cast, OPERAND (0), dtype);
  GtTensor *exponent = DO (cast, OPERAND (1), dtype);

  if (position == 1)
    return EXCEPT_WHERE (DO (logical_and, DO (eq, base, NUMBER (0)), DO (ge, exponent, NUMBER (0))),
                         DO (mul, back->grad, DO (mul, RESULT, DO (log, base))));

  GtTensor *is_flat = DO (eq, exponent, NUMBER (0));
  /* Elsewhere the power stays, for its derivative by the exponent. */
  if (gt_tensor_requires_grad (OPERAND (1)))
    is_flat = DO (logical_and, is_flat, DO (logical_not, DO (isfinite, DO (reciprocal, base))));

  GtTensor *lowered = EXCEPT_WHERE (is_flat, DO (sub, exponent, NUMBER (1)));
  return DO (mul, back->grad, DO (mul, exponent, DO (pow, base, lowered)));
}

#define SLOPE_FORMULA(name, read, slope) GT_SHORT_FORMULA (name, read, DO (mul, back->grad, slope))

GT_SHORT_FORMULA (neg, 0, DO (neg, back->grad))
GT_SHORT_FORMULA (log, GT_ARG (0), DO (div, back->grad, OPERAND (0)))
GT_SHORT_FORMULA (log1p, GT_ARG (0), DO (div, back->grad, DO (add, OPERAND (0), NUMBER (1))))
GT_SHORT_FORMULA (sqrt, GT_RESULT (0), DO (div, back->grad, DO (mul, RESULT, NUMBER (2))))
SLOPE_FORMULA (square, GT_ARG (0), DO (mul, OPERAND (0), NUMBER (2)))
SLOPE_FORMULA (abs, GT_ARG (0), DO (sign, OPERAND (0)))
SLOPE_FORMULA (exp, GT_RESULT (0), RESULT)
SLOPE_FORMULA (expm1, GT_ARG (0), DO (exp, OPERAND (0)))
SLOPE_FORMULA (sin, GT_ARG (0), DO (cos, OPERAND (0)))
SLOPE_FORMULA (cos, GT_ARG (0), DO (neg, DO (sin, OPERAND (0))))
SLOPE_FORMULA (sinh, GT_ARG (0), DO (cosh, OPERAND (0)))
SLOPE_FORMULA (cosh, GT_ARG (0), DO (sinh, OPERAND (0)))

GT_GRADIENT_FROM (positive, gt_pass_backward);
GT_GRADIENT_FROM (conj, gt_pass_backward);
GT_GRADIENT_FROM (real, gt_pass_backward);
GT_GRADIENT_FROM (nextafter, gt_pass_backward);

static gboolean
zero_slope_backward (const GtBackward *back, GError **error)
{
  return TRUE;
}

GT_GRADIENT_FROM (sign, zero_slope_backward);
GT_GRADIENT_FROM (imag, zero_slope_backward);
GT_GRADIENT_FROM (floor, zero_slope_backward);
GT_GRADIENT_FROM (ceil, zero_slope_backward);
GT_GRADIENT_FROM (trunc, zero_slope_backward);
GT_GRADIENT_FROM (round, zero_slope_backward);
GT_GRADIENT_FROM (floor_divide, zero_slope_backward);

GT_FORMULA (where, .reads = { [1] = GT_ARG (0), [2] = GT_ARG (0) })
{
  if (position == 0)
    return NULL;
  return position == 1 ? ONLY_WHERE (OPERAND (0), back->grad)
                       : EXCEPT_WHERE (OPERAND (0), back->grad);
}

/* The bounds belong to the range, and the upper one wins where they cross. */
GT_FORMULA (clip, .reads = { BOTH | GT_ARG (2), BOTH | GT_ARG (2), BOTH | GT_ARG (2) })
{
  GtTensor *self = DO (cast, OPERAND (0), back->grad->dtype);
  GtTensor *low = OPERAND (1) != NULL ? OPERAND (1) : NUMBER (-INFINITY);
  GtTensor *high = OPERAND (2) != NULL ? OPERAND (2) : NUMBER (INFINITY);

  return ONLY_WHERE (position == 0   ? DO (logical_and, DO (ge, self, low), DO (le, self, high))
                     : position == 1 ? DO (logical_and, DO (lt, self, low), DO (le, low, high))
                                     : DO (logical_or, DO (gt, self, high), DO (lt, high, low)),
                     back->grad);
}

/* In these, X and Y are the operands, with at least the precision of float32. */
#define X WIDENED (OPERAND (0))
#define Y WIDENED (OPERAND (1))
#define ONE_MINUS_SQUARE(x) DO (mul, DO (sub, NUMBER (1), x), DO (add, x, NUMBER (1)))
#define SLOPE(name, slope) SLOPE_FORMULA (name, GT_ARG (0), slope)
#define SLOPES(name, along_x, along_y)                                                             \
  GT_FORMULA (name, .reads = { BOTH, BOTH })                                                       \
  {                                                                                                \
    return DO (mul, back->grad, position == 0 ? (along_x) : (along_y));                            \
  }

/* The clip keeps the branch that is not taken finite, or its derivative would be NaN. */
static GtTensor *
elu_slope (GtSteps *steps, GtTensor *x, double scale, double alpha)
{
  return DO (where, DO (gt, x, NUMBER (0)), NUMBER (scale),
             DO (mul, DO (exp, DO (clip, x, NULL, NUMBER (0))), NUMBER (scale * alpha)));
}

static GtTensor *
mish_slope (GtSteps *steps, GtTensor *x)
{
  GtTensor *gate = DO (tanh, DO (softplus, x, 1));
  GtTensor *rise = DO (silu, DO (clip, x, NUMBER (-1000), NUMBER (1000)));

  return DO (add, gate, DO (mul, rise, ONE_MINUS_SQUARE (gate)));
}

/* @side / (@x² + @y²), without the overflow of the squares, and 0 at the origin. */
static GtTensor *
atan2_slope (GtSteps *steps, GtTensor *side, GtTensor *x, GtTensor *y)
{
  GtTensor *radius = gt_steps_skip_zeros (steps, DO (hypot, x, y));

  return DO (div, DO (div, side, radius), radius);
}

SLOPE (reciprocal, DO (neg, DO (square, DO (reciprocal, X))))
SLOPE (rsqrt, DO (div, DO (mul, DO (rsqrt, X), NUMBER (-0.5)), X))
SLOPE (log2, DO (div, NUMBER (M_LOG2E), X))
SLOPE (log10, DO (div, NUMBER (M_LOG10E), X))
SLOPE (erf, DO (mul, DO (exp, DO (neg, DO (square, X))), NUMBER (M_2_SQRTPI)))
SLOPE (tan, DO (reciprocal, DO (square, DO (cos, X))))
SLOPE (asin, DO (rsqrt, ONE_MINUS_SQUARE (X)))
SLOPE (acos, DO (neg, DO (rsqrt, ONE_MINUS_SQUARE (X))))
SLOPE (atan, DO (reciprocal, DO (add, DO (square, X), NUMBER (1))))
SLOPE (asinh, DO (reciprocal, DO (hypot, X, NUMBER (1))))
SLOPE (acosh, DO (mul, DO (rsqrt, DO (sub, X, NUMBER (1))), DO (rsqrt, DO (add, X, NUMBER (1)))))
SLOPE (atanh, DO (reciprocal, ONE_MINUS_SQUARE (X)))
SLOPE (selu, elu_slope (steps, X, GT_SELU_SCALE, GT_SELU_ALPHA))
SLOPE (elu, elu_slope (steps, X, 1, back->args[1].real))
SLOPE (mish, mish_slope (steps, X))
SLOPE (softplus, DO (sigmoid, DO (mul, X, NUMBER (back->args[1].real))))
SLOPES (hypot, DO (div, X, DO (hypot, X, Y)), DO (div, Y, DO (hypot, X, Y)))
SLOPES (atan2, atan2_slope (steps, Y, X, Y), atan2_slope (steps, DO (neg, X), X, Y))
SLOPES (logaddexp, DO (sigmoid, DO (sub, X, Y)), DO (sigmoid, DO (sub, Y, X)))
SLOPES (remainder, NUMBER (1), DO (neg, DO (floor_divide, X, Y)))
SLOPES (fmod, NUMBER (1), DO (round, DO (div, DO (sub, DO (fmod, X, Y), X), Y)))

GT_SHORT_FORMULA (hardsigmoid, GT_ARG (0),
                  ONLY_WHERE (DO (lt, DO (abs, OPERAND (0)), NUMBER (3)),
                              DO (div, back->grad, NUMBER (6))))

GT_FORMULA (hardswish, .reads = { GT_ARG (0) })
{
  GtTensor *x = X;
  GtTensor *slope = DO (where, DO (lt, x, NUMBER (3)),
                        DO (add, DO (div, x, NUMBER (3)), NUMBER (0.5)), NUMBER (1));

  return EXCEPT_WHERE (DO (le, x, NUMBER (-3)), DO (mul, back->grad, slope));
}

GT_FORMULA (copysign, .reads = { BOTH })
{
  if (position == 1)
    return NULL;
  return ONLY_WHERE (
      OPERAND (0),
      DO (mul, back->grad, DO (mul, DO (copysign, NUMBER (1), X), DO (copysign, NUMBER (1), Y))));
}

/* Equal operands get half each. */
static GtTensor *
extreme_formula (const GtBackward *back, int position, GtSteps *steps)
{
  GtTensor *x = X, *y = Y;
  GtTensor *loses = (back->op == &gt_op_maximum) == (position == 0) ? DO (lt, x, y) : DO (lt, y, x);

  return EXCEPT_WHERE (loses,
                       DO (where, DO (eq, x, y), DO (mul, back->grad, NUMBER (0.5)), back->grad));
}

GT_FORMULA (maximum, .reads = { BOTH, BOTH }) { return extreme_formula (back, position, steps); }
GT_FORMULA (minimum, .reads = { BOTH, BOTH }) { return extreme_formula (back, position, steps); }
