#include "gtensor/gobject/tensor/g-tensor-type-info.h"

#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/dispatch/dtype-rule.h"
#include "gtensor/ops/operators.h"

#include <float.h>

/**
 * SECTION:g-tensor-type-info
 * @title: Dtype and shape rules
 * @short_description: The limits of dtypes, promotion and broadcasting
 *
 * These tell what an operator would give, without running one. None of them takes
 * %G_TENSOR_DTYPE_DEFAULT for a dtype.
 */

static gboolean
check_dtype (GTensorDType dtype, GError **error)
{
  if (dtype == G_TENSOR_DTYPE_DEFAULT || (guint) dtype >= GT_N_DTYPES)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%d is not a dtype"), (int) dtype);
  return TRUE;
}

/**
 * gtensor_dtype_get_name:
 * @dtype: a dtype
 *
 * Gets the name that NumPy and PyTorch use, such as "float32".
 *
 * Returns: (nullable): the name, or %NULL if @dtype is not a dtype
 */
const char *
gtensor_dtype_get_name (GTensorDType dtype)
{
  return check_dtype (dtype, NULL) ? gt_dtype_name ((GtDType) dtype) : NULL;
}

/**
 * gtensor_dtype_get_size:
 * @dtype: a dtype
 *
 * Gets the size of one element.
 *
 * Returns: the size in bytes, or 0 if @dtype is not a dtype
 */
int
gtensor_dtype_get_size (GTensorDType dtype)
{
  return check_dtype (dtype, NULL) ? gt_dtype_info[dtype].size : 0;
}

/**
 * gtensor_dtype_get_kind:
 * @dtype: a dtype
 *
 * Tells what kind of number an element is.
 *
 * Returns: the kind
 */
GTensorDTypeKind
gtensor_dtype_get_kind (GTensorDType dtype)
{
  if (!check_dtype (dtype, NULL))
    return G_TENSOR_DTYPE_KIND_NONE;

  switch (gt_dtype_info[dtype].category)
    {
    case GT_CATEGORY_BOOL:
      return G_TENSOR_DTYPE_KIND_BOOL;
    case GT_CATEGORY_INTEGER:
      return gt_dtype_info[dtype].is_signed ? G_TENSOR_DTYPE_KIND_SIGNED_INTEGER
                                            : G_TENSOR_DTYPE_KIND_UNSIGNED_INTEGER;
    case GT_CATEGORY_FLOAT:
      return G_TENSOR_DTYPE_KIND_REAL_FLOATING;
    default:
      return G_TENSOR_DTYPE_KIND_COMPLEX_FLOATING;
    }
}

/**
 * gtensor_finfo:
 * @dtype: a real or complex floating dtype
 * @real_dtype: (out) (optional): the dtype that the limits are of: @dtype, or that of its parts
 * @eps: (out) (optional): the distance from 1 to the next number
 * @max: (out) (optional): the largest finite number, whose negative is the smallest
 * @smallest_normal: (out) (optional): the smallest positive number with full precision
 * @error: return location for an error
 *
 * Gets the limits of a floating dtype.
 *
 * Returns: whether @dtype is one
 */
gboolean
gtensor_finfo (GTensorDType dtype, GTensorDType *real_dtype, double *eps, double *max,
               double *smallest_normal, GError **error)
{
  static const struct
  {
    double eps;
    double max;
    double smallest_normal;
  } limits[] = {
    [GT_FLOAT16] = { 0x1p-10, 0x1.ffcp15, 0x1p-14 },
    [GT_BFLOAT16] = { 0x1p-7, 0x1.fep127, FLT_MIN },
    [GT_FLOAT32] = { FLT_EPSILON, FLT_MAX, FLT_MIN },
    [GT_FLOAT64] = { DBL_EPSILON, DBL_MAX, DBL_MIN },
  };

  if (!gt_checked (check_dtype (dtype, error), "finfo", error))
    return FALSE;

  GtDType real = gt_dtype_real_part ((GtDType) dtype);
  if (gt_dtype_category (real) != GT_CATEGORY_FLOAT)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%s: %s is not a floating dtype"), "finfo",
                    gt_dtype_name (real));

  if (real_dtype != NULL)
    *real_dtype = (GTensorDType) real;
  if (eps != NULL)
    *eps = limits[real].eps;
  if (max != NULL)
    *max = limits[real].max;
  if (smallest_normal != NULL)
    *smallest_normal = limits[real].smallest_normal;
  return TRUE;
}

/**
 * gtensor_iinfo:
 * @dtype: an integer dtype
 * @min: (out) (optional): the smallest number
 * @max: (out) (optional): the largest number
 * @error: return location for an error
 *
 * Gets the limits of an integer dtype.
 *
 * Returns: whether @dtype is one
 */
gboolean
gtensor_iinfo (GTensorDType dtype, gint64 *min, guint64 *max, GError **error)
{
  if (!gt_checked (check_dtype (dtype, error), "iinfo", error))
    return FALSE;

  const GtDTypeInfo *info = &gt_dtype_info[dtype];
  if (info->category != GT_CATEGORY_INTEGER)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%s: %s is not an integer dtype"), "iinfo",
                    info->name);

  guint64 largest = G_MAXUINT64 >> (64 - 8 * info->size + info->is_signed);
  if (min != NULL)
    *min = info->is_signed ? -(gint64) largest - 1 : 0;
  if (max != NULL)
    *max = largest;
  return TRUE;
}

static gboolean
promote_types (GTensorDType a, GTensorDType b, GtDType *promoted, GError **error)
{
  if (!check_dtype (a, error) || !check_dtype (b, error))
    return FALSE;
  if ((*promoted = gt_dtype_promote ((GtDType) a, (GtDType) b)) == GT_DTYPE_NONE)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("no dtype holds both %s and %s; cast one of them"),
                    gt_dtype_info[a].name, gt_dtype_info[b].name);
  return TRUE;
}

/**
 * gtensor_promote_types:
 * @a: a dtype
 * @b: another
 * @error: return location for an error
 *
 * Finds the dtype that tensors of two dtypes are promoted to. It fails for uint64 with a signed
 * integer.
 *
 * Returns: the dtype, or %G_TENSOR_DTYPE_DEFAULT on failure
 */
GTensorDType
gtensor_promote_types (GTensorDType a, GTensorDType b, GError **error)
{
  GtDType promoted = GT_DTYPE_NONE;

  gt_checked (promote_types (a, b, &promoted, error), "promote_types", error);
  return (GTensorDType) promoted;
}

static gboolean
settle_result_type (GtCall *call, GTensor **tensors, gsize n_tensors, GError **error)
{
  g_autoptr (GPtrArray) cores = g_ptr_array_new_with_free_func (gt_unref);

  if (tensors == NULL || n_tensors == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "tensors");
  for (gsize i = 0; i < n_tensors; i++)
    {
      if (!G_IS_TENSOR (tensors[i]))
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "tensors");
      g_ptr_array_add (cores, gt_tensor_unwrap (tensors[i]));
      if (!gt_tensor_check_defined (cores->pdata[i], error))
        return FALSE;
    }

  GtArg args[GT_MAX_PARAMS] = { { .tensors = { (GtTensor **) cores->pdata, n_tensors } } };
  return gt_call_settle_dtypes (call, args, error);
}

/**
 * gtensor_result_type:
 * @tensors: (array length=n_tensors): at least one tensor
 * @n_tensors: the length of @tensors
 * @error: return location for an error
 *
 * Finds the dtype that operands are promoted to. Unlike gtensor_promote_types(), it lets a scalar
 * such as that of g_tensor_new_scalar() count only by its kind.
 *
 * Returns: the dtype, or %G_TENSOR_DTYPE_DEFAULT on failure
 */
GTensorDType
gtensor_result_type (GTensor **tensors, gsize n_tensors, GError **error)
{
  /* Any operator that only promotes the dtypes of a list would do here. */
  GtCall call = { .op = &gt_op_cat };

  gt_checked (settle_result_type (&call, tensors, n_tensors, error), "result_type", error);
  return (GTensorDType) call.dtype;
}

/**
 * gtensor_can_cast:
 * @source: a dtype
 * @target: another
 *
 * Tells whether promotion would turn @source into @target. g_tensor_cast() has no such limit.
 *
 * Returns: whether the two are promoted to @target
 */
gboolean
gtensor_can_cast (GTensorDType source, GTensorDType target)
{
  GtDType promoted;

  return promote_types (source, target, &promoted, NULL) && promoted == (GtDType) target;
}

/**
 * gtensor_broadcast_shapes:
 * @a: (array length=n_a): the sizes of one tensor
 * @n_a: the length of @a
 * @b: (array length=n_b): the sizes of another
 * @n_b: the length of @b
 * @rank: (out): the length of the result
 * @error: return location for an error
 *
 * Finds the sizes that two tensors broadcast to. For more, call it again with the result.
 *
 * Returns: (array length=rank) (transfer full): the sizes
 */
gint64 *
gtensor_broadcast_shapes (const gint64 *a, gsize n_a, const gint64 *b, gsize n_b, gsize *rank,
                          GError **error)
{
  GtInts operands[] = { { a, n_a }, { b, n_b } };
  GtShape shape = { 0 };

  g_return_val_if_fail ((a != NULL || n_a == 0) && (b != NULL || n_b == 0) && rank != NULL, NULL);

  *rank = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (operands); i++)
    if (!gt_checked (gt_sizes_check (operands[i], error)
                         && gt_shape_broadcast (&shape, operands[i], error),
                     "broadcast_shapes", error))
      return NULL;
  *rank = shape.rank;
  return g_memdup2 (shape.sizes, sizeof shape.sizes);
}
