#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-prediction.h"
#include "gtensor/gobject/tasks/g-tensor-text-task.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_TEXT_CLASSIFIER:
 *
 * The #GType of #GTensorTextClassifier.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TEXT_CLASSIFIER (g_tensor_text_classifier_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTextClassifier, g_tensor_text_classifier, G, TENSOR_TEXT_CLASSIFIER,
                      GTensorTextTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorTextClassifier *g_tensor_text_classifier_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextClassifier *
g_tensor_text_classifier_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_classifier_new_from_gfile_async (
    GFile *file, GCancellable *cancellable, GTensorProgressFunc progress, gpointer progress_data,
    GDestroyNotify progress_destroy, GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextClassifier *g_tensor_text_classifier_new_from_gfile_finish (GAsyncResult *result,
                                                                       GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_text_classifier_classify (GTensorTextClassifier *self, const char *text,
                                              const char *pair, GCancellable *cancellable,
                                              GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_classifier_classify_async (GTensorTextClassifier *self, const char *text,
                                              const char *pair, GCancellable *cancellable,
                                              GTensorProgressFunc progress, gpointer progress_data,
                                              GDestroyNotify progress_destroy,
                                              GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_text_classifier_classify_finish (GTensorTextClassifier *self,
                                                     GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_classifier_score (GTensorTextClassifier *self, const char *const *texts,
                                         gsize n_texts, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_classifier_score_async (GTensorTextClassifier *self, const char *const *texts,
                                           gsize n_texts, GCancellable *cancellable,
                                           GTensorProgressFunc progress, gpointer progress_data,
                                           GDestroyNotify progress_destroy,
                                           GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_classifier_score_finish (GTensorTextClassifier *self, GAsyncResult *result,
                                                GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_text_classifier_rank (GTensorTextClassifier *self, const char *query,
                                          const char *const *texts, gsize n_texts,
                                          GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_classifier_rank_async (GTensorTextClassifier *self, const char *query,
                                          const char *const *texts, gsize n_texts,
                                          GCancellable *cancellable, GTensorProgressFunc progress,
                                          gpointer progress_data, GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_text_classifier_rank_finish (GTensorTextClassifier *self, GAsyncResult *result,
                                                 GError **error);

G_END_DECLS
