#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
int gtensor_get_num_threads (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_set_num_threads (int n_threads, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
const char *gtensor_get_instruction_set (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_has_dnnl (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_get_winograd_enabled (void);
G_TENSOR_AVAILABLE_IN_ALL
void gtensor_set_winograd_enabled (gboolean enabled);
G_TENSOR_AVAILABLE_IN_ALL
gsize gtensor_get_used_memory (void);
G_TENSOR_AVAILABLE_IN_ALL
void gtensor_trim_memory (void);

G_END_DECLS
