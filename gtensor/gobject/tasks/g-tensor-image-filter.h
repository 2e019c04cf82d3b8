#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-image-task.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_IMAGE_FILTER:
 *
 * The #GType of #GTensorImageFilter.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_IMAGE_FILTER (g_tensor_image_filter_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorImageFilter, g_tensor_image_filter, G, TENSOR_IMAGE_FILTER,
                      GTensorImageTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorImageFilter *g_tensor_image_filter_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorImageFilter *g_tensor_image_filter_new_from_gfile (GFile *file, GCancellable *cancellable,
                                                          GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_filter_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                                 GTensorProgressFunc progress,
                                                 gpointer progress_data,
                                                 GDestroyNotify progress_destroy,
                                                 GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorImageFilter *g_tensor_image_filter_new_from_gfile_finish (GAsyncResult *result,
                                                                 GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_image_filter_apply (GTensorImageFilter *self, GTensor *image,
                                      GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_filter_apply_async (GTensorImageFilter *self, GTensor *image,
                                        GCancellable *cancellable, GTensorProgressFunc progress,
                                        gpointer progress_data, GDestroyNotify progress_destroy,
                                        GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_image_filter_apply_finish (GTensorImageFilter *self, GAsyncResult *result,
                                             GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_image_filter_apply_file (GTensorImageFilter *self, const char *path,
                                           GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_image_filter_apply_gfile (GTensorImageFilter *self, GFile *file,
                                            GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_image_filter_apply_gfile_async (GTensorImageFilter *self, GFile *file,
                                              GCancellable *cancellable,
                                              GTensorProgressFunc progress, gpointer progress_data,
                                              GDestroyNotify progress_destroy,
                                              GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_image_filter_apply_gfile_finish (GTensorImageFilter *self, GAsyncResult *result,
                                                   GError **error);

G_END_DECLS
