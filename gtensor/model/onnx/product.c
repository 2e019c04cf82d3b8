/* Matrix products and determinants. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/matrices.h"

#include <math.h>

static gboolean
run_matmul (GtStep *step, GError **error)
{
  return gt_step_expect_alike (step, 0, error)
         && gt_step_give (step, 0,
                          gt_matmul (gt_step_tensor (step, 0), gt_step_tensor (step, 1), error));
}

static GtTensor *
take_matrix (GtStep *step, int index, const char *transposes, GError **error)
{
  GtTensor *matrix = gt_step_take (step, index);

  if (gt_node_get_int (step->node, transposes, 0) != 0)
    gt_replace (&matrix, gt_transpose (matrix, 0, 1, error));
  return matrix;
}

static gboolean
scale (GtTensor **tensor, GtDType dtype, float factor, GError **error)
{
  return gt_replace (tensor, gt_cast (*tensor, dtype, error))
         && (factor == 1 || gt_rewrite_real (tensor, &gt_op_mul, factor, error));
}

static gboolean
run_gemm (GtStep *step, GError **error)
{
  float alpha = gt_node_get_float (step->node, "alpha", 1);
  float beta = gt_node_get_float (step->node, "beta", 1);
  g_autoptr (GtTensor) a =
      gt_step_expect (step, "r2 r2", error) && gt_step_expect_alike (step, 0, error)
          ? take_matrix (step, 0, "transA", error)
          : NULL;
  g_autoptr (GtTensor) b = a != NULL ? take_matrix (step, 1, "transB", error) : NULL;

  if (b == NULL)
    return FALSE;

  g_autoptr (GtTensor) c =
      beta != 0 && gt_step_tensor (step, 2) != NULL ? gt_step_take (step, 2) : NULL;
  GtInts sizes = GT_INTS (a->sizes[0], b->sizes[1]);
  if (a->sizes[1] != b->sizes[0])
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s and %s cannot be multiplied as matrices"),
                    GT_SIZES_TEXT (a), GT_SIZES_TEXT (b));
  if (c != NULL && !gt_sizes_broadcast_to (gt_tensor_sizes (c), sizes))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"), GT_SIZES_TEXT (c),
                    GT_TEXT (sizes));

  GtDType dtype = a->dtype;
  GtDType working = alpha == 1 && (c == NULL || beta == 1) ? dtype : gt_dtype_for_formula (dtype);
  return scale (&a, working, alpha, error) && scale (&b, working, 1, error)
         && (c == NULL || scale (&c, working, beta, error))
         && gt_step_give_as (step, 0, gt_multiply_matrices (a, b, c, working, sizes, error), dtype,
                             error);
}

static gboolean
run_einsum (GtStep *step, GError **error)
{
  g_autofree GtTensor **operands = gt_step_list_tensors (step);
  int n_operands = step->node->n_inputs;

  return gt_step_expect_alike (step, 0, error)
         && gt_step_give_as (step, 0,
                             gt_einsum (gt_node_get_string (step->node, "equation", ""),
                                        (GtTensors){ operands, n_operands }, error),
                             operands[0]->dtype, error);
}

/* Gaussian elimination with partial pivoting. It overwrites @matrix. */
static double
determinant (double *matrix, gint64 n)
{
  double product = 1;

  for (gint64 k = 0; k < n; k++)
    {
      double *row = matrix + k * n;
      double *pivot = row;

      for (double *other = row + n; other < matrix + n * n; other += n)
        if (fabs (other[k]) > fabs (pivot[k]) || isnan (other[k]))
          pivot = other;
      if (pivot[k] == 0)
        return 0;
      product *= pivot == row ? pivot[k] : -pivot[k];
      for (gint64 j = k; j < n; j++)
        {
          double displaced = row[j];

          row[j] = pivot[j];
          pivot[j] = displaced;
        }
      for (double *other = row + n; other < matrix + n * n; other += n)
        {
          double factor = other[k] / row[k];

          for (gint64 j = k + 1; j < n; j++)
            other[j] -= factor * row[j];
        }
    }
  return product;
}

static gboolean
run_det (GtStep *step, GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);

  if (!gt_step_expect (step, "f", error))
    return FALSE;
  if (x->rank < 2 || x->sizes[x->rank - 1] != x->sizes[x->rank - 2])
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s are not those of square matrices"),
                    GT_SIZES_TEXT (x));

  gint64 n = x->sizes[x->rank - 1];
  g_autoptr (GtTensor) matrices = gt_cpu_clone (x, GT_FLOAT64, error);
  GtTensor *result = matrices != NULL
                         ? gt_tensor_new (GT_FLOAT64, (GtInts){ x->sizes, x->rank - 2 }, error)
                         : NULL;
  for (gint64 i = 0; result != NULL && i < result->numel; i++)
    ((double *) gt_tensor_data (result))[i] =
        determinant ((double *) gt_tensor_data (matrices) + i * n * n, n);
  return gt_step_give_as (step, 0, result, x->dtype, error);
}

const GtNodeOp gt_onnx_product[] = {
  { "MatMul", 1, 2, 2, 1, "", run_matmul },
  { "Gemm", 1, 2, 3, 1, "alpha=f beta=f transA=i transB=i broadcast=i", run_gemm },
  { "Einsum", 12, 1, GT_ANY_NUMBER, 1, "equation=s!", run_einsum },
  { "Det", 11, 1, 1, 1, "", run_det },
  { NULL },
};
