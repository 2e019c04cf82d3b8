/* The rank and the pseudo-inverse, which leave out the singular values below a tolerance. */
#include "gtensor/ops/linalg/batch.h"

#include <float.h>

/* Which of the descending singular @values of @self count. */
static GtTensor *
find_significant (GtSteps *steps, const GtTensor *self, GtTensor *values, GtTensor *rtol)
{
  if (values == NULL)
    return NULL;

  double epsilon = values->dtype == GT_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
  gint64 longer_side = MAX (gt_size_from_end (self, 2), gt_size_from_end (self, 1));
  GtTensor *tolerance = rtol != NULL ? AS_COLUMN (rtol) : NUMBER (epsilon * (double) longer_side);
  return DO (gt, values, DO (mul, DO (slice_dim, values, -1, 0, 1, 1), tolerance));
}

GtTensor *
gt_matrix_rank_impl (const GtCall *call, GtTensor *self, GtTensor *rtol, GError **error)
{
  if (!gt_check_matrices (self, error))
    return NULL;

  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *values = DO (svdvals, DO (cast, self, gt_dtype_for_compute (call->operand_dtype)));
  return gt_steps_return (
      steps, DO (count_nonzero, find_significant (steps, self, values, rtol), GT_INTS (-1), FALSE),
      error);
}

GtTensor *
gt_pinv_impl (const GtCall *call, GtTensor *self, GtTensor *rtol, GError **error)
{
  if (!gt_check_matrices (self, error))
    return NULL;

  GtSteps *steps = &(GtSteps){ 0 };
  g_autoptr (GtTensor) values = NULL;
  g_autoptr (GtTensor) vh = NULL;
  GtTensor *u = DO (svd, DO (cast, self, gt_dtype_for_compute (call->dtype)), FALSE, &values, &vh);
  GtTensor *inverses =
      ONLY_WHERE (find_significant (steps, self, values, rtol), DO (reciprocal, values));
  GtTensor *adjoint = DO (matmul, DO (mul, u, AS_ROW (inverses)), vh);
  return gt_steps_return (steps, DO (cast, TRANSPOSED (DO (conj, adjoint)), call->dtype), error);
}

/* Divided differences of f, which is 1 / s for the values that count and 0 for the rest, with @sign
 * −1; or with 1, the like quotients of sums. If both values count, or neither, no division is
 * needed, so that equal values do no harm. */
static GtTensor *
divide_pairs (GtSteps *steps, GtTensor *values, GtTensor *f, GtTensor *counts, double sign)
{
  GtTensor *is_mixed = DO (ne, AS_COLUMN (counts), AS_ROW (counts));
  GtTensor *signed_f = DO (mul, AS_ROW (f), NUMBER (sign));
  GtTensor *gaps = DO (add, AS_COLUMN (values), DO (mul, AS_ROW (values), NUMBER (sign)));

  return DO (where, is_mixed,
             DO (div, DO (add, AS_COLUMN (f), signed_f), DO (where, is_mixed, gaps, NUMBER (1))),
             DO (mul, AS_COLUMN (f), signed_f));
}

/* The derivative of U f (S) Vᵀ, for a tall matrix. Unlike Golub and Pereyra's formula, it also
 * holds when values that are not 0 are left out. */
GT_FORMULA (pinv, .reads = { GT_ARG (0) | GT_ARG (1) })
{
  if (position != 0)
    return NULL;

  gboolean is_wide = gt_size_from_end (OPERAND (0), 1) > gt_size_from_end (OPERAND (0), 2);
  g_autoptr (GtTensor) values = NULL;
  g_autoptr (GtTensor) vh = NULL;
  GtTensor *u =
      DO (svd, WIDENED (is_wide ? TRANSPOSED (OPERAND (0)) : OPERAND (0)), FALSE, &values, &vh);
  GtTensor *counts = find_significant (steps, OPERAND (0), values, OPERAND (1));
  GtTensor *f = ONLY_WHERE (counts, DO (reciprocal, DO (where, counts, values, NUMBER (1))));
  GtTensor *turned = PRODUCT (is_wide ? back->grad : TRANSPOSED (back->grad), TRANSPOSED (vh));
  GtTensor *inner = PRODUCT (TRANSPOSED (u), turned);
  GtTensor *within = DO (
      add,
      DO (mul, DO (add, inner, TRANSPOSED (inner)), divide_pairs (steps, values, f, counts, -1)),
      DO (mul, DO (sub, inner, TRANSPOSED (inner)), divide_pairs (steps, values, f, counts, 1)));
  GtTensor *beyond = DO (mul, DO (sub, turned, PRODUCT (u, inner)), AS_ROW (DO (square, f)));
  GtTensor *gradient = PRODUCT (DO (add, PRODUCT (u, DO (mul, within, NUMBER (0.5))), beyond), vh);

  return is_wide ? TRANSPOSED (gradient) : gradient;
}
