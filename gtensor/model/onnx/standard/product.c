/* Matrix products and determinants. */
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/product/matrices.h"
#include "gtensor/ops/shape/geometry.h"

#include <math.h>
#include <string.h>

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

  if (gt_node_get_int (step->node, transposes, 0) != 0 && matrix->rank > 1)
    gt_replace (&matrix, gt_transpose (matrix, -2, -1, error));
  return matrix;
}

static gboolean
scale (GtTensor **tensor, GtDType dtype, float factor, GError **error)
{
  return gt_replace (tensor, gt_cast (*tensor, dtype, error))
         && (factor == 1 || gt_rewrite_real (tensor, &gt_op_mul, factor, error));
}

/* @alpha scales the product, since a scaled operand could overflow where the result does not. */
static GtTensor *
multiply_and_add (GtTensor *a, GtTensor *b, float alpha, GtTensor *c, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) y =
      gt_multiply_matrices (a, b, alpha == 1 ? c : NULL, a->dtype, sizes, error);

  if (y == NULL
      || (alpha != 1
          && !(gt_rewrite_real (&y, &gt_op_mul, alpha, error)
               && (c == NULL || gt_rewrite (&y, &gt_op_add, c, error)))))
    return NULL;
  return g_steal_pointer (&y);
}

/* From opset 29 the first input may have any rank. */
static gboolean
run_gemm (GtStep *step, GError **error)
{
  float alpha = gt_node_get_float (step->node, "alpha", 1);
  float beta = gt_node_get_float (step->node, "beta", 1);
  g_autoptr (GtTensor) a =
      gt_step_expect (step,
                      step->node->opset >= 29
                          ? GT_INPUTS ({ GT_ANY_REAL, .min_rank = 1 }, { GT_ANY_REAL, .rank = 2 })
                          : GT_INPUTS ({ GT_ANY_REAL, .rank = 2 }, { GT_ANY_REAL, .rank = 2 }),
                      error)
              && gt_step_expect_alike (step, 0, error)
          ? take_matrix (step, 0, "transA", error)
          : NULL;
  g_autoptr (GtTensor) b = a != NULL ? take_matrix (step, 1, "transB", error) : NULL;

  if (b == NULL)
    return FALSE;

  g_autoptr (GtTensor) c =
      beta != 0 && gt_step_tensor (step, 2) != NULL ? gt_step_take (step, 2) : NULL;
  GtShape shape;
  gt_shape_init (&shape, gt_tensor_sizes (a));
  shape.sizes[shape.rank - 1] = b->sizes[1];

  GtInts sizes = gt_shape_sizes (&shape);
  if (a->sizes[a->rank - 1] != b->sizes[0])
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s and %s cannot be multiplied as matrices"),
                    GT_SIZES_TEXT (a), GT_SIZES_TEXT (b));
  if (c != NULL && !gt_sizes_broadcast_to (gt_tensor_sizes (c), sizes))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s do not broadcast to %s"), GT_SIZES_TEXT (c),
                    GT_TEXT (sizes));

  GtDType dtype = a->dtype;
  GtDType working = alpha == 1 && (c == NULL || beta == 1) ? dtype : gt_dtype_for_formula (dtype);
  if (!scale (&a, working, 1, error) || !scale (&b, working, 1, error)
      || (c != NULL && !scale (&c, working, beta, error))
      || (a->rank == 1 && !gt_replace (&a, gt_unsqueeze (a, 0, error))))
    return FALSE;

  g_autoptr (GtTensor) y =
      multiply_and_add (a, b, alpha, c, shape.rank > 1 ? sizes : GT_INTS (1, b->sizes[1]), error);
  return y != NULL && gt_step_give_as (step, 0, gt_reshape (y, sizes, error), dtype, error);
}

enum
{
  TOKENS,
  WEIGHTS,
  GROUPS,
  BIASES
};

/* Replaces @rows with their product with the weights of @group. */
static gboolean
apply_group (const GtStep *step, GtTensor **rows, GtTensor *weights, gint64 group, GError **error)
{
  GtTensor *biases = gt_step_tensor (step, BIASES);

  if (group < 0 || group >= weights->sizes[0])
    return gt_refuse_index (group, weights->sizes[0], error);

  g_autoptr (GtTensor) weight = gt_select (weights, 0, group, error);
  g_autoptr (GtTensor) bias = NULL;
  return weight != NULL
         && (biases == NULL || gt_replace (&bias, gt_select (biases, 0, group, error)))
         && gt_replace (rows, gt_multiply_matrices (*rows, weight, bias, weight->dtype,
                                                    GT_INTS ((*rows)->sizes[0], weight->sizes[1]),
                                                    error));
}

/* Fills a row of @y for each of the flat @groups. Sorting them makes one product of each group. */
static gboolean
multiply_groups (const GtStep *step, GtTensor *y, GtTensor *weights, GtTensor *groups,
                 GError **error)
{
  g_autoptr (GtTensor) order = gt_argsort (groups, 0, FALSE, error);
  g_autoptr (GtTensor) tokens =
      order != NULL ? gt_int_scalar (gt_step_tensor (step, GROUPS)->sizes[1], error) : NULL;

  if (tokens == NULL || !gt_replace (&tokens, gt_floor_divide (order, tokens, error)))
    return FALSE;

  const gint64 *group = gt_tensor_data (groups), *place = gt_tensor_data (order);
  gsize row_bytes = y->sizes[2] * gt_dtype_size (y->dtype);
  for (gint64 start = 0, end = 0; start < order->numel; start = end)
    {
      while (end < order->numel && group[place[end]] == group[place[start]])
        end++;

      g_autoptr (GtTensor) rows = gt_narrow (tokens, 0, start, end - start, error);
      if (rows == NULL
          || !gt_replace (&rows, gt_index_select (gt_step_tensor (step, TOKENS), 0, rows, error))
          || !apply_group (step, &rows, weights, group[place[start]], error))
        return FALSE;
      for (gint64 i = start; i < end; i++)
        memcpy ((char *) gt_tensor_data (y) + place[i] * row_bytes,
                (const char *) gt_tensor_data (rows) + (i - start) * row_bytes, row_bytes);
    }
  return TRUE;
}

static gboolean
run_grouped_matmul (GtStep *step, GError **error)
{
  const GtTensor *tokens = gt_step_tensor (step, TOKENS);

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .rank = 2 }, { GT_ANY_FLOAT, .rank = 3 },
                                  { GT_ANY_INTEGER, .rank = 2 }, { GT_ANY_FLOAT, .rank = 2 }),
                       error)
      || !gt_step_expect_dtype_of (step, WEIGHTS, TOKENS, error)
      || !gt_step_expect_dtype_of (step, BIASES, TOKENS, error))
    return FALSE;

  gint64 n_choices = gt_step_tensor (step, GROUPS)->sizes[1];
  g_autoptr (GtTensor) weights = take_matrix (step, WEIGHTS, "transB", error);
  if (weights == NULL
      || !gt_step_expect_sizes (step, TOKENS, GT_INTS (tokens->sizes[0], weights->sizes[1]), error)
      || !gt_step_expect_sizes (step, GROUPS, GT_INTS (tokens->sizes[0], n_choices), error)
      || !gt_step_expect_sizes (step, BIASES, GT_INTS (weights->sizes[0], weights->sizes[2]),
                                error))
    return FALSE;

  g_autoptr (GtTensor) groups = gt_step_read_indices (step, GROUPS, error);
  g_autoptr (GtTensor) y =
      groups != NULL ? gt_tensor_new (
          tokens->dtype, GT_INTS (tokens->sizes[0], n_choices, weights->sizes[2]), error)
                     : NULL;
  return y != NULL && gt_replace (&groups, gt_flatten (groups, 0, 1, error))
         && (y->numel == 0 || multiply_groups (step, y, weights, groups, error))
         && gt_step_give (step, 0, g_steal_pointer (&y));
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

  /* After a cancel, the executor drops the result. */
  for (gint64 k = 0; k < n && !gt_monitor_is_cancelled (gt_monitor_get ()); k++)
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

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT }), error))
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
  { "MatMul", .n_inputs = 2, .run = run_matmul },
  { "Gemm", .n_inputs = 2, .n_optional_inputs = 1, .run = run_gemm,
    GT_ATTRIBUTES (GT_OPTIONAL ("alpha", FLOAT), GT_OPTIONAL ("beta", FLOAT),
                   GT_OPTIONAL ("transA", INT), GT_OPTIONAL ("transB", INT),
                   GT_OPTIONAL ("broadcast", INT)) },
  { "GroupedMatMul", .since = 29, .n_inputs = 3, .n_optional_inputs = 1, .run = run_grouped_matmul,
    .flags = GT_NODE_IS_QUADRATIC, GT_ATTRIBUTES (GT_OPTIONAL ("transB", INT)) },
  { "Einsum", .since = 12, .n_inputs = 1, .n_optional_inputs = GT_ANY_NUMBER, .run = run_einsum,
    GT_ATTRIBUTES (GT_REQUIRED ("equation", STRING)) },
  { "Det", .since = 11, .n_inputs = 1, .run = run_det },
  { NULL },
};
