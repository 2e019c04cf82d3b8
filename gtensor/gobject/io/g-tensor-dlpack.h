#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_dlpack (gpointer managed, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
gpointer g_tensor_export_dlpack (GTensor *self, GError **error);

G_END_DECLS
