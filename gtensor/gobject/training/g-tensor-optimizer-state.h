#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/io/g-tensor-archive.h"
#include "gtensor/gobject/training/g-tensor-optimizer.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_optimizer_save_state (GTensorOptimizer *self, GTensorArchive *archive,
                                        GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_optimizer_load_state (GTensorOptimizer *self, GTensorArchive *archive,
                                        GError **error);

G_END_DECLS
