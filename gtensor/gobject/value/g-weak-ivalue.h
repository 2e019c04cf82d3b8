#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * G_TYPE_WEAK_IVALUE:
 *
 * The #GType of #GWeakIValue.
 */
#define G_TYPE_WEAK_IVALUE (g_weak_ivalue_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GWeakIValue, g_weak_ivalue, G, WEAK_IVALUE, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GWeakIValue *g_weak_ivalue_new (GIValue *value);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_weak_ivalue_lock (GWeakIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
guint g_weak_ivalue_get_use_count (GWeakIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
guint g_weak_ivalue_get_weak_use_count (GWeakIValue *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_weak_ivalue_is_same_identity (GWeakIValue *self, GWeakIValue *other);
G_TENSOR_AVAILABLE_IN_ALL
guint g_weak_ivalue_hash (GWeakIValue *self);

G_END_DECLS
