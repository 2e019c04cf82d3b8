#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-detection.h"
#include "gtensor/gobject/tasks/g-tensor-image-task.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_OBJECT_DETECTOR:
 *
 * The #GType of #GTensorObjectDetector.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_OBJECT_DETECTOR (g_tensor_object_detector_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorObjectDetector, g_tensor_object_detector, G, TENSOR_OBJECT_DETECTOR,
                      GTensorImageTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorObjectDetector *g_tensor_object_detector_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorObjectDetector *
g_tensor_object_detector_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_object_detector_new_from_gfile_async (
    GFile *file, GCancellable *cancellable, GTensorProgressFunc progress, gpointer progress_data,
    GDestroyNotify progress_destroy, GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorObjectDetector *g_tensor_object_detector_new_from_gfile_finish (GAsyncResult *result,
                                                                       GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_object_detector_detect (GTensorObjectDetector *self, GTensor *image,
                                            GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_object_detector_detect_async (GTensorObjectDetector *self, GTensor *image,
                                            GCancellable *cancellable, GTensorProgressFunc progress,
                                            gpointer progress_data, GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_object_detector_detect_finish (GTensorObjectDetector *self,
                                                   GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_object_detector_detect_file (GTensorObjectDetector *self, const char *path,
                                                 GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_object_detector_detect_gfile (GTensorObjectDetector *self, GFile *file,
                                                  GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_object_detector_detect_gfile_async (GTensorObjectDetector *self, GFile *file,
                                                  GCancellable *cancellable,
                                                  GTensorProgressFunc progress,
                                                  gpointer progress_data,
                                                  GDestroyNotify progress_destroy,
                                                  GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GPtrArray *g_tensor_object_detector_detect_gfile_finish (GTensorObjectDetector *self,
                                                         GAsyncResult *result, GError **error);

G_END_DECLS
