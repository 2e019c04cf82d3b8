#include "gtensor/gobject/tensor/g-quantized-tensor.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/gobject/wrapper-private.h"

#include <string.h>

/**
 * SECTION:g-quantized-tensor
 * @title: GQuantizedTensor
 * @short_description: Weights of 4 to 8 bits
 *
 * g_tensor_quantize() and GGUF files give weights in one of the formats of #GTensorQuantization.
 * g_tensor_linear(), g_tensor_multi_linear() and g_tensor_embedding() read them as they are. A
 * linear layer then rounds its input to 8 bits, with a scale for every 16 or 32 elements, unless
 * that is float64. Any other operator works on a dense copy.
 */

/**
 * GQuantizedTensor:
 *
 * A read-only opaque tensor of float32, whose elements are rounded in blocks.
 *
 * Since: 1.1
 */
struct _GQuantizedTensor
{
  GOpaqueTensor parent_instance;
};

G_DEFINE_FINAL_TYPE (GQuantizedTensor, g_quantized_tensor, G_TYPE_OPAQUE_TENSOR)

static void
g_quantized_tensor_class_init (GQuantizedTensorClass *klass)
{
}

static void
g_quantized_tensor_init (GQuantizedTensor *self)
{
}

static gboolean
read_blocks (gpointer buffer, gsize offset, gsize n_bytes, gpointer blocks, GError **error)
{
  memcpy (buffer, (const char *) g_bytes_get_data (blocks, NULL) + offset, n_bytes);
  return TRUE;
}

static GtTensor *
tensor_from_blocks (GBytes *blocks, GtInts sizes, GtBlockType type, GError **error)
{
  gsize n_bytes;

  if ((guint) type >= GT_N_BLOCK_TYPES)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) type,
                         "quantization");
  if (!gt_blocks_count_bytes (type, sizes, &n_bytes, error))
    return NULL;
  if (n_bytes != g_bytes_get_size (blocks))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s of %s need %zu bytes, not %zu"),
                         GT_TEXT (sizes), gt_block_type_name (type), n_bytes,
                         g_bytes_get_size (blocks));
  return gt_quantized_new (type, sizes, read_blocks, blocks, error);
}

/**
 * g_quantized_tensor_new_from_blocks:
 * @blocks: the blocks, as a GGUF file stores them
 * @sizes: (array length=n_sizes): the size of each dimension, in elements
 * @n_sizes: the length of @sizes
 * @quantization: their format
 * @error: return location for an error
 *
 * Makes a tensor from a copy of @blocks.
 *
 * Returns: (transfer full): the tensor
 *
 * Since: 1.1
 */
GTensor *
g_quantized_tensor_new_from_blocks (GBytes *blocks, const gint64 *sizes, gsize n_sizes,
                                    GTensorQuantization quantization, GError **error)
{
  g_return_val_if_fail (blocks != NULL && (sizes != NULL || n_sizes == 0), NULL);

  return gt_tensor_wrap_result (
      tensor_from_blocks (blocks, (GtInts){ sizes, n_sizes }, (GtBlockType) quantization, error),
      "new_from_blocks", error);
}

static GBytes *
export_blocks (const GtTensor *core, GError **error)
{
  gsize n_bytes;

  if (!gt_tensor_check_defined (core, error)
      || !gt_blocks_count_bytes (gt_quantized_get_type (core), gt_tensor_sizes (core), &n_bytes,
                                 error))
    return NULL;

  gpointer blocks = gt_alloc (n_bytes, error);
  if (blocks == NULL)
    return NULL;
  gt_quantized_export (core, 0, gt_ints_product ((GtInts){ core->sizes, core->rank - 1 }), blocks);
  return g_bytes_new_with_free_func (blocks, n_bytes, gt_free, blocks);
}

/**
 * g_quantized_tensor_to_blocks:
 * @self: a quantized tensor
 * @error: return location for an error
 *
 * Copies the blocks out, as a GGUF file stores them.
 *
 * Returns: (transfer full): the bytes
 *
 * Since: 1.1
 */
GBytes *
g_quantized_tensor_to_blocks (GQuantizedTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_QUANTIZED_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (G_TENSOR (self));
  GBytes *blocks = export_blocks (core, error);
  return gt_checked (blocks != NULL, "to_blocks", error) ? blocks : NULL;
}

/**
 * g_quantized_tensor_get_quantization:
 * @self: a quantized tensor
 *
 * Gets the format of the blocks.
 *
 * Returns: the format, or %G_TENSOR_QUANTIZATION_Q8_0 if @self was released
 *
 * Since: 1.1
 */
GTensorQuantization
g_quantized_tensor_get_quantization (GQuantizedTensor *self)
{
  g_return_val_if_fail (G_IS_QUANTIZED_TENSOR (self), G_TENSOR_QUANTIZATION_Q8_0);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (G_TENSOR (self));
  return gt_tensor_is_quantized (core) ? (GTensorQuantization) gt_quantized_get_type (core)
                                       : G_TENSOR_QUANTIZATION_Q8_0;
}
