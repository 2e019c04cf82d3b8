#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-text-generator.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_CHAT:
 *
 * The #GType of #GTensorChat.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_CHAT (g_tensor_chat_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorChat, g_tensor_chat, G, TENSOR_CHAT, GTensorGenerationTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorChat *g_tensor_chat_new (GTensorTextGenerator *generator);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_chat_send (GTensorChat *self, const char *text, GCancellable *cancellable,
                          GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_chat_send_async (GTensorChat *self, const char *text, GCancellable *cancellable,
                               GTensorProgressFunc progress, gpointer progress_data,
                               GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                               gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_chat_send_finish (GTensorChat *self, GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_chat_append (GTensorChat *self, const char *role, const char *text,
                               GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_chat_remove (GTensorChat *self, int position, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_chat_clear (GTensorChat *self, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_chat_render_prompt (GTensorChat *self, const char *text, GCancellable *cancellable,
                                   GError **error);

G_END_DECLS
