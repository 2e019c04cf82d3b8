/* Systems of equations, and inverses. */
#include "gtensor/cpu/linalg/lapack.h"
#include "gtensor/ops/linalg/batch.h"

static GtTensor *
solve_batch (const GtCall *call, GtLapackJob job, GtTensor *matrices, GtTensor *sides, GtInts batch,
             GError **error)
{
  GtDType dtype = gt_dtype_for_compute (call->operand_dtype);
  g_autoptr (GtTensor) solutions = gt_lapack_copy_matrices (sides, dtype, batch, error);
  if (solutions == NULL || solutions->numel == 0)
    return gt_round_result (call, &solutions, error) ? g_steal_pointer (&solutions) : NULL;

  g_autoptr (GtTensor) factors = gt_lapack_copy_matrices (matrices, dtype, batch, error);
  job.count = (int) gt_size_from_end (sides, 1);
  return factors != NULL
                 && gt_lapack_run (job, (GtTensor *[]){ factors, solutions, NULL, NULL }, error)
                 && gt_round_result (call, &solutions, error)
             ? g_steal_pointer (&solutions)
             : NULL;
}

/* One matrix is factorised once, with all the batch's columns side by side. */
static GtTensor *
solve_one (const GtCall *call, GtLapackJob job, GtTensor *matrix, GtTensor *sides, GError **error)
{
  GtSteps *steps = &(GtSteps){ 0 };
  gint64 n = gt_size_from_end (matrix, 1);
  GtTensor *columns = TRANSPOSED (sides);
  GtTensor *joined = TRANSPOSED (DO (reshape, columns, GT_INTS (-1, n)));
  GtTensor *only = DO (reshape, matrix, GT_INTS (n, n));
  if (steps->first_error != NULL)
    return gt_steps_return (steps, NULL, error);

  GtTensor *solutions = gt_steps_keep (
      steps, solve_batch (call, job, only, joined, GT_NO_INTS, &steps->latest_error));
  return gt_steps_return (
      steps, TRANSPOSED (DO (reshape, TRANSPOSED (solutions), gt_tensor_sizes (columns))), error);
}

static GtTensor *
solve (const GtCall *call, GtLapackJob job, GtTensor *self, GtTensor *other, GError **error)
{
  if (!gt_check_square (self, error))
    return NULL;

  g_autoptr (GtTensor) sides = other->rank == 1 ? gt_unsqueeze (other, 1, error) : gt_ref (other);
  GtShape batch;
  if (sides == NULL)
    return NULL;
  gt_shape_init (&batch, gt_batch_sizes (self));
  if (sides->rank < 2 || gt_size_from_end (sides, 2) != gt_size_from_end (self, 1)
      || !gt_shape_broadcast (&batch, gt_batch_sizes (sides), NULL))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("matrices of sizes %s do not suit right-hand sides of sizes %s"),
                         GT_SIZES_TEXT (self), GT_SIZES_TEXT (other));

  gboolean is_shared = sides->rank > 2 && sides->rank >= self->rank && sides->numel > 0
                       && sides->numel <= GT_LAPACK_MAX_ELEMENTS
                       && gt_ints_product (gt_batch_sizes (self)) == 1;
  GtTensor *solutions = is_shared
                            ? solve_one (call, job, self, sides, error)
                            : solve_batch (call, job, self, sides, gt_shape_sizes (&batch), error);
  if (solutions != NULL && other->rank == 1)
    gt_replace (&solutions, gt_select (solutions, -1, 0, error));
  return solutions;
}

GtTensor *
gt_solve_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return solve (call, (GtLapackJob){ GT_LAPACK_SOLVE }, self, other, error);
}

GtTensor *
gt_solve_triangular_impl (const GtCall *call, GtTensor *self, GtTensor *other, gboolean upper,
                          GError **error)
{
  return solve (call, (GtLapackJob){ GT_LAPACK_SOLVE_TRIANGULAR, .is_upper = upper }, self, other,
                error);
}

GtTensor *
gt_inv_impl (const GtCall *call, GtTensor *self, GError **error)
{
  g_autoptr (GtTensor) factors =
      gt_check_square (self, error) ? gt_lapack_copy_matrices (
          self, gt_dtype_for_compute (call->dtype), gt_batch_sizes (self), error)
                                    : NULL;
  if (factors == NULL)
    return NULL;

  /* The identity is solved for, as in NumPy: OpenBLAS does that on more threads than getri. */
  gint64 n = gt_size_from_end (self, 1);
  g_autoptr (GtTensor) inverses =
      gt_lapack_new_identities (factors->dtype, gt_batch_sizes (self), n, n, error);
  return inverses != NULL
                 && gt_lapack_run ((GtLapackJob){ GT_LAPACK_SOLVE, .count = (int) n },
                                   (GtTensor *[]){ factors, inverses, NULL, NULL }, error)
                 && gt_round_result (call, &inverses, error)
             ? g_steal_pointer (&inverses)
             : NULL;
}
