#include "gtensor/gobject/value/ivalue-private.h"
#include "gtensor/ops/elementwise/quantize.h"

/**
 * SECTION:g-tensor-quantizer
 * @title: GTensorQuantizer
 * @short_description: An affine map between floats and small integers
 *
 * An integer q stands for (q − zero point) × scale. One scale and zero point serve a whole tensor,
 * or each index along one axis has its own. A quantizer never changes.
 */

/**
 * GTensorQuantizer:
 *
 * A quantizer. One that was constructed bare gives uint8, with a scale of 1 and a zero point of 0.
 */
struct _GTensorQuantizer
{
  GObject parent_instance;
  GtQuantizer *core;
};

G_DEFINE_FINAL_TYPE (GTensorQuantizer, g_tensor_quantizer, G_TYPE_OBJECT)

static void
g_tensor_quantizer_finalize (GObject *object)
{
  gt_unref (G_TENSOR_QUANTIZER (object)->core);
  G_OBJECT_CLASS (g_tensor_quantizer_parent_class)->finalize (object);
}

static void
g_tensor_quantizer_class_init (GTensorQuantizerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_quantizer_finalize;
}

static void
g_tensor_quantizer_init (GTensorQuantizer *self)
{
  self->core = gt_quantizer_new_per_tensor (1, 0, GT_UINT8, NULL);
}

static GObject *
new_wrapper (gpointer core)
{
  GTensorQuantizer *self = g_object_new (G_TYPE_TENSOR_QUANTIZER, NULL);

  gt_unref (self->core);
  self->core = gt_ref (core);
  return G_OBJECT (self);
}

GTensorQuantizer *
gt_quantizer_wrap (GtQuantizer *core)
{
  g_autoptr (GtQuantizer) taken = core;

  return gt_wrapper_obtain (taken, new_wrapper);
}

GtQuantizer *
gt_quantizer_peek (GTensorQuantizer *self)
{
  return self->core;
}

/**
 * g_tensor_quantizer_new_per_tensor:
 * @scale: the step between neighbouring integers, above 0
 * @zero_point: the integer that stands for 0
 * @dtype: an integer type of at most 32 bits; uint8 by default
 * @error: return location for an error
 *
 * Makes a quantizer that treats every element alike.
 *
 * Returns: (transfer full): the quantizer
 */
GTensorQuantizer *
g_tensor_quantizer_new_per_tensor (double scale, gint64 zero_point, GTensorDType dtype,
                                   GError **error)
{
  GtQuantizer *core = gt_quantizer_new_per_tensor (scale, zero_point, (GtDType) dtype, error);

  return gt_checked (core != NULL, "new_per_tensor", error) ? gt_quantizer_wrap (core) : NULL;
}

/**
 * g_tensor_quantizer_new_per_channel:
 * @scales: (array length=n_scales): the scale of each channel
 * @n_scales: the number of channels
 * @zero_points: (array length=n_zero_points): the zero point of each channel
 * @n_zero_points: the number of channels again
 * @axis: the dimension of the channels; a negative one counts from the end
 * @dtype: an integer type of at most 32 bits; uint8 by default
 * @error: return location for an error
 *
 * Makes a quantizer with a scale and a zero point for each index along @axis.
 *
 * Returns: (transfer full): the quantizer
 */
GTensorQuantizer *
g_tensor_quantizer_new_per_channel (const double *scales, gsize n_scales, const gint64 *zero_points,
                                    gsize n_zero_points, gint64 axis, GTensorDType dtype,
                                    GError **error)
{
  GtQuantizer *core = gt_quantizer_new_per_channel (
      scales, n_scales, (GtInts){ zero_points, n_zero_points }, axis, (GtDType) dtype, error);

  return gt_checked (core != NULL, "new_per_channel", error) ? gt_quantizer_wrap (core) : NULL;
}

/**
 * g_tensor_quantizer_quantize:
 * @self: a quantizer
 * @tensor: a tensor of floats
 * @error: return location for an error
 *
 * Divides by the scale, rounds with ties to even, and adds the zero point. Results saturate at the
 * ends of the dtype, and NaN gives 0.
 *
 * Returns: (transfer full): a strided tensor of the quantizer’s dtype
 */
GTensor *
g_tensor_quantizer_quantize (GTensorQuantizer *self, GTensor *tensor, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self) && G_IS_TENSOR (tensor), NULL);

  g_autoptr (GtTensor) reals = gt_tensor_unwrap (tensor);
  return gt_tensor_wrap_result (gt_quantizer_quantize (self->core, reals, error), "quantize",
                                error);
}

/**
 * g_tensor_quantizer_dequantize:
 * @self: a quantizer
 * @tensor: a tensor of the quantizer’s dtype
 * @error: return location for an error
 *
 * Subtracts the zero point and multiplies by the scale.
 *
 * Returns: (transfer full): a strided tensor of float32
 */
GTensor *
g_tensor_quantizer_dequantize (GTensorQuantizer *self, GTensor *tensor, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self) && G_IS_TENSOR (tensor), NULL);

  g_autoptr (GtTensor) integers = gt_tensor_unwrap (tensor);
  return gt_tensor_wrap_result (gt_quantizer_dequantize (self->core, integers, error), "dequantize",
                                error);
}

/**
 * g_tensor_quantizer_get_dtype:
 * @self: a quantizer
 *
 * Gets the type of the integers.
 *
 * Returns: the dtype
 */
GTensorDType
g_tensor_quantizer_get_dtype (GTensorQuantizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self), G_TENSOR_DTYPE_DEFAULT);

  return (GTensorDType) self->core->dtype;
}

/**
 * g_tensor_quantizer_is_per_channel:
 * @self: a quantizer
 *
 * Checks which kind of quantizer this is.
 *
 * Returns: whether each channel has its own scale and zero point
 */
gboolean
g_tensor_quantizer_is_per_channel (GTensorQuantizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self), FALSE);

  return self->core->is_per_channel;
}

/**
 * g_tensor_quantizer_get_axis:
 * @self: a quantizer
 *
 * Gets the dimension of the channels.
 *
 * Returns: the axis as it was given, or 0 if @self is per tensor
 */
gint64
g_tensor_quantizer_get_axis (GTensorQuantizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self), 0);

  return self->core->axis;
}

/**
 * g_tensor_quantizer_get_scales:
 * @self: a quantizer
 * @n_channels: (out): the length of the result, which is 1 if @self is per tensor
 *
 * Gets the scale of each channel.
 *
 * Returns: (array length=n_channels) (transfer none): the scales
 */
const double *
g_tensor_quantizer_get_scales (GTensorQuantizer *self, gsize *n_channels)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self) && n_channels != NULL, NULL);

  *n_channels = self->core->n_channels;
  return self->core->scales;
}

/**
 * g_tensor_quantizer_get_zero_points:
 * @self: a quantizer
 * @n_channels: (out): the length of the result, which is 1 if @self is per tensor
 *
 * Gets the zero point of each channel.
 *
 * Returns: (array length=n_channels) (transfer none): the zero points
 */
const gint64 *
g_tensor_quantizer_get_zero_points (GTensorQuantizer *self, gsize *n_channels)
{
  g_return_val_if_fail (G_IS_TENSOR_QUANTIZER (self) && n_channels != NULL, NULL);

  *n_channels = self->core->n_channels;
  return self->core->zero_points;
}
