/* Determinants, as the products of the diagonals of LU factors. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/linalg/lapack.h"
#include "gtensor/ops/linalg/batch.h"

#include <complex.h>
#include <math.h>

/* sign × magnitude × 2^exponent, so that no partial product overflows. */
typedef struct
{
  double complex sign;
  double magnitude;
  gint64 exponent;
} Determinant;

static double complex
read_element (const GtTensor *tensor, gint64 index)
{
  gconstpointer data = gt_tensor_data (tensor);

  return tensor->dtype == GT_FLOAT32     ? ((const float *) data)[index]
         : tensor->dtype == GT_FLOAT64   ? ((const double *) data)[index]
         : tensor->dtype == GT_COMPLEX64 ? ((const float complex *) data)[index]
                                         : ((const double complex *) data)[index];
}

/* Brings @magnitude to where the product of two such cannot overflow. */
static double
rescale (double magnitude, gint64 *exponent)
{
  int taken = 0;

  if (magnitude < 0x1p-500 || (magnitude > 0x1p500 && isfinite (magnitude)))
    magnitude = frexp (magnitude, &taken);
  *exponent += taken;
  return magnitude;
}

static Determinant
multiply_diagonal (const GtTensor *factors, const GtTensor *pivots, gint64 matrix)
{
  gint64 n = gt_size_from_end (factors, 1);
  const gint32 *rows = (const gint32 *) gt_tensor_data (pivots) + matrix * n;
  Determinant det = { 1, 1, 0 };
  gboolean is_negated = FALSE;

  for (gint64 i = 0; i < n; i++)
    {
      double complex factor = read_element (factors, matrix * n * n + i * (n + 1));
      double magnitude = cimag (factor) == 0 ? fabs (creal (factor)) : cabs (factor);

      if (magnitude == 0)
        return (Determinant){ 0 };
      if (cimag (factor) != 0)
        det.sign *= factor / magnitude;
      is_negated ^= (cimag (factor) == 0 && creal (factor) < 0) != (rows[i] != i + 1);
      det.magnitude = rescale (det.magnitude * rescale (magnitude, &det.exponent), &det.exponent);
    }
  det.sign *= is_negated ? -1 : 1;
  return det;
}

/* Fills @results, of float64 or complex128. If @logarithms is given, those are only the signs. */
static void
write_determinants (GtTensor *results, GtTensor *logarithms, const GtTensor *factors,
                    const GtTensor *pivots)
{
  int n_parts = results->dtype == GT_COMPLEX128 ? 2 : 1;

  for (gint64 i = 0; i < results->numel; i++)
    {
      Determinant det = multiply_diagonal (factors, pivots, i);

      for (int part = 0; part < n_parts; part++)
        {
          double sign = part == 0 ? creal (det.sign) : cimag (det.sign);

          ((double *) gt_tensor_data (results))[i * n_parts + part] =
              logarithms != NULL  ? sign
              : det.exponent == 0 ? sign * det.magnitude
                                  : scalbln (sign * det.magnitude, det.exponent);
        }
      if (logarithms != NULL)
        ((double *) gt_tensor_data (logarithms))[i] =
            log (det.magnitude) + (double) det.exponent * G_LN2;
    }
}

/* @logabsdet is NULL for the determinants themselves. */
GtTensor *
gt_slogdet_impl (const GtCall *call, GtTensor *self, GtTensor **logabsdet, GError **error)
{
  if (!gt_check_square (self, error))
    return NULL;

  GtInts batch = gt_batch_sizes (self);
  g_autoptr (GtTensor) factors = NULL;
  g_autoptr (GtTensor) pivots = NULL;
  g_autoptr (GtTensor) results = NULL;
  if (!gt_replace (&factors,
                   gt_lapack_copy_matrices (self, gt_dtype_for_compute (call->dtype), batch, error))
      || !gt_replace (&pivots, gt_new_vectors (GT_INT32, self, gt_size_from_end (self, 1), error))
      || !gt_replace (&results,
                      gt_tensor_new (gt_dtype_promote (call->dtype, GT_FLOAT64), batch, error))
      || (logabsdet != NULL && !gt_replace (logabsdet, gt_tensor_new (GT_FLOAT64, batch, error)))
      || !gt_lapack_run ((GtLapackJob){ GT_LAPACK_LU },
                         (GtTensor *[]){ factors, pivots, NULL, NULL }, error))
    return NULL;

  write_determinants (results, logabsdet != NULL ? *logabsdet : NULL, factors, pivots);
  if (logabsdet != NULL
      && !gt_replace (logabsdet,
                      gt_cpu_contiguous (*logabsdet, gt_dtype_real_part (call->dtype), error)))
    return NULL;
  return gt_cpu_contiguous (results, call->dtype, error);
}

GtTensor *
gt_det_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_slogdet_impl (call, self, NULL, error);
}
