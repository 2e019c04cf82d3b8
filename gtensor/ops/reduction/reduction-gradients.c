#include "gtensor/cpu/lanes.h"
#include "gtensor/ops/dispatch/formula.h"

#include <math.h>

#define SELF_AND_RESULT (GT_ARG (0) | GT_RESULT (0))
#define REDUCE(name, tensor) DO (name, tensor, back->args[1].ints, TRUE)

static gboolean
is_reduced (const GtBackward *back, int dim)
{
  GtDimSet named = ~(GtDimSet) 0;

  if (back->args[1].ints.length > 0)
    gt_dims_resolve (back->args[1].ints, OPERAND (0)->rank, &named, NULL);
  return named >> dim & 1;
}

/* @reduced, which has the result's sizes, with the reduced dimensions back as size 1. */
static GtTensor *
restore_dims (const GtBackward *back, GtSteps *steps, GtTensor *reduced)
{
  const GtTensor *self = OPERAND (0);
  GtShape shape = { .rank = self->rank };

  for (int d = 0; d < self->rank; d++)
    shape.sizes[d] = is_reduced (back, d) ? 1 : self->sizes[d];
  return DO (reshape, reduced, gt_shape_sizes (&shape));
}

#define RESTORED(tensor) restore_dims (back, steps, tensor)

/* How many elements went into each of the result's. */
static double
count_terms (const GtBackward *back)
{
  return (double) OPERAND (0)->numel / (double) back->grad->numel;
}

GT_SHORT_FORMULA (sum, 0, RESTORED (back->grad))
GT_SHORT_FORMULA (mean, 0, RESTORED (DO (div, back->grad, NUMBER (count_terms (back)))))
GT_SHORT_FORMULA (logsumexp, SELF_AND_RESULT,
                  DO (mul, RESTORED (back->grad),
                      DO (exp, DO (sub, OPERAND (0), RESTORED (RESULT)))))

/* For each of @factors, the product of those before it along @dim. */
static GtTensor *
multiply_earlier (GtSteps *steps, GtTensor *factors, gint64 dim)
{
  return DO (cumprod, DO (slice_dim, factors, dim, 0, -1, 1), dim, TRUE);
}

/* With no division and no mask, its own derivatives are right at zeros too. */
static GtTensor *
prod_polynomial (const GtBackward *back, int position, GtSteps *steps)
{
  GtTensor *factors = WIDENED (OPERAND (0));
  GtTensor *gradient = RESTORED (back->grad);

  for (int d = 0; d < OPERAND (0)->rank; d++)
    if (is_reduced (back, d))
      {
        GtTensor *later =
            DO (flip, multiply_earlier (steps, DO (flip, factors, GT_INTS (d)), d), GT_INTS (d));

        gradient = DO (mul, gradient, DO (mul, multiply_earlier (steps, factors, d), later));
        factors = DO (prod, factors, GT_INTS (d), TRUE);
      }
  return gradient;
}

GT_FORMULA (prod, .reads = { GT_ARG (0) }, .recorded = prod_polynomial)
{
  GtTensor *self = OPERAND (0);

  return DO (mul, RESTORED (back->grad),
             gt_steps_multiply_others (steps, self,
                                       REDUCE (prod, gt_steps_skip_zeros (steps, self)),
                                       REDUCE (sum, DO (eq, self, NUMBER (0)))));
}

/* Those of @values that equal the result share its gradient. */
static GtTensor *
share_among_extremes (const GtBackward *back, GtSteps *steps, GtTensor *values)
{
  GtTensor *mask = gt_steps_find_extremes (steps, values, RESTORED (RESULT));

  return ONLY_WHERE (mask, DO (div, RESTORED (back->grad), REDUCE (sum, mask)));
}

GT_SHORT_FORMULA (max, SELF_AND_RESULT, share_among_extremes (back, steps, OPERAND (0)))
GT_SHORT_FORMULA (min, SELF_AND_RESULT, share_among_extremes (back, steps, OPERAND (0)))

/* For the gradient @grad of half the variance. */
static GtTensor *
spread_deviations (const GtBackward *back, GtSteps *steps, GtTensor *grad)
{
  GtTensor *scaled = DO (div, grad, NUMBER (MAX (count_terms (back) - back->args[3].real, 0)));

  return DO (mul, RESTORED (scaled), DO (sub, OPERAND (0), REDUCE (mean, OPERAND (0))));
}

/* A square root has no derivative at 0, so the gradient there is 0. */
#define OVER_RESULT(tensor)                                                                        \
  ONLY_WHERE (RESULT, DO (div, tensor, gt_steps_skip_zeros (steps, RESULT)))

GT_SHORT_FORMULA (var, GT_ARG (0),
                  spread_deviations (back, steps, DO (mul, back->grad, NUMBER (2))))
GT_SHORT_FORMULA (std, SELF_AND_RESULT, spread_deviations (back, steps, OVER_RESULT (back->grad)))

GT_FORMULA (vector_norm, .reads = { SELF_AND_RESULT })
{
  GtTensor *self = OPERAND (0);
  double order = back->args[3].real;

  if (order == 0)
    return NULL;
  if (order == 1)
    return DO (mul, DO (sign, self), RESTORED (back->grad));
  if (order == 2)
    return DO (mul, self, RESTORED (OVER_RESULT (back->grad)));
  if (isinf (order))
    return DO (mul, DO (sign, self), share_among_extremes (back, steps, DO (abs, self)));

  GtTensor *slopes = DO (pow,
                         DO (div, DO (abs, gt_steps_skip_zeros (steps, self)),
                             RESTORED (gt_steps_skip_zeros (steps, RESULT))),
                         NUMBER (order - 1));
  return EXCEPT_WHERE (DO (eq, self, NUMBER (0)),
                       DO (mul, DO (copysign, slopes, self), RESTORED (back->grad)));
}

/* The gradient of a scan, less that of the initial value. */
static GtTensor *
skip_initial (const GtBackward *back, GtSteps *steps)
{
  return DO (slice_dim, back->grad, back->args[1].integer, back->args[2].boolean, G_MAXINT64, 1);
}

GT_FORMULA (cumsum)
{
  gint64 dim = back->args[1].integer;

  return DO (flip, DO (cumsum, DO (flip, skip_initial (back, steps), GT_INTS (dim)), dim, FALSE),
             GT_INTS (dim));
}

/* The gradient of each factor is the product of those before it, times a sum by Horner's rule over
 * those after it. There is no division, so zeros need no special case. */
static void
cumprod_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  double *out = (double *) lanes[0];
  const double *grad = (double *) lanes[1];
  const double *factors = (double *) lanes[2];
  double before = 1;
  double after = 0;

  for (gint64 i = 0; i < lengths[0]; before *= factors[i++])
    out[i] = before;
  for (gint64 i = lengths[0] - 1; i >= 0; after *= factors[i--])
    {
      after += grad[i];
      out[i] *= after;
    }
}

#define SHIFTED(tensor, by) DO (pad, tensor, GT_INTS (-(by), by), GT_PAD_MODE_CONSTANT, NULL)

/* The same sums as a parallel scan, whose reach doubles at each step. */
static GtTensor *
cumprod_by_doubling (const GtBackward *back, int position, GtSteps *steps)
{
  gint64 dim = (back->args[1].integer + OPERAND (0)->rank) % OPERAND (0)->rank;
  GtTensor *factors = DO (transpose, WIDENED (OPERAND (0)), dim, -1);
  GtTensor *sums = DO (transpose, skip_initial (back, steps), dim, -1);
  GtTensor *spans = SHIFTED (factors, 1);

  for (gint64 reach = 1; reach < OPERAND (0)->sizes[dim]; reach *= 2)
    {
      sums = DO (add, sums, DO (mul, spans, SHIFTED (sums, reach)));
      spans = DO (mul, spans, SHIFTED (spans, reach));
    }
  return DO (transpose, DO (mul, multiply_earlier (steps, factors, -1), sums), dim, -1);
}

GT_FORMULA (cumprod, .reads = { GT_ARG (0) }, .recorded = cumprod_by_doubling)
{
  GtTensor *self = OPERAND (0);
  GtTensor *grad = skip_initial (back, steps);
  GtTensor *out = DO (tensor_new, self->dtype, gt_tensor_sizes (self));
  GtLanes lanes = {
    .func = cumprod_lane,
    .dim = (int) ((back->args[1].integer + self->rank) % self->rank),
    .n_outputs = 1,
    .n_operands = 3,
    .operands = { out, grad, self },
    .dtypes = { GT_FLOAT64, GT_FLOAT64, GT_FLOAT64 },
  };

  return grad != NULL && out != NULL && gt_lanes_run (&lanes, &steps->first_error) ? out : NULL;
}
