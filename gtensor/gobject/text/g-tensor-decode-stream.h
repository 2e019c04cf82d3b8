#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/text/g-tensor-tokenizer.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_DECODE_STREAM:
 *
 * The #GType of #GTensorDecodeStream.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_DECODE_STREAM (g_tensor_decode_stream_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorDecodeStream, g_tensor_decode_stream, G, TENSOR_DECODE_STREAM, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorDecodeStream *g_tensor_decode_stream_new (GTensorTokenizer *tokenizer,
                                                 GTensorTokenizerFlags flags, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_decode_stream_push (GTensorDecodeStream *self, gint64 id, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_decode_stream_flush (GTensorDecodeStream *self);

G_END_DECLS
