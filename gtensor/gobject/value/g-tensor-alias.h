#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_ALIAS_SET:
 *
 * The #GType of #GTensorAliasSet.
 */
#define G_TYPE_TENSOR_ALIAS_SET (g_tensor_alias_set_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorAliasSet, g_tensor_alias_set, G, TENSOR_ALIAS_SET, GObject)

/**
 * G_TYPE_TENSOR_ALIAS_MAP:
 *
 * The #GType of #GTensorAliasMap.
 */
#define G_TYPE_TENSOR_ALIAS_MAP (g_tensor_alias_map_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorAliasMap, g_tensor_alias_map, G, TENSOR_ALIAS_MAP, GObject)

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_is_alias_of (GTensor *self, GTensor *other);
G_TENSOR_AVAILABLE_IN_ALL
GTensorAliasSet *g_tensor_alias_set_new (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_alias_set_add (GTensorAliasSet *self, GIValue *value);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_alias_set_contains (GTensorAliasSet *self, GIValue *value);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_alias_set_remove (GTensorAliasSet *self, GIValue *value);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_alias_set_get_length (GTensorAliasSet *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensorAliasMap *g_tensor_alias_map_new (void);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_alias_map_put (GTensorAliasMap *self, GIValue *key, GIValue *value,
                                 GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_tensor_alias_map_lookup (GTensorAliasMap *self, GIValue *key);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_alias_map_remove (GTensorAliasMap *self, GIValue *key);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_tensor_alias_map_get_length (GTensorAliasMap *self);

G_END_DECLS
