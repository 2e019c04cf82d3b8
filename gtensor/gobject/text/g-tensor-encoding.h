#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_ENCODING:
 *
 * The #GType of #GTensorEncoding.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_ENCODING (g_tensor_encoding_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorEncoding, g_tensor_encoding, G, TENSOR_ENCODING, GObject)

G_TENSOR_AVAILABLE_IN_1_1
gint64 *g_tensor_encoding_get_ids (GTensorEncoding *self, gsize *length, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gint64 *g_tensor_encoding_get_type_ids (GTensorEncoding *self, gsize *length, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
char **g_tensor_encoding_get_tokens (GTensorEncoding *self, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_encoding_get_offsets (GTensorEncoding *self, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_encoding_get_byte_offsets (GTensorEncoding *self, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_encoding_is_truncated (GTensorEncoding *self);

G_END_DECLS
