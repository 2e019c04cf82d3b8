#include "gtensor/base/dtype.h"

#include "gtensor/base/error.h"

const GtDTypeInfo gt_dtype_info[GT_N_DTYPES] = {
  [GT_DTYPE_NONE] = { "undefined", 0, GT_CATEGORY_BOOL, FALSE },
  [GT_BOOL] = { "bool", 1, GT_CATEGORY_BOOL, FALSE },
  [GT_INT8] = { "int8", 1, GT_CATEGORY_INTEGER, TRUE },
  [GT_INT16] = { "int16", 2, GT_CATEGORY_INTEGER, TRUE },
  [GT_INT32] = { "int32", 4, GT_CATEGORY_INTEGER, TRUE },
  [GT_INT64] = { "int64", 8, GT_CATEGORY_INTEGER, TRUE },
  [GT_UINT8] = { "uint8", 1, GT_CATEGORY_INTEGER, FALSE },
  [GT_UINT16] = { "uint16", 2, GT_CATEGORY_INTEGER, FALSE },
  [GT_UINT32] = { "uint32", 4, GT_CATEGORY_INTEGER, FALSE },
  [GT_UINT64] = { "uint64", 8, GT_CATEGORY_INTEGER, FALSE },
  [GT_FLOAT16] = { "float16", 2, GT_CATEGORY_FLOAT, TRUE },
  [GT_BFLOAT16] = { "bfloat16", 2, GT_CATEGORY_FLOAT, TRUE },
  [GT_FLOAT32] = { "float32", 4, GT_CATEGORY_FLOAT, TRUE },
  [GT_FLOAT64] = { "float64", 8, GT_CATEGORY_FLOAT, TRUE },
  [GT_COMPLEX64] = { "complex64", 8, GT_CATEGORY_COMPLEX, TRUE },
  [GT_COMPLEX128] = { "complex128", 16, GT_CATEGORY_COMPLEX, TRUE },
};

gboolean
gt_dtype_resolve (GtDType *dtype, GtDType fallback, GError **error)
{
  if ((guint) *dtype >= GT_N_DTYPES)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("%d is not a dtype"), (int) *dtype);
  if (*dtype == GT_DTYPE_NONE)
    *dtype = fallback;
  return TRUE;
}

static GtDType
promote_integers (GtDType a, GtDType b)
{
  if (gt_dtype_info[a].is_signed == gt_dtype_info[b].is_signed)
    return MAX (a, b);

  GtDType with_sign = MIN (a, b);
  GtDType without_sign = MAX (a, b);
  if (without_sign == GT_UINT64)
    return GT_DTYPE_NONE;
  GtDType twice_as_wide = GT_INT16 + (without_sign - GT_UINT8);
  return MAX (with_sign, twice_as_wide);
}

GtDType
gt_dtype_promote (GtDType a, GtDType b)
{
  GtDType low = MIN (a, b);
  GtDType high = MAX (a, b);

  if (gt_dtype_category (low) == GT_CATEGORY_INTEGER
      && gt_dtype_category (high) == GT_CATEGORY_INTEGER)
    return promote_integers (low, high);
  if (low == GT_FLOAT16 && high == GT_BFLOAT16)
    return GT_FLOAT32;
  if (low == GT_FLOAT64 && high == GT_COMPLEX64)
    return GT_COMPLEX128;
  return high;
}

GtDType
gt_dtype_promote_weak (GtDType tensor, GtDType scalar)
{
  static const GtDType defaults[] = {
    [GT_CATEGORY_INTEGER] = GT_INT64,
    [GT_CATEGORY_FLOAT] = GT_FLOAT32,
    [GT_CATEGORY_COMPLEX] = GT_COMPLEX64,
  };
  GtCategory category = gt_dtype_category (scalar);

  if (category <= gt_dtype_category (tensor))
    return tensor;
  return gt_dtype_promote (tensor, defaults[category]);
}

gboolean
gt_dtype_holds_integer (GtDType dtype, gint64 value)
{
  gint64 bits = 8 * gt_dtype_size (dtype);

  if (gt_dtype_category (dtype) != GT_CATEGORY_INTEGER)
    return TRUE;
  if (!gt_dtype_info[dtype].is_signed)
    return value >= 0 && (bits == 64 || value >> bits == 0);
  return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}
