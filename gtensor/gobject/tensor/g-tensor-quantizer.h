#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_QUANTIZER:
 *
 * The #GType of #GTensorQuantizer.
 */
#define G_TYPE_TENSOR_QUANTIZER (g_tensor_quantizer_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorQuantizer, g_tensor_quantizer, G, TENSOR_QUANTIZER, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorQuantizer *g_tensor_quantizer_new_per_tensor (double scale, gint64 zero_point,
                                                     GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorQuantizer *g_tensor_quantizer_new_per_channel (const double *scales, gsize n_scales,
                                                      const gint64 *zero_points,
                                                      gsize n_zero_points, gint64 axis,
                                                      GTensorDType dtype, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_quantizer_quantize (GTensorQuantizer *self, GTensor *tensor, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_quantizer_dequantize (GTensorQuantizer *self, GTensor *tensor, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDType g_tensor_quantizer_get_dtype (GTensorQuantizer *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_quantizer_is_per_channel (GTensorQuantizer *self);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_quantizer_get_axis (GTensorQuantizer *self);
G_TENSOR_AVAILABLE_IN_ALL
const double *g_tensor_quantizer_get_scales (GTensorQuantizer *self, gsize *n_channels);
G_TENSOR_AVAILABLE_IN_ALL
const gint64 *g_tensor_quantizer_get_zero_points (GTensorQuantizer *self, gsize *n_channels);

G_END_DECLS
