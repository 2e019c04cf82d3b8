#include "gtensor/base/dtype.h"

#include "gtensor/base/error.h"

const GtDTypeInfo gt_dtype_info[GT_N_DTYPES] = {
  [GT_DTYPE_NONE] = { .name = "undefined", .size = 0, .category = GT_CATEGORY_BOOL },
  [GT_BOOL] = { .name = "bool", .size = 1, .category = GT_CATEGORY_BOOL },
  [GT_INT8] = { .name = "int8", .size = 1, .category = GT_CATEGORY_INTEGER, .is_signed = TRUE },
  [GT_INT16] = { .name = "int16", .size = 2, .category = GT_CATEGORY_INTEGER, .is_signed = TRUE },
  [GT_INT32] = { .name = "int32", .size = 4, .category = GT_CATEGORY_INTEGER, .is_signed = TRUE },
  [GT_INT64] = { .name = "int64", .size = 8, .category = GT_CATEGORY_INTEGER, .is_signed = TRUE },
  [GT_UINT8] = { .name = "uint8", .size = 1, .category = GT_CATEGORY_INTEGER },
  [GT_UINT16] = { .name = "uint16", .size = 2, .category = GT_CATEGORY_INTEGER },
  [GT_UINT32] = { .name = "uint32", .size = 4, .category = GT_CATEGORY_INTEGER },
  [GT_UINT64] = { .name = "uint64", .size = 8, .category = GT_CATEGORY_INTEGER },
  [GT_FLOAT16] = { .name = "float16", .size = 2, .category = GT_CATEGORY_FLOAT, .is_signed = TRUE },
  [GT_BFLOAT16] = { .name = "bfloat16",
                    .size = 2,
                    .category = GT_CATEGORY_FLOAT,
                    .is_signed = TRUE },
  [GT_FLOAT32] = { .name = "float32", .size = 4, .category = GT_CATEGORY_FLOAT, .is_signed = TRUE },
  [GT_FLOAT64] = { .name = "float64", .size = 8, .category = GT_CATEGORY_FLOAT, .is_signed = TRUE },
  [GT_COMPLEX64] = { .name = "complex64",
                     .size = 8,
                     .category = GT_CATEGORY_COMPLEX,
                     .is_signed = TRUE },
  [GT_COMPLEX128] = { .name = "complex128",
                      .size = 16,
                      .category = GT_CATEGORY_COMPLEX,
                      .is_signed = TRUE },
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
