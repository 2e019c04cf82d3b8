/* The tensors in a file, in each of the ways that it can hold them. */
#include "gtensor/base/quota.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/import/import.h"
#include "gtensor/model/onnx/standard/quantized/blocks.h"

#include <string.h>

#define LOCATION_EXTERNAL 1

/* The numbers of the fields that hold elements as they lie in memory. */
#define FIELD_FLOAT_DATA 4
#define FIELD_RAW_DATA 9
#define FIELD_DOUBLE_DATA 10

/* The field that has a tensor's numbers. A complex element is two of them. */
typedef struct
{
  gconstpointer numbers;
  gsize length;
  gsize width;
} Field;

#define FIELD(proto, name) ((Field){ (proto)->name, (proto)->n_##name, sizeof *(proto)->name })

static Field
typed_field (const GtProto__Tensor *proto, GtDType dtype)
{
  switch (gt_dtype_real_part (dtype))
    {
    case GT_FLOAT32:
      return FIELD (proto, float_data);
    case GT_FLOAT64:
      return FIELD (proto, double_data);
    case GT_INT64:
      return FIELD (proto, int64_data);
    case GT_UINT32:
    case GT_UINT64:
      return FIELD (proto, uint64_data);
    default:
      return FIELD (proto, int32_data);
    }
}

static GtTensor *
read_typed (GtImport *import, const GtProto__Tensor *proto, GtDType dtype, GtInts sizes,
            GError **error)
{
  Field field = typed_field (proto, dtype);
  gsize width = gt_dtype_size (gt_dtype_real_part (dtype));
  gsize needed = gt_ints_product (sizes) * (gt_dtype_size (dtype) / width);

  if (field.length != needed)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("sizes %s of %s take %zu numbers, not %zu"), GT_TEXT (sizes),
                         gt_dtype_name (dtype), needed, field.length);
  if (field.width == width)
    return gt_reader_share (import->reader, field.numbers, dtype, sizes, error);

  /* The low bits of each number are the element, even of a 16-bit float. */
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);
  for (gsize i = 0; tensor != NULL && i < needed; i++)
    memcpy (tensor->storage->data + i * width, (const char *) field.numbers + i * field.width,
            width);
  return tensor;
}

/* @extent has the elements, if the message's outline does not. */
static GtTensor *
read_elements (GtImport *import, const GtProto__Tensor *proto, const GtExtent *extent,
               GtDType dtype, GtInts sizes, GError **error)
{
  gsize n_bytes = gt_ints_product (sizes) * gt_dtype_size (dtype);
  gsize n_given = extent != NULL ? extent->n_bytes : proto->raw_data.len;
  g_autoptr (GtStorage) storage = NULL;

  if (proto->data_location == LOCATION_EXTERNAL)
    storage = gt_import_external_data (import, proto, n_bytes, error);
  else if (n_given == 0)
    return read_typed (import, proto, dtype, sizes, error);
  else if (n_given != n_bytes)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("sizes %s of %s take %zu bytes, not %zu"),
                         GT_TEXT (sizes), gt_dtype_name (dtype), n_bytes, n_given);
  else if (extent == NULL)
    return gt_reader_share (import->reader, proto->raw_data.data, dtype, sizes, error);
  else
    storage = gt_reader_read (import->reader, NULL, *extent, error);
  return storage != NULL ? gt_tensor_new_on_storage (storage, dtype, sizes, error) : NULL;
}

/* Two elements share a byte, and the first has its low bits. */
static GtTensor *
read_4_bits (GtImport *import, const GtProto__Tensor *proto, const GtExtent *extent, GtInts sizes,
             GError **error)
{
  GtDType dtype = gt_onnx_4_bit_dtype (proto->data_type);
  g_autoptr (GtTensor) pairs =
      gt_sizes_check (sizes, error) ? read_elements (
          import, proto, extent, GT_UINT8, GT_INTS ((gt_ints_product (sizes) + 1) / 2), error)
                                    : NULL;
  GtTensor *tensor = pairs != NULL ? gt_tensor_new (dtype, sizes, error) : NULL;

  if (tensor != NULL)
    gt_unpack_levels (gt_tensor_data (tensor), gt_tensor_data (pairs), tensor->numel, 4,
                      dtype == GT_INT8);
  return tensor;
}

static GtTensor *
read_tensor (GtImport *import, const GtProto__Tensor *proto, const GtExtent *extent, GError **error)
{
  GtInts sizes = { proto->dims, proto->n_dims };

  if (gt_is_4_bit_tensor (proto))
    return read_4_bits (import, proto, extent, sizes, error);

  GtDType dtype = gt_onnx_dtype (proto->data_type, error);
  if (dtype == GT_DTYPE_NONE || !gt_sizes_check (sizes, error))
    return NULL;
  if (dtype != GT_BOOL)
    return read_elements (import, proto, extent, dtype, sizes, error);

  /* Kernels count on a bool being 0 or 1. */
  g_autoptr (GtTensor) bytes = read_elements (import, proto, extent, GT_UINT8, sizes, error);
  return bytes != NULL ? gt_cpu_clone (bytes, GT_BOOL, error) : NULL;
}

/* Whether the field that was left out is all of the elements, and needs no decoding. */
static gboolean
is_plain (const GtProto__Tensor *proto, const GtOmission *omission)
{
  GtDType part = gt_dtype_real_part (gt_onnx_dtype (proto->data_type, NULL));

  return !proto->has_raw_data
         && (omission->number == FIELD_RAW_DATA
             || (omission->number == FIELD_FLOAT_DATA && part == GT_FLOAT32
                 && proto->n_float_data == 0)
             || (omission->number == FIELD_DOUBLE_DATA && part == GT_FLOAT64
                 && proto->n_double_data == 0));
}

static GtTensor *
read_outlined (GtImport *import, const GtProto__Tensor *proto, GError **error)
{
  GtOmission omission;

  if (!gt_outline_find_omission (&proto->base, &omission))
    return read_tensor (import, proto, NULL, error);
  if (is_plain (proto, &omission))
    return read_tensor (import, proto, &omission.field, error);

  GtProto__Tensor *whole = gt_reader_read_tensor (import->reader, omission.message, error);
  if (whole == NULL)
    return NULL;

  GtTensor *tensor = read_tensor (import, whole, NULL, error);
  gt_reader_drop (import->reader, whole);
  return tensor;
}

GtTensor *
gt_import_weight (GtImport *import, const GtProto__Tensor *proto, GError **error)
{
  if (proto == NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("a tensor is missing"));

  GtTensor *tensor = read_outlined (import, proto, error);
  if (tensor == NULL && proto->name[0] != '\0')
    g_prefix_error (error, _ ("tensor “%s”: "), proto->name);
  return tensor;
}

GtTensor *
gt_import_tensor (GtImport *import, const GtProto__Tensor *proto, GError **error)
{
  if (gt_is_4_bit_tensor (proto) && gt_onnx_dtype (proto->data_type, error) == GT_DTYPE_NONE)
    return NULL;
  return gt_import_weight (import, proto, error);
}

/* Each row of @indices is an index into @bounds: the sizes, or the number of elements if it is
 * flat. */
static gboolean
scatter (GtTensor *dense, GtInts bounds, const GtTensor *indices, const GtTensor *values,
         GError **error)
{
  const gint64 *index = gt_tensor_data (indices);
  gint64 width = gt_dtype_size (dense->dtype);

  memset (dense->storage->data, 0, gt_tensor_n_bytes (dense));
  for (gint64 i = 0; i < values->numel; i++)
    {
      gint64 place = 0;

      for (gsize d = 0; d < bounds.length; d++, index++)
        {
          if (*index < 0 || *index >= bounds.values[d])
            return gt_fail (error, GT_ERROR_INVALID_FILE,
                            _ ("the index %" PRId64 " is outside a sparse tensor of sizes %s"),
                            *index, GT_SIZES_TEXT (dense));
          place = place * bounds.values[d] + *index;
        }
      memcpy (dense->storage->data + place * width,
              (const char *) gt_tensor_data (values) + i * width, width);
    }
  return TRUE;
}

GtTensor *
gt_import_sparse_tensor (GtImport *import, const GtProto__SparseTensor *proto, GError **error)
{
  if (proto == NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("a tensor is missing"));

  GtInts sizes = { proto->dims, proto->n_dims };
  g_autoptr (GtTensor) values = gt_import_tensor (import, proto->values, error);
  g_autoptr (GtTensor) indices = NULL;
  if (values == NULL || !gt_sizes_check (sizes, error))
    return NULL;
  /* The indices of no values may be left out. */
  indices = values->numel > 0 ? gt_import_tensor (import, proto->indices, error)
                              : gt_tensor_new (GT_INT64, GT_INTS (0), error);
  if (indices == NULL || !gt_replace (&indices, gt_cpu_contiguous (indices, GT_INT64, error)))
    return NULL;

  gint64 numel = gt_ints_product (sizes);
  gboolean is_flat = gt_ints_equal (gt_tensor_sizes (indices), GT_INTS (values->numel));
  if (!is_flat
      && !gt_ints_equal (gt_tensor_sizes (indices), GT_INTS (values->numel, (gint64) sizes.length)))
    return gt_fail_null (
        error, GT_ERROR_INVALID_FILE,
        _ ("indices of sizes %s do not fit %" PRId64 " values in a sparse tensor of sizes %s"),
        GT_SIZES_TEXT (indices), values->numel, GT_TEXT (sizes));
  import->sparse_bytes += numel * gt_dtype_size (values->dtype);
  if (import->sparse_bytes > GT_MAX_MODEL_SPARSE_BYTES)
    return gt_fail_null (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("the sparse constants take more than the limit of %zu bytes when dense"),
        GT_MAX_MODEL_SPARSE_BYTES);

  /* Allow for the dense tensor and for a packed copy. */
  gt_quota_add (2 * numel * gt_dtype_size (values->dtype));
  g_autoptr (GtTensor) dense = gt_tensor_new (values->dtype, sizes, error);
  return dense != NULL
                 && scatter (dense, is_flat ? (GtInts){ &numel, 1 } : sizes, indices, values, error)
             ? g_steal_pointer (&dense)
             : NULL;
}
