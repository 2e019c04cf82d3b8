/* Cholesky, QR, eigenvalue and singular value decompositions. */
#include "gtensor/cpu/linalg/lapack.h"
#include "gtensor/ops/linalg/batch.h"

/* The copy that LAPACK overwrites. */
static GtTensor *
copy_operand (const GtCall *call, GtTensor *self, gboolean must_be_square, GError **error)
{
  if (!(must_be_square ? gt_check_square : gt_check_matrices) (self, error))
    return NULL;
  return gt_lapack_copy_matrices (self, gt_dtype_for_compute (call->operand_dtype),
                                  gt_batch_sizes (self), error);
}

/* For orthonormal vectors. LAPACK does not run if the matrices are empty, and any will do then. */
static GtTensor *
new_basis (const GtTensor *matrices, gint64 rows, gint64 columns, GError **error)
{
  return (matrices->numel > 0 ? gt_lapack_new_matrices : gt_lapack_new_identities) (
      matrices->dtype, gt_batch_sizes (matrices), rows, columns, error);
}

static gboolean
is_recorded (const GtTensor *self)
{
  return gt_tensor_requires_grad (self) && gt_grad_is_enabled ();
}

GtTensor *
gt_cholesky_impl (const GtCall *call, GtTensor *self, gboolean upper, GError **error)
{
  g_autoptr (GtTensor) factors = copy_operand (call, self, TRUE, error);

  return factors != NULL
                 && gt_lapack_run ((GtLapackJob){ GT_LAPACK_CHOLESKY, .is_upper = upper },
                                   (GtTensor *[]){ factors, NULL, NULL, NULL }, error)
                 && gt_round_result (call, &factors, error)
             ? g_steal_pointer (&factors)
             : NULL;
}

GtTensor *
gt_qr_impl (const GtCall *call, GtTensor *self, GtQrMode mode, GtTensor **r, GError **error)
{
  g_autoptr (GtTensor) factors = copy_operand (call, self, FALSE, error);
  if (factors == NULL)
    return NULL;

  gint64 rows = gt_size_from_end (self, 2);
  gint64 count = mode == GT_QR_MODE_COMPLETE ? rows : gt_shorter_side (self);
  g_autoptr (GtTensor) q = new_basis (factors, rows, count, error);
  return q != NULL
                 && gt_lapack_run ((GtLapackJob){ GT_LAPACK_QR, .count = (int) count },
                                   (GtTensor *[]){ factors, q, NULL, NULL }, error)
                 && gt_replace (r, gt_narrow (factors, -2, 0, count, error))
                 && gt_replace (r, gt_triu (*r, 0, error)) && gt_round_result (call, r, error)
                 && gt_round_result (call, &q, error)
             ? g_steal_pointer (&q)
             : NULL;
}

/* Here and below, the place for the vectors is NULL if they are not wanted. */
GtTensor *
gt_eigh_impl (const GtCall *call, GtTensor *self, gboolean upper, GtTensor **eigenvectors,
              GError **error)
{
  GtLapackJob job = { GT_LAPACK_EIGH, .is_upper = upper, .wants_vectors = eigenvectors != NULL };
  g_autoptr (GtTensor) matrices = copy_operand (call, self, TRUE, error);
  g_autoptr (GtTensor) values = matrices != NULL
                                    ? gt_new_vectors (gt_dtype_real_part (matrices->dtype), self,
                                                      gt_shorter_side (self), error)
                                    : NULL;

  if (values == NULL || !gt_lapack_run (job, (GtTensor *[]){ matrices, values, NULL, NULL }, error)
      || !gt_round_result (call, &values, error))
    return NULL;
  if (eigenvectors == NULL)
    return g_steal_pointer (&values);
  *eigenvectors = g_steal_pointer (&matrices);
  return gt_round_result (call, eigenvectors, error) ? g_steal_pointer (&values) : NULL;
}

/* The gradient of the values needs the vectors. */
GtTensor *
gt_eigvalsh_impl (const GtCall *call, GtTensor *self, gboolean upper, GError **error)
{
  g_autoptr (GtTensor) vectors = NULL;

  return is_recorded (self) ? gt_eigh (self, upper, &vectors, error)
                            : gt_eigh_impl (call, self, upper, NULL, error);
}

GtTensor *
gt_eig_impl (const GtCall *call, GtTensor *self, GtTensor **eigenvectors, GError **error)
{
  GtLapackJob job = { GT_LAPACK_EIG, .wants_vectors = eigenvectors != NULL };
  g_autoptr (GtTensor) matrices = copy_operand (call, self, TRUE, error);
  if (matrices == NULL)
    return NULL;

  gint64 n = gt_shorter_side (self);
  g_autoptr (GtTensor) values = gt_new_vectors (call->dtype, self, n, error);
  if (values == NULL
      || (job.wants_vectors
          && !gt_replace (eigenvectors, gt_lapack_new_matrices (call->dtype, gt_batch_sizes (self),
                                                                n, n, error))))
    return NULL;

  GtTensor *arrays[] = { matrices, values, job.wants_vectors ? *eigenvectors : NULL, NULL };
  return gt_lapack_run (job, arrays, error) ? g_steal_pointer (&values) : NULL;
}

GtTensor *
gt_eigvals_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_eig_impl (call, self, NULL, error);
}

static GtTensor *
find_singular_values (const GtCall *call, GtTensor *self, gboolean is_full, GtTensor **u,
                      GtTensor **vh, GError **error)
{
  g_autoptr (GtTensor) matrices = copy_operand (call, self, FALSE, error);
  if (matrices == NULL)
    return NULL;

  gint64 rows = gt_size_from_end (self, 2), columns = gt_size_from_end (self, 1);
  gint64 count = is_full ? MAX (rows, columns) : MIN (rows, columns);
  GtLapackJob job = { GT_LAPACK_SVD, .count = (int) count, .wants_vectors = u != NULL };
  g_autoptr (GtTensor) values =
      gt_new_vectors (gt_dtype_real_part (matrices->dtype), self, MIN (rows, columns), error);
  if (values == NULL
      || (u != NULL
          && !(gt_replace (u, new_basis (matrices, rows, MIN (count, rows), error))
               && gt_replace (vh, new_basis (matrices, MIN (count, columns), columns, error)))))
    return NULL;

  GtTensor *arrays[] = { matrices, values, u != NULL ? *u : NULL, u != NULL ? *vh : NULL };
  return gt_lapack_run (job, arrays, error) && gt_round_result (call, &values, error)
             ? g_steal_pointer (&values)
             : NULL;
}

GtTensor *
gt_svd_impl (const GtCall *call, GtTensor *self, gboolean full_matrices, GtTensor **s,
             GtTensor **vh, GError **error)
{
  g_autoptr (GtTensor) u = NULL;

  *s = find_singular_values (call, self, full_matrices, &u, vh, error);
  return *s != NULL && gt_round_result (call, vh, error) && gt_round_result (call, &u, error)
             ? g_steal_pointer (&u)
             : NULL;
}

GtTensor *
gt_svdvals_impl (const GtCall *call, GtTensor *self, GError **error)
{
  if (!is_recorded (self))
    return find_singular_values (call, self, FALSE, NULL, NULL, error);

  GtTensor *values = NULL;
  g_autoptr (GtTensor) vh = NULL;
  gt_unref (gt_svd (self, FALSE, &values, &vh, error));
  return values;
}
