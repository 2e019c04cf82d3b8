#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_tuple (GIValue **items, gsize n_items, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_list (GTensorTag element_tag, GIValue **items, gsize n_items, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_dict (GTensorTag key_tag, GTensorTag element_tag, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_object (const char *class_name);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_ivalue_get_length (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorTag g_ivalue_get_element_tag (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_ivalue_get_elements (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_remove_all (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_get_item (GIValue *self, gint64 index, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_set_item (GIValue *self, gint64 index, GIValue *item, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_insert_item (GIValue *self, gint64 index, GIValue *item, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_append (GIValue *self, GIValue *item, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_remove_item (GIValue *self, gint64 index, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorTag g_ivalue_get_key_tag (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_ivalue_get_keys (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_has_key (GIValue *self, GIValue *key, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_lookup (GIValue *self, GIValue *key, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_put (GIValue *self, GIValue *key, GIValue *element, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_remove_key (GIValue *self, GIValue *key, GError **error);

G_END_DECLS
