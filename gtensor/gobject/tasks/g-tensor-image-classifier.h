#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-image-task.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_IMAGE_CLASSIFIER:
 *
 * The #GType of #GTensorImageClassifier.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_IMAGE_CLASSIFIER (g_tensor_image_classifier_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorImageClassifier, g_tensor_image_classifier, G, TENSOR_IMAGE_CLASSIFIER,
                      GTensorImageTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorImageClassifier *g_tensor_image_classifier_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorImageClassifier *
g_tensor_image_classifier_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_classifier_new_from_gfile_async (
    GFile *file, GCancellable *cancellable, GTensorProgressFunc progress, gpointer progress_data,
    GDestroyNotify progress_destroy, GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorImageClassifier *g_tensor_image_classifier_new_from_gfile_finish (GAsyncResult *result,
                                                                         GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_image_classifier_classify (GTensorImageClassifier *self, GTensor *image,
                                               GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_classifier_classify_async (GTensorImageClassifier *self, GTensor *image,
                                               GCancellable *cancellable,
                                               GTensorProgressFunc progress, gpointer progress_data,
                                               GDestroyNotify progress_destroy,
                                               GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_image_classifier_classify_finish (GTensorImageClassifier *self,
                                                      GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_image_classifier_classify_file (GTensorImageClassifier *self, const char *path,
                                                    GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_image_classifier_classify_gfile (GTensorImageClassifier *self, GFile *file,
                                                     GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_classifier_classify_gfile_async (
    GTensorImageClassifier *self, GFile *file, GCancellable *cancellable,
    GTensorProgressFunc progress, gpointer progress_data, GDestroyNotify progress_destroy,
    GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_image_classifier_classify_gfile_finish (GTensorImageClassifier *self,
                                                            GAsyncResult *result, GError **error);

G_END_DECLS
