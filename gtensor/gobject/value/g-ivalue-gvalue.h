#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_from_gvalue (const GValue *gvalue, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_ivalue_to_gvalue (GIValue *self, GValue *gvalue);

G_END_DECLS
