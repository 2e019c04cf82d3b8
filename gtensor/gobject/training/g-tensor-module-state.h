#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/io/g-tensor-archive.h"
#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_save_state (GTensorModule *self, GTensorArchive *archive, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_module_load_state (GTensorModule *self, GTensorArchive *archive, GError **error);

G_END_DECLS
