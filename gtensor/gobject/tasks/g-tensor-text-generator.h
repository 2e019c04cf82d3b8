#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-generation-task.h"
#include "gtensor/gobject/tensor/g-tensor.h"
#include "gtensor/gobject/text/g-tensor-tokenizer.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_TEXT_GENERATOR:
 *
 * The #GType of #GTensorTextGenerator.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TEXT_GENERATOR (g_tensor_text_generator_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTextGenerator, g_tensor_text_generator, G, TENSOR_TEXT_GENERATOR,
                      GTensorGenerationTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorTextGenerator *g_tensor_text_generator_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextGenerator *
g_tensor_text_generator_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_generator_new_from_gfile_async (
    GFile *file, GCancellable *cancellable, GTensorProgressFunc progress, gpointer progress_data,
    GDestroyNotify progress_destroy, GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextGenerator *g_tensor_text_generator_new_from_gfile_finish (GAsyncResult *result,
                                                                     GError **error);

G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_text_generator_complete (GTensorTextGenerator *self, const char *prompt,
                                        GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_generator_complete_async (GTensorTextGenerator *self, const char *prompt,
                                             GCancellable *cancellable,
                                             GTensorProgressFunc progress, gpointer progress_data,
                                             GDestroyNotify progress_destroy,
                                             GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_text_generator_complete_finish (GTensorTextGenerator *self, GAsyncResult *result,
                                               GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensorMessage *g_tensor_text_generator_complete_full (GTensorTextGenerator *self,
                                                       const char *prompt,
                                                       GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_generator_complete_full_async (GTensorTextGenerator *self, const char *prompt,
                                                  GCancellable *cancellable,
                                                  GTensorProgressFunc progress,
                                                  gpointer progress_data,
                                                  GDestroyNotify progress_destroy,
                                                  GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorMessage *g_tensor_text_generator_complete_full_finish (GTensorTextGenerator *self,
                                                              GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_generator_score (GTensorTextGenerator *self, const char *text,
                                        GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_generator_score_async (GTensorTextGenerator *self, const char *text,
                                          GCancellable *cancellable, GTensorProgressFunc progress,
                                          gpointer progress_data, GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_generator_score_finish (GTensorTextGenerator *self, GAsyncResult *result,
                                               GError **error);

G_END_DECLS
