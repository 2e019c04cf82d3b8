#include "gtensor/io/dlpack.h"

#include "gtensor/base/error.h"

typedef struct
{
  GtDLManaged managed;
  GtGeometry geometry;
} Export;

static GtDLTypeCode
type_code (GtDType dtype)
{
  switch (gt_dtype_category (dtype))
    {
    case GT_CATEGORY_BOOL:
      return GT_DL_BOOL;
    case GT_CATEGORY_INTEGER:
      return gt_dtype_info[dtype].is_signed ? GT_DL_INT : GT_DL_UINT;
    case GT_CATEGORY_FLOAT:
      return dtype == GT_BFLOAT16 ? GT_DL_BFLOAT : GT_DL_FLOAT;
    default:
      return GT_DL_COMPLEX;
    }
}

static void
delete_export (GtDLManaged *managed)
{
  gt_storage_unpin (managed->context);
  g_free (managed);
}

GtDLManaged *
gt_dlpack_export (GtTensor *tensor, GError **error)
{
  if (!gt_tensor_check_strided (tensor, error))
    return NULL;

  Export *export = g_new (Export, 1);
  GtGeometry *geometry = &export->geometry;
  gt_tensor_get_geometry (tensor, geometry);
  /* The stride of a dimension of size 1 may be anything here, but consumers check it. */
  if (tensor->is_contiguous)
    gt_default_strides (gt_tensor_sizes (tensor), geometry->strides);
  else
    for (int d = 0; d < tensor->rank; d++)
      if (tensor->sizes[d] == 1)
        geometry->strides[d] = 1;

  GtStorage *pinned = gt_storage_pin (tensor->storage);
  export->managed = (GtDLManaged){
    .major_version = GT_DL_MAJOR_VERSION,
    .minor_version = GT_DL_MINOR_VERSION,
    .context = pinned,
    .deleter = delete_export,
    .flags = pinned->flags & GT_STORAGE_READ_ONLY ? GT_DL_READ_ONLY : 0,
    .tensor = {
      .data = gt_tensor_data (tensor),
      .device_type = GT_DL_DEVICE_CPU,
      .rank = tensor->rank,
      .type_code = type_code (tensor->dtype),
      .n_bits = gt_dtype_size (tensor->dtype) * CHAR_BIT,
      .n_lanes = 1,
      .sizes = geometry->sizes,
      .strides = geometry->strides,
    },
  };
  return &export->managed;
}

static gboolean
check_origin (const GtDLManaged *managed, GError **error)
{
  if (managed->major_version != GT_DL_MAJOR_VERSION)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("DLPack %u.%u is not supported, only %d.x"),
                    managed->major_version, managed->minor_version, GT_DL_MAJOR_VERSION);
  if (managed->tensor.device_type != GT_DL_DEVICE_CPU)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the memory is on a device of DLPack type %d; move it to the CPU first"),
                    managed->tensor.device_type);
  return TRUE;
}

static gboolean
read_dtype (const GtDLTensor *source, GtDType *dtype, GError **error)
{
  for (*dtype = GT_BOOL; *dtype < GT_N_DTYPES; (*dtype)++)
    if (source->type_code == type_code (*dtype)
        && source->n_bits == gt_dtype_size (*dtype) * CHAR_BIT && source->n_lanes == 1)
      return TRUE;
  return gt_fail (error, GT_ERROR_DTYPE,
                  _ ("no dtype has DLPack’s type code %d with %d bits and %d lanes"),
                  source->type_code, source->n_bits, source->n_lanes);
}

/* The offset counts from the lowest element, and @n_bytes runs from there past the highest. */
static gboolean
read_geometry (const GtDLTensor *source, GtDType dtype, GtGeometry *geometry, gssize *n_bytes,
               GError **error)
{
  GtInts sizes = { source->sizes, source->rank };

  if (source->rank < 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the rank %d is negative"), source->rank);
  if (source->rank > 0 && source->sizes == NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "shape");
  if (!gt_sizes_check (sizes, error))
    return FALSE;

  gboolean is_empty = gt_ints_product (sizes) == 0;
  gint64 n_spanned = !is_empty;
  gboolean overflows = FALSE;
  *geometry = (GtGeometry){ .rank = source->rank };
  gt_default_strides (sizes, geometry->strides);
  for (int d = 0; d < source->rank && !overflows; d++)
    {
      gint64 reach;

      geometry->sizes[d] = sizes.values[d];
      if (is_empty || sizes.values[d] == 1)
        continue;
      if (source->strides != NULL)
        geometry->strides[d] = source->strides[d];
      gint64 n_steps = geometry->strides[d] < 0 ? 1 - sizes.values[d] : sizes.values[d] - 1;
      overflows = __builtin_mul_overflow (n_steps, geometry->strides[d], &reach)
                  || __builtin_add_overflow (n_spanned, reach, &n_spanned);
      if (n_steps < 0 && !overflows)
        geometry->offset += reach;
    }
  if (overflows || __builtin_mul_overflow (n_spanned, gt_dtype_size (dtype), n_bytes))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the strides for sizes %s reach past all memory"),
                    GT_TEXT (sizes));
  return TRUE;
}

GtTensor *
gt_dlpack_import (GtDLManaged *managed, GError **error)
{
  const GtDLTensor *source = &managed->tensor;
  GtGeometry geometry;
  GtDType dtype;
  gssize n_bytes;

  if (!check_origin (managed, error) || !read_dtype (source, &dtype, error)
      || !read_geometry (source, dtype, &geometry, &n_bytes, error))
    return NULL;
  if (n_bytes > 0 && source->data == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "data");

  char *lowest = n_bytes > 0 ? (char *) source->data + source->byte_offset
                                   - geometry.offset * gt_dtype_size (dtype)
                             : NULL;
  if ((guintptr) lowest % gt_dtype_size (gt_dtype_real_part (dtype)) != 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the address %p is not aligned for %s"),
                         lowest, gt_dtype_name (dtype));

  GtStorageFlags flags = (managed->flags & GT_DL_READ_ONLY ? GT_STORAGE_READ_ONLY : 0)
                         | (managed->flags & GT_DL_IS_COPIED ? 0 : GT_STORAGE_VOLATILE);
  g_autoptr (GtStorage) storage = gt_storage_new_borrowed (lowest, n_bytes, flags, managed, NULL);
  GtTensor *tensor = gt_tensor_new_strided (storage, dtype, &geometry, error);
  if (tensor != NULL)
    storage->release_owner = gt_dl_managed_free;
  return tensor;
}
