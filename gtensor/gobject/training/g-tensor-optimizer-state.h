#pragma once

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
