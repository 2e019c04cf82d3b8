#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-opaque-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_DNNL_TENSOR:
 *
 * The #GType of #GDnnlTensor.
 */
#define G_TYPE_DNNL_TENSOR (g_dnnl_tensor_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GDnnlTensor, g_dnnl_tensor, G, DNNL_TENSOR, GOpaqueTensor)

G_END_DECLS
