#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * G_TYPE_STORAGE:
 *
 * The #GType of #GStorage.
 */
#define G_TYPE_STORAGE (g_storage_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GStorage, g_storage, G, STORAGE, GObject)

G_TENSOR_AVAILABLE_IN_ALL
gsize g_storage_get_n_bytes (GStorage *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_storage_is_writable (GStorage *self);

G_END_DECLS
