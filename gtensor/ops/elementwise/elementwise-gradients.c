/* The gradients that networks and losses use are made of vectorised operators. Each of the rest is
 * a scalar derivative (a slope) in double precision, which is far less code than a kernel per
 * instruction set. */
#include "gtensor/cpu/elementwise/activation.h"
#include "gtensor/cpu/map.h"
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

  GtTensor *lowered = DO (sub, gt_steps_skip_zeros (steps, exponent), NUMBER (1));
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

/* Runs @loop on the gradient, @x and perhaps @y. */
static GtTensor *
apply_slope (GtLoop loop, GtTensor *grad, GtTensor *x, GtTensor *y, GError **error)
{
  g_autoptr (GtTensor) first = gt_to_dense (x, error);
  g_autoptr (GtTensor) second = first != NULL && y != NULL ? gt_to_dense (y, error) : NULL;
  GtMap map = { .loop = loop,
                .n_operands = 3 + (y != NULL),
                .operands = { NULL, grad, first, second },
                .dtypes = { GT_FLOAT64, GT_FLOAT64, GT_FLOAT64, GT_FLOAT64 } };

  return map.operands[map.n_operands - 1] != NULL ? gt_map_into (&map, grad->dtype, NULL, error)
                                                  : NULL;
}

/* A loop that multiplies the gradient by @slope, in which x and y are inputs 2 and @y_input. A
 * slope of 0 gives 0 even for a gradient that is not finite. */
#define SLOPE_LOOP(name, y_input, slope)                                                           \
  static void name (char *const *data, const gint64 *strides, gint64 count)                        \
  {                                                                                                \
    for (gint64 i = 0; i < count; i++)                                                             \
      {                                                                                            \
        double x = *(double *) (data[2] + i * strides[2]);                                         \
        G_GNUC_UNUSED double y = *(double *) (data[y_input] + i * strides[y_input]);               \
        double factor = (slope);                                                                   \
        ((double *) data[0])[i] =                                                                  \
            factor == 0 ? 0 : *(double *) (data[1] + i * strides[1]) * factor;                     \
      }                                                                                            \
  }

#define SLOPE(name, slope)                                                                         \
  SLOPE_LOOP (name##_loop, 2, slope)                                                               \
  GT_GRADIENT (name, .reads = { GT_ARG (0) })                                                      \
  {                                                                                                \
    return GT_GIVE (0, apply_slope (name##_loop, back->grad, OPERAND (0), NULL, error));           \
  }

/* For an operator whose second argument, y, is a number. */
#define SLOPE_WITH_NUMBER(name, slope)                                                             \
  SLOPE_LOOP (name##_loop, 3, slope)                                                               \
  GT_GRADIENT (name, .reads = { GT_ARG (0) })                                                      \
  {                                                                                                \
    g_autoptr (GtTensor) number =                                                                  \
        gt_tensor_new_weak_scalar (GT_FLOAT64, &back->args[1].real, error);                        \
    return number != NULL                                                                          \
           && GT_GIVE (0, apply_slope (name##_loop, back->grad, OPERAND (0), number, error));      \
  }

#define SLOPES(name, along_x, along_y)                                                             \
  SLOPE_LOOP (name##_x_loop, 3, ((void) x, along_x))                                               \
  SLOPE_LOOP (name##_y_loop, 3, ((void) x, along_y))                                               \
  GT_GRADIENT (name, .reads = { BOTH, BOTH })                                                      \
  {                                                                                                \
    return GT_GIVE (0, apply_slope (name##_x_loop, back->grad, OPERAND (0), OPERAND (1), error))   \
           && GT_GIVE (1,                                                                          \
                       apply_slope (name##_y_loop, back->grad, OPERAND (0), OPERAND (1), error));  \
  }

static double
sigmoid (double x)
{
  return 1 / (1 + exp (-x));
}

static double
mish_slope (double x)
{
  double gate = tanh (log1p (exp (x)));

  return gate + CLAMP (x, -1000, 1000) * sigmoid (x) * (1 - gate * gate);
}

/* The derivative of max (x, y) with respect to x. Equal operands get half each. */
static double
max_slope (double x, double y)
{
  return x == y ? 0.5 : !(x < y);
}

/* clang-format off */
SLOPE (reciprocal, -1 / (x * x))
SLOPE (rsqrt, -0.5 / (x * sqrt (x)))
SLOPE (log2, M_LOG2E / x)
SLOPE (log10, M_LOG10E / x)
SLOPE (erf, M_2_SQRTPI * exp (-x * x))
SLOPE (tan, 1 / (cos (x) * cos (x)))
SLOPE (asin, 1 / sqrt ((1 - x) * (1 + x)))
SLOPE (acos, -1 / sqrt ((1 - x) * (1 + x)))
SLOPE (atan, 1 / (1 + x * x))
SLOPE (asinh, 1 / hypot (x, 1))
SLOPE (acosh, 1 / sqrt ((x - 1) * (x + 1)))
SLOPE (atanh, 1 / ((1 - x) * (1 + x)))
SLOPE (selu, GT_SELU_SCALE * (x > 0 ? 1 : GT_SELU_ALPHA * exp (x)))
SLOPE (mish, mish_slope (x))
SLOPE (hardsigmoid, x > -3 && x < 3 ? 1.0 / 6 : 0)
SLOPE (hardswish, x <= -3 ? 0 : x < 3 ? x / 3 + 0.5 : 1)
SLOPE_WITH_NUMBER (elu, x > 0 ? 1 : y * exp (x))
SLOPE_WITH_NUMBER (softplus, sigmoid (x * y))
SLOPES (hypot, x / hypot (x, y), y / hypot (x, y))
SLOPES (atan2, x == 0 && y == 0 ? 0 : y / (x * x + y * y), x == 0 && y == 0 ? 0 : -x / (x * x + y * y))
SLOPES (logaddexp, sigmoid (x - y), sigmoid (y - x))
SLOPES (copysign, x == 0 ? 0 : copysign (1, x) * copysign (1, y), 0)
SLOPES (remainder, 1, -round ((x - fmod (x, y)) / y) + (fmod (x, y) != 0 && (x < 0) != (y < 0)))
SLOPES (fmod, 1, -round ((x - fmod (x, y)) / y))
SLOPES (maximum, max_slope (x, y), max_slope (y, x))
SLOPES (minimum, max_slope (y, x), max_slope (x, y))
/* clang-format on */
