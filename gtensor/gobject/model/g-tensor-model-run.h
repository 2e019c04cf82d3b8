#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/model/g-tensor-model.h"

G_BEGIN_DECLS

G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_run (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                               GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_model_run_async (GTensorModel *self, GHashTable *inputs, GCancellable *cancellable,
                               GTensorProgressFunc progress, gpointer progress_data,
                               GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                               gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_run_finish (GTensorModel *self, GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GHashTable *g_tensor_model_run_by_name (GTensorModel *self, GHashTable *inputs,
                                        GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_model_run_by_name_async (GTensorModel *self, GHashTable *inputs,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GHashTable *g_tensor_model_run_by_name_finish (GTensorModel *self, GAsyncResult *result,
                                               GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_run_values (GTensorModel *self, GHashTable *inputs,
                                      GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_model_run_values_async (GTensorModel *self, GHashTable *inputs,
                                      GCancellable *cancellable, GTensorProgressFunc progress,
                                      gpointer progress_data, GDestroyNotify progress_destroy,
                                      GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_run_values_finish (GTensorModel *self, GAsyncResult *result,
                                             GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GPtrArray *g_tensor_model_profile (GTensorModel *self, GHashTable *inputs,
                                   GCancellable *cancellable, GError **error);

G_END_DECLS
