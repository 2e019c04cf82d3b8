#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_SYNTHESIZER:
 *
 * The #GType of #GTensorSynthesizer.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_SYNTHESIZER (g_tensor_synthesizer_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorSynthesizer, g_tensor_synthesizer, G, TENSOR_SYNTHESIZER, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorSynthesizer *g_tensor_synthesizer_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorSynthesizer *g_tensor_synthesizer_new_from_gfile (GFile *file, GCancellable *cancellable,
                                                         GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_synthesizer_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                                GTensorProgressFunc progress,
                                                gpointer progress_data,
                                                GDestroyNotify progress_destroy,
                                                GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorSynthesizer *g_tensor_synthesizer_new_from_gfile_finish (GAsyncResult *result,
                                                                GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_synthesizer_speak (GTensorSynthesizer *self, const char *text,
                                     GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_synthesizer_speak_async (GTensorSynthesizer *self, const char *text,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_synthesizer_speak_finish (GTensorSynthesizer *self, GAsyncResult *result,
                                            GError **error);

G_END_DECLS
