#pragma once

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

#define G_TYPE_TENSOR_GENERATOR (g_tensor_generator_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorGenerator, g_tensor_generator, G, TENSOR_GENERATOR, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorGenerator *g_tensor_generator_new (guint64 seed);

G_END_DECLS
