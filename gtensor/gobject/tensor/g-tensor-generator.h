#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_GENERATOR:
 *
 * The #GType of #GTensorGenerator.
 */
#define G_TYPE_TENSOR_GENERATOR (g_tensor_generator_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorGenerator, g_tensor_generator, G, TENSOR_GENERATOR, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorGenerator *g_tensor_generator_new (guint64 seed);

G_TENSOR_AVAILABLE_IN_ALL
GTensorGenerator *g_tensor_generator_get_default (void);

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_generator_reseed (GTensorGenerator *self, guint64 seed);

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_generator_get_state (GTensorGenerator *self, guint64 *seed, guint64 *position);

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_generator_set_state (GTensorGenerator *self, guint64 seed, guint64 position);

G_END_DECLS
