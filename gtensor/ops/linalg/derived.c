/* The operators on matrices that are formulas in others. */
#include "gtensor/ops/linalg/batch.h"

#define LAST GT_INTS (-1)

static GtTensor *
measure (GtSteps *steps, GtTensor *self, GtMatrixNorm norm)
{
  switch (norm)
    {
    case GT_MATRIX_NORM_FROBENIUS:
      return DO (vector_norm, self, GT_INTS (-2, -1), FALSE, 2);
    case GT_MATRIX_NORM_NUCLEAR:
      return DO (sum, DO (svdvals, self), LAST, FALSE);
    case GT_MATRIX_NORM_MAX_SINGULAR_VALUE:
      return DO (max, DO (svdvals, self), LAST, FALSE);
    case GT_MATRIX_NORM_MIN_SINGULAR_VALUE:
      return DO (min, DO (svdvals, self), LAST, FALSE);
    case GT_MATRIX_NORM_MAX_COLUMN_SUM:
      return DO (max, DO (vector_norm, self, GT_INTS (-2), FALSE, 1), LAST, FALSE);
    case GT_MATRIX_NORM_MIN_COLUMN_SUM:
      return DO (min, DO (vector_norm, self, GT_INTS (-2), FALSE, 1), LAST, FALSE);
    case GT_MATRIX_NORM_MAX_ROW_SUM:
      return DO (max, DO (vector_norm, self, LAST, FALSE, 1), LAST, FALSE);
    default:
      return DO (min, DO (vector_norm, self, LAST, FALSE, 1), LAST, FALSE);
    }
}

GtTensor *
gt_matrix_norm_impl (const GtCall *call, GtTensor *self, GtMatrixNorm ord, gboolean keepdim,
                     GError **error)
{
  if (!gt_check_matrices (self, error))
    return NULL;

  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *norms = measure (steps, self, self->numel > 0 ? ord : GT_MATRIX_NORM_FROBENIUS);
  return gt_steps_return (steps, keepdim ? AS_MATRICES (norms) : norms, error);
}

GtTensor *
gt_matrix_power_impl (const GtCall *call, GtTensor *self, gint64 n, GError **error)
{
  if (!gt_check_square (self, error))
    return NULL;
  if (n < 0 && gt_dtype_category (self->dtype) == GT_CATEGORY_INTEGER)
    {
      gt_call_refuse_dtype (call, error);
      return NULL;
    }
  if (n == 1 || self->numel == 0)
    return gt_clone (self, error);
  if (n == 0)
    {
      GtSteps *steps = &(GtSteps){ 0 };

      /* It depends on the matrices, with a slope of 0. */
      return gt_steps_return (
          steps, DO (where, NUMBER (0), self, IDENTITY (gt_size_from_end (self, 1), self->dtype)),
          error);
    }

  g_autoptr (GtTensor) square = n < 0 ? gt_inv (self, error) : gt_ref (self);
  g_autoptr (GtTensor) power = NULL;
  for (guint64 bits = n < 0 ? -(guint64) n : (guint64) n; square != NULL; bits >>= 1)
    {
      if (bits & 1
          && !gt_replace (&power,
                          power != NULL ? gt_matmul (power, square, error) : gt_ref (square)))
        return NULL;
      if (bits == 1)
        return g_steal_pointer (&power);
      gt_replace (&square, gt_matmul (square, square, error));
    }
  return NULL;
}

GtTensor *
gt_trace_impl (const GtCall *call, GtTensor *self, gint64 offset, GError **error)
{
  g_autoptr (GtTensor) diagonals =
      gt_check_matrices (self, error) ? gt_diagonal (self, offset, -2, -1, error) : NULL;

  return diagonals != NULL ? gt_sum (diagonals, LAST, FALSE, error) : NULL;
}

GtTensor *
gt_cross_impl (const GtCall *call, GtTensor *self, GtTensor *other, gint64 dim, GError **error)
{
  int rank = MAX (self->rank, other->rank);

  if (!gt_dim_resolve (&dim, rank, error))
    return NULL;

  int place = rank - (int) dim;
  if (place > MIN (self->rank, other->rank) || gt_size_from_end (self, place) != 3
      || gt_size_from_end (other, place) != 3)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("sizes %s and %s do not both have 3 in dimension %d"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (other), -place);

  GtSteps *steps = &(GtSteps){ 0 };
#define NEXT(tensor) DO (roll, tensor, GT_INTS (-1), GT_INTS (-place))
  return gt_steps_return (
      steps, NEXT (DO (sub, DO (mul, self, NEXT (other)), DO (mul, NEXT (self), other))), error);
}
