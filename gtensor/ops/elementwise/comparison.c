/* Comparisons promote for themselves: their result is of bools, so integers that no dtype holds
 * together are no reason to fail. */
#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/elementwise/elementwise.h"
#include "gtensor/ops/operators.h"

GT_ISA_DECLARE (GtKernel, gt_kernel_eq);
GT_ISA_DECLARE (GtKernel, gt_kernel_ne);
GT_ISA_DECLARE (GtKernel, gt_kernel_lt);
GT_ISA_DECLARE (GtKernel, gt_kernel_le);
GT_ISA_DECLARE (GtKernel, gt_kernel_gt);
GT_ISA_DECLARE (GtKernel, gt_kernel_ge);
GT_ISA_DECLARE (GtKernel, gt_kernel_order);
GT_ISA_DECLARE (GtKernel, gt_kernel_isclose);
GT_ISA_DECLARE (GtKernel, gt_kernel_isclose_or_nan);
GT_ISA_DECLARE (GtKernel, gt_kernel_clip);
GT_ISA_DECLARE (GtKernel, gt_kernel_maximum);
GT_ISA_DECLARE (GtKernel, gt_kernel_minimum);
GT_ISA_DECLARE (GtKernel, gt_kernel_positive);

/* Whether @number is a weak scalar that can take the dtype of @tensor without wrapping. */
static gboolean
yields_to (const GtTensor *number, const GtTensor *tensor)
{
  if (!number->is_weak_scalar || tensor->is_weak_scalar)
    return FALSE;
  if (number->dtype == GT_INT64)
    return gt_dtype_holds_integer (tensor->dtype, *(const gint64 *) gt_tensor_data (number));
  return gt_dtype_category (number->dtype) != GT_CATEGORY_INTEGER
         || gt_dtype_category (tensor->dtype) > GT_CATEGORY_INTEGER;
}

/* GT_DTYPE_NONE for uint64 with a signed integer. */
static GtDType
common_dtype (const GtTensor *a, const GtTensor *b)
{
  if (yields_to (b, a))
    return gt_dtype_promote_weak (a->dtype, b->dtype);
  if (yields_to (a, b))
    return gt_dtype_promote_weak (b->dtype, a->dtype);
  return gt_dtype_promote (a->dtype, b->dtype);
}

/* Operands are first rounded to a 16-bit dtype, though the loop runs in float32. Otherwise
 * float16's 0.1 would not equal the scalar 0.1. */
static GtTensor *
round_to (GtTensor *tensor, GtDType dtype, GError **error)
{
  return gt_dtype_for_compute (dtype) == dtype || tensor->dtype == dtype
             ? gt_ref (tensor)
             : gt_cpu_clone (tensor, dtype, error);
}

/* Runs a kernel that gives bools on @a and @b in @dtype. @settings may be a third input. */
static GtTensor *
run_predicate (const GtCall *call, const GtKernel *kernel, GtDType dtype, GtTensor *a, GtTensor *b,
               GtTensor *settings, GError **error)
{
  g_autoptr (GtTensor) left = round_to (a, dtype, error);
  g_autoptr (GtTensor) right = left != NULL ? round_to (b, dtype, error) : NULL;
  GtDType compute = gt_dtype_for_compute (dtype);
  GtMap map = { .loop = kernel->loops[compute],
                .n_operands = settings != NULL ? 4 : 3,
                .operands = { NULL, left, right, settings },
                .dtypes = { GT_BOOL, compute, compute, GT_COMPLEX128 } };
  GtCall promoted = *call;

  promoted.operand_dtype = dtype;
  return right != NULL ? gt_elementwise_map (&promoted, &map, error) : NULL;
}

/* Compares with 0 the sign of the exact difference between a uint64 and a signed integer. */
static GtTensor *
compare_mixed (const GtCall *call, const GtKernel *kernel, GtTensor *a, GtTensor *b, GError **error)
{
  GtDType first = a->dtype == GT_UINT64 ? GT_UINT64 : GT_INT64;
  GtMap map = { .loop = GT_ISA_SELECT (gt_kernel_order)->loops[first],
                .n_operands = 3,
                .operands = { NULL, a, b },
                .dtypes = { GT_INT64, first, first == GT_INT64 ? GT_UINT64 : GT_INT64 } };
  g_autoptr (GtTensor) order = gt_map_into (&map, GT_INT64, NULL, error);
  if (order == NULL)
    return NULL;

  g_autoptr (GtTensor) zero = gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 0 }, error);
  return zero != NULL ? run_predicate (call, kernel, GT_INT64, order, zero, NULL, error) : NULL;
}

static GtTensor *
compare (const GtCall *call, const GtKernel *kernel, GtTensor *a, GtTensor *b, GError **error)
{
  GtDType dtype = common_dtype (a, b);

  return dtype != GT_DTYPE_NONE ? run_predicate (call, kernel, dtype, a, b, NULL, error)
                                : compare_mixed (call, kernel, a, b, error);
}

GtTensor *
gt_eq_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_eq), self, other, error);
}

GtTensor *
gt_ne_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_ne), self, other, error);
}

GtTensor *
gt_lt_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_lt), self, other, error);
}

GtTensor *
gt_le_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_le), self, other, error);
}

GtTensor *
gt_gt_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_gt), self, other, error);
}

GtTensor *
gt_ge_impl (const GtCall *call, GtTensor *self, GtTensor *other, GError **error)
{
  return compare (call, GT_ISA_SELECT (gt_kernel_ge), self, other, error);
}

GtTensor *
gt_isclose_impl (const GtCall *call, GtTensor *self, GtTensor *other, double rtol, double atol,
                 gboolean equal_nan, GError **error)
{
  if (!(rtol >= 0 && atol >= 0))
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("tolerances must be at least 0, not %g and %g"), rtol, atol);

  /* A loop has at most three inputs, so both tolerances are passed as one complex scalar. */
  g_autoptr (GtTensor) tolerances =
      gt_tensor_new_weak_scalar (GT_COMPLEX128, (double[]){ rtol, atol }, error);
  if (tolerances == NULL)
    return NULL;

  GtDType dtype = common_dtype (self, other);
  const GtKernel *kernel =
      equal_nan ? GT_ISA_SELECT (gt_kernel_isclose_or_nan) : GT_ISA_SELECT (gt_kernel_isclose);
  return run_predicate (call, kernel,
                        gt_dtype_category (dtype) < GT_CATEGORY_FLOAT ? GT_FLOAT64 : dtype, self,
                        other, tolerances, error);
}

GtTensor *
gt_clip_impl (const GtCall *call, GtTensor *self, GtTensor *min, GtTensor *max, GError **error)
{
  const GtKernel *by_bounds[2][2] = {
    { GT_ISA_SELECT (gt_kernel_positive), GT_ISA_SELECT (gt_kernel_minimum) },
    { GT_ISA_SELECT (gt_kernel_maximum), GT_ISA_SELECT (gt_kernel_clip) },
  };
  GtArg args[] = { { .tensor = self }, { .tensor = min }, { .tensor = max } };

  return gt_elementwise_run (call, by_bounds[min != NULL][max != NULL], args, error);
}
