#include "gtensor/gobject/tensor/g-tensor-data.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-data
 * @title: Data in and out
 * @short_description: Tensors from and to numbers, arrays and bytes
 *
 * Elements are in row-major order. Bindings convert arrays of numbers one element at a time, so
 * move bulk data as bytes.
 */

/**
 * g_tensor_new_scalar:
 * @value: a number
 *
 * Makes a float64 tensor of rank 0 that acts as a plain number does in NumPy or PyTorch: it never
 * widens the float dtype of another operand, and turns integers into float32.
 *
 * Returns: (transfer full): the scalar
 */
GTensor *
g_tensor_new_scalar (double value)
{
  return gt_tensor_wrap (gt_tensor_new_weak_scalar (GT_FLOAT64, &value, NULL));
}

/**
 * g_tensor_new_int_scalar:
 * @value: an integer
 *
 * Makes an int64 tensor of rank 0 that takes the dtype of another operand. An operation fails if
 * that is an integer dtype too narrow for @value.
 *
 * Returns: (transfer full): the scalar
 */
GTensor *
g_tensor_new_int_scalar (gint64 value)
{
  return gt_tensor_wrap (gt_tensor_new_weak_scalar (GT_INT64, &value, NULL));
}

/* A tensor on the caller's array, for the length of one call. */
static GtTensor *
borrow_array (gconstpointer values, GtDType dtype, GtInts sizes, GError **error)
{
  g_autoptr (GtStorage) storage = gt_storage_new_borrowed (
      (gpointer) values, gt_ints_product (sizes) * gt_dtype_size (dtype), 0, NULL, NULL);

  return gt_tensor_new_on_storage (storage, dtype, sizes, error);
}

static GtTensor *
copy_array (gconstpointer values, gsize n_values, GtDType values_dtype, GtInts sizes, GtDType dtype,
            GError **error)
{
  if (!gt_dtype_resolve (&dtype, gt_dtype_promote_weak (GT_BOOL, values_dtype), error)
      || !gt_sizes_check (sizes, error))
    return NULL;
  if ((gsize) gt_ints_product (sizes) != n_values)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not hold %" PRId64 " elements"),
                         GT_TEXT (sizes), (gint64) n_values);

  g_autoptr (GtTensor) borrowed = borrow_array (values, values_dtype, sizes, error);
  return borrowed != NULL ? gt_cpu_clone (borrowed, dtype, error) : NULL;
}

/**
 * g_tensor_new_from_doubles:
 * @values: (array length=n_values): the elements
 * @n_values: the length of @values
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @dtype: the element type; float32 by default
 * @error: return location for an error
 *
 * Copies numbers into a new tensor, converting them as g_tensor_cast() does.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_new_from_doubles (const double *values, gsize n_values, const gint64 *sizes, gsize n_sizes,
                           GTensorDType dtype, GError **error)
{
  g_return_val_if_fail ((values != NULL || n_values == 0) && (sizes != NULL || n_sizes == 0), NULL);

  return gt_tensor_wrap_result (
      copy_array (values, n_values, GT_FLOAT64, (GtInts){ sizes, n_sizes }, (GtDType) dtype, error),
      "new_from_doubles", error);
}

/**
 * g_tensor_new_from_ints:
 * @values: (array length=n_values): the elements
 * @n_values: the length of @values
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @dtype: the element type; int64 by default
 * @error: return location for an error
 *
 * Copies integers into a new tensor, converting them as g_tensor_cast() does.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_new_from_ints (const gint64 *values, gsize n_values, const gint64 *sizes, gsize n_sizes,
                        GTensorDType dtype, GError **error)
{
  g_return_val_if_fail ((values != NULL || n_values == 0) && (sizes != NULL || n_sizes == 0), NULL);

  return gt_tensor_wrap_result (
      copy_array (values, n_values, GT_INT64, (GtInts){ sizes, n_sizes }, (GtDType) dtype, error),
      "new_from_ints", error);
}

/**
 * g_tensor_new_from_bytes:
 * @bytes: the elements, in the machine's byte order
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @dtype: the element type; float32 by default
 * @error: return location for an error
 *
 * Makes a read-only tensor on @bytes, which it keeps alive. They are copied only if they are not
 * aligned for @dtype. For a tensor to write to, call g_tensor_clone() on the result.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_new_from_bytes (GBytes *bytes, const gint64 *sizes, gsize n_sizes, GTensorDType dtype,
                         GError **error)
{
  GtDType resolved = (GtDType) dtype;
  GtTensor *core = NULL;

  g_return_val_if_fail (bytes != NULL && (sizes != NULL || n_sizes == 0), NULL);

  if (gt_dtype_resolve (&resolved, GT_FLOAT32, error))
    core = gt_tensor_new_from_bytes (bytes, GT_STORAGE_READ_ONLY, resolved,
                                     (GtInts){ sizes, n_sizes }, error);
  return gt_tensor_wrap_result (core, "new_from_bytes", error);
}

static GtTensor *
borrow_memory (gpointer data, GtInts sizes, GtDType dtype, GDestroyNotify notify,
               gpointer user_data, GError **error)
{
  if (!gt_dtype_resolve (&dtype, GT_FLOAT32, error) || !gt_sizes_check (sizes, error))
    return NULL;

  gsize n_bytes = gt_ints_product (sizes) * gt_dtype_size (dtype);
  if (data == NULL && n_bytes > 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "data");
  if ((guintptr) data % gt_dtype_size (gt_dtype_real_part (dtype)) != 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the address %p is not aligned for %s"), data,
                         gt_dtype_name (dtype));

  g_autoptr (GtStorage) storage =
      gt_storage_new_borrowed (data, n_bytes, GT_STORAGE_VOLATILE, user_data, notify);
  return gt_tensor_new_on_storage (storage, dtype, sizes, error);
}

/**
 * g_tensor_new_from_memory: (skip)
 * @data: the elements, aligned for @dtype
 * @sizes: (array length=n_sizes): the size of each dimension
 * @n_sizes: the length of @sizes
 * @dtype: the element type; float32 by default
 * @notify: (nullable): called, on any thread, once nothing uses @data; not called on failure
 * @user_data: what @notify gets
 * @error: return location for an error
 *
 * Makes a contiguous, writable tensor on the caller's memory, which cannot grow. For other strides,
 * call g_tensor_as_strided() on the result.
 *
 * The caller may go on writing to @data between operations. As a layer's weights it is therefore
 * reordered at every call, where the library's own memory is reordered once.
 *
 * Returns: (transfer full): the tensor
 */
GTensor *
g_tensor_new_from_memory (gpointer data, const gint64 *sizes, gsize n_sizes, GTensorDType dtype,
                          GDestroyNotify notify, gpointer user_data, GError **error)
{
  g_return_val_if_fail (sizes != NULL || n_sizes == 0, NULL);

  return gt_tensor_wrap_result (
      borrow_memory (data, (GtInts){ sizes, n_sizes }, (GtDType) dtype, notify, user_data, error),
      "new_from_memory", error);
}

/* The elements as @dtype, or in their own, in memory that g_free() frees. */
static gpointer
export_array (GTensor *self, GtDType dtype, gsize *n_bytes, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (core, error);

  *n_bytes = 0;
  if (dense == NULL)
    return NULL;
  if (dtype == GT_DTYPE_NONE)
    dtype = dense->dtype;
  if (gt_dtype_category (dense->dtype) == GT_CATEGORY_COMPLEX && dtype != dense->dtype)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("%s elements are not real numbers"),
                         gt_dtype_name (dense->dtype));

  gsize size = dense->numel * gt_dtype_size (dtype);
  g_autofree gpointer values =
      gt_check_headroom (size, 1, NULL) ? g_try_malloc (MAX (size, 1)) : NULL;
  if (values == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"), size);
  g_autoptr (GtTensor) target = borrow_array (values, dtype, gt_tensor_sizes (dense), error);
  if (target == NULL)
    return NULL;

  gt_cpu_copy (target, dense);
  *n_bytes = size;
  return g_steal_pointer (&values);
}

static gpointer
export_numbers (GTensor *self, GtDType dtype, gsize *n_values, const char *operation,
                GError **error)
{
  gpointer values = export_array (self, dtype, n_values, error);

  *n_values /= gt_dtype_size (dtype);
  return gt_checked (values != NULL, operation, error) ? values : NULL;
}

static gpointer
export_number (GTensor *self, GtDType dtype, const char *operation, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  gsize n_values;

  if (core->kind != GT_TENSOR_UNDEFINED && core->numel != 1)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("%s: a tensor of sizes %s is not one number"),
                         operation, GT_SIZES_TEXT (core));
  return export_numbers (self, dtype, &n_values, operation, error);
}

/**
 * g_tensor_to_double:
 * @self: a tensor of one real element
 * @error: return location for an error
 *
 * Reads the element.
 *
 * Returns: its value, or 0 on failure
 */
double
g_tensor_to_double (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), 0);

  g_autofree double *value = export_number (self, GT_FLOAT64, "to_double", error);
  return value != NULL ? *value : 0;
}

/**
 * g_tensor_to_int:
 * @self: a tensor of one real element
 * @error: return location for an error
 *
 * Reads the element, converted as g_tensor_cast() does.
 *
 * Returns: its value, or 0 on failure
 */
gint64
g_tensor_to_int (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), 0);

  g_autofree gint64 *value = export_number (self, GT_INT64, "to_int", error);
  return value != NULL ? *value : 0;
}

/**
 * g_tensor_to_doubles:
 * @self: a tensor of real elements
 * @n_values: (out): the length of the result
 * @error: return location for an error
 *
 * Copies the elements out as doubles.
 *
 * Returns: (array length=n_values) (transfer full): the elements
 */
double *
g_tensor_to_doubles (GTensor *self, gsize *n_values, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && n_values != NULL, NULL);

  return export_numbers (self, GT_FLOAT64, n_values, "to_doubles", error);
}

/**
 * g_tensor_to_ints:
 * @self: a tensor of real elements
 * @n_values: (out): the length of the result
 * @error: return location for an error
 *
 * Copies the elements out as integers, converted as g_tensor_cast() does.
 *
 * Returns: (array length=n_values) (transfer full): the elements
 */
gint64 *
g_tensor_to_ints (GTensor *self, gsize *n_values, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && n_values != NULL, NULL);

  return export_numbers (self, GT_INT64, n_values, "to_ints", error);
}

/**
 * g_tensor_to_bytes:
 * @self: a tensor
 * @error: return location for an error
 *
 * Copies the elements out in their own dtype, in the machine's byte order.
 *
 * Returns: (transfer full): the bytes
 */
GBytes *
g_tensor_to_bytes (GTensor *self, GError **error)
{
  gsize n_bytes;

  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  gpointer data = export_array (self, GT_DTYPE_NONE, &n_bytes, error);
  return gt_checked (data != NULL, "to_bytes", error) ? g_bytes_new_take (data, n_bytes) : NULL;
}

/**
 * g_tensor_export_bytes:
 * @self: a strided tensor
 * @offset: (out) (optional): where in the bytes the first element starts, in bytes
 * @error: return location for an error
 *
 * Gives the memory of @self without a copy, from its lowest element to its highest, gaps included.
 * For a contiguous tensor that is just the elements. For any other, start at @offset, which is 0
 * unless a stride is negative, and step by g_tensor_get_strides() times the size of an element.
 *
 * The bytes keep the storage alive, and it cannot grow until they are freed. Unlike other #GBytes
 * they change when the tensor is written to, and so does a tensor that g_tensor_new_from_bytes()
 * makes of them. For other code that keeps bytes, use g_tensor_to_bytes(). C code may write through
 * them if g_storage_is_writable() allows it.
 *
 * Returns: (transfer full): the bytes
 */
GBytes *
g_tensor_export_bytes (GTensor *self, gsize *offset, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  if (offset != NULL)
    *offset = 0;
  if (!gt_checked (gt_tensor_check_strided (core, error), "export_bytes", error))
    return NULL;

  gint64 item_size = gt_dtype_size (core->dtype);
  GtSpan span = core->numel > 0 ? gt_tensor_get_span (core) : (GtSpan){ 0, -1 };
  if (offset != NULL && core->numel > 0)
    *offset = (core->offset - span.first) * item_size;
  return gt_storage_export_bytes (core->storage, span.first * item_size,
                                  (span.last + 1 - span.first) * item_size);
}

/**
 * g_tensor_get_device:
 * @self: a tensor
 *
 * Gets where the elements are.
 *
 * Returns: the device, or %G_TENSOR_DEVICE_CPU if @self is undefined
 */
GTensorDevice
g_tensor_get_device (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), G_TENSOR_DEVICE_CPU);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return (GTensorDevice) core->device;
}
