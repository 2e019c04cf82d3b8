/* Element types and their promotion. */
#pragma once

#include <glib.h>

/* GTensorDType documents these and shares their values. */
typedef enum
{
  GT_DTYPE_NONE,
  GT_BOOL,
  GT_INT8,
  GT_INT16,
  GT_INT32,
  GT_INT64,
  GT_UINT8,
  GT_UINT16,
  GT_UINT32,
  GT_UINT64,
  GT_FLOAT16,
  GT_BFLOAT16,
  GT_FLOAT32,
  GT_FLOAT64,
  GT_COMPLEX64,
  GT_COMPLEX128,
  GT_N_DTYPES
} GtDType;

/* In promotion order: where categories differ, the later one wins. */
typedef enum
{
  GT_CATEGORY_BOOL,
  GT_CATEGORY_INTEGER,
  GT_CATEGORY_FLOAT,
  GT_CATEGORY_COMPLEX,
} GtCategory;

typedef struct
{
  const char *name;
  int size;
  GtCategory category;
  gboolean is_signed;
} GtDTypeInfo;

extern const GtDTypeInfo gt_dtype_info[GT_N_DTYPES];

#define GT_MAX_ITEM_SIZE 16

/* Space for one element of any dtype. */
typedef struct
{
  _Alignas(GT_MAX_ITEM_SIZE) char bytes[GT_MAX_ITEM_SIZE];
} GtItem;

static inline const char *
gt_dtype_name (GtDType dtype)
{
  return gt_dtype_info[dtype].name;
}

static inline gint64
gt_dtype_size (GtDType dtype)
{
  return gt_dtype_info[dtype].size;
}

static inline GtCategory
gt_dtype_category (GtDType dtype)
{
  return gt_dtype_info[dtype].category;
}

/* The dtype that kernels compute in: the 16-bit floats are storage formats only. */
static inline GtDType
gt_dtype_for_compute (GtDType dtype)
{
  return dtype == GT_FLOAT16 || dtype == GT_BFLOAT16 ? GT_FLOAT32 : dtype;
}

/* The dtype of a complex number's parts. Any other dtype gives itself. */
static inline GtDType
gt_dtype_real_part (GtDType dtype)
{
  return dtype == GT_COMPLEX64 ? GT_FLOAT32 : dtype == GT_COMPLEX128 ? GT_FLOAT64 : dtype;
}

/* Checks a dtype that a caller passed, and replaces "default" with @fallback. */
gboolean gt_dtype_resolve (GtDType *dtype, GtDType fallback, GError **error);

/* The smallest dtype that holds both, or GT_DTYPE_NONE for uint64 with a signed integer. */
GtDType gt_dtype_promote (GtDType a, GtDType b);

/* The same for a weak scalar, such as a Python number: only its category counts, as in PyTorch. */
GtDType gt_dtype_promote_weak (GtDType tensor, GtDType scalar);

gboolean gt_dtype_holds_integer (GtDType dtype, gint64 value);
