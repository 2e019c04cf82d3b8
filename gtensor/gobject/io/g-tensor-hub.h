#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_HUB:
 *
 * The #GType of #GTensorHub.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_HUB (g_tensor_hub_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorHub, g_tensor_hub, G, TENSOR_HUB, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorHub *g_tensor_hub_new (void);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch (GTensorHub *self, const char *name, GCancellable *cancellable,
                          GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_hub_fetch_async (GTensorHub *self, const char *name, GCancellable *cancellable,
                               GTensorProgressFunc progress, gpointer progress_data,
                               GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                               gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch_finish (GTensorHub *self, GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch_tokenizer (GTensorHub *self, const char *name, GCancellable *cancellable,
                                    GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_hub_fetch_tokenizer_async (GTensorHub *self, const char *name,
                                         GCancellable *cancellable, GTensorProgressFunc progress,
                                         gpointer progress_data, GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch_tokenizer_finish (GTensorHub *self, GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch_file (GTensorHub *self, const char *name, const char *path,
                               GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_hub_fetch_file_async (GTensorHub *self, const char *name, const char *path,
                                    GCancellable *cancellable, GTensorProgressFunc progress,
                                    gpointer progress_data, GDestroyNotify progress_destroy,
                                    GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_hub_fetch_file_finish (GTensorHub *self, GAsyncResult *result, GError **error);

G_END_DECLS
