#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_bool_scalar (gboolean value);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_complex_scalar (double real, double imag);
G_TENSOR_AVAILABLE_IN_ALL
double g_tensor_to_complex (GTensor *self, double *imag, GError **error);

G_END_DECLS
