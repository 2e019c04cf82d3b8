#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
char *g_tensor_to_string (GTensor *self);

G_END_DECLS
