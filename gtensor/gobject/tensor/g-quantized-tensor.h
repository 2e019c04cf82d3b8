#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-choices.h"
#include "gtensor/gobject/tensor/g-opaque-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_QUANTIZED_TENSOR:
 *
 * The #GType of #GQuantizedTensor.
 *
 * Since: 1.1
 */
#define G_TYPE_QUANTIZED_TENSOR (g_quantized_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GQuantizedTensor, g_quantized_tensor, G, QUANTIZED_TENSOR, GOpaqueTensor)

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_quantized_tensor_new_from_blocks (GBytes *blocks, const gint64 *sizes, gsize n_sizes,
                                             GTensorQuantization quantization, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GBytes *g_quantized_tensor_to_blocks (GQuantizedTensor *self, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorQuantization g_quantized_tensor_get_quantization (GQuantizedTensor *self);

G_END_DECLS
