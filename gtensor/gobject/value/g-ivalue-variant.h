#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_from_variant (GVariant *variant, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GVariant *g_ivalue_to_variant (GIValue *self, GError **error);

G_END_DECLS
