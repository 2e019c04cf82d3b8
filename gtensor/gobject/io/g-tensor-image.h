#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorImageMode:
 * @G_TENSOR_IMAGE_MODE_RGB: three channels; grey is repeated, and alpha is dropped
 * @G_TENSOR_IMAGE_MODE_GRAY: one channel of ITU-R BT.601 luma; alpha is dropped
 * @G_TENSOR_IMAGE_MODE_RGBA: four channels, not premultiplied; a missing alpha is 255
 * @G_TENSOR_IMAGE_MODE_RGB16: RGB as uint16, from 0 to 65535. Since: 1.1
 * @G_TENSOR_IMAGE_MODE_GRAY16: grey as uint16. Since: 1.1
 * @G_TENSOR_IMAGE_MODE_RGBA16: RGBA as uint16. Since: 1.1
 *
 * The channels and the depth to read from an image, whichever the file has. The first three give
 * uint8, and refuse a 16-bit image of which they would lose nearly all, such as a mask of labels.
 */
typedef enum
{
  G_TENSOR_IMAGE_MODE_RGB,
  G_TENSOR_IMAGE_MODE_GRAY,
  G_TENSOR_IMAGE_MODE_RGBA,
  G_TENSOR_IMAGE_MODE_RGB16,
  G_TENSOR_IMAGE_MODE_GRAY16,
  G_TENSOR_IMAGE_MODE_RGBA16,
} GTensorImageMode;

/**
 * GTensorImageFormat:
 * @G_TENSOR_IMAGE_FORMAT_AUTO: by the end of the file’s name: `.png`, `.jpg` or `.jpeg`
 * @G_TENSOR_IMAGE_FORMAT_PNG: lossless
 * @G_TENSOR_IMAGE_FORMAT_JPEG: lossy, and without alpha
 *
 * The format to save an image in.
 */
typedef enum
{
  G_TENSOR_IMAGE_FORMAT_AUTO,
  G_TENSOR_IMAGE_FORMAT_PNG,
  G_TENSOR_IMAGE_FORMAT_JPEG,
} GTensorImageFormat;

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_image_file (const char *path, GTensorImageMode mode, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_image_gfile (GFile *file, GTensorImageMode mode, gint64 max_pixels,
                                        GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_new_from_image_gfile_async (GFile *file, GTensorImageMode mode, gint64 max_pixels,
                                          GCancellable *cancellable, GTensorProgressFunc progress,
                                          gpointer progress_data, GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_image_gfile_finish (GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_save_image_to_file (GTensor *self, const char *path, GTensorImageFormat format,
                                      int quality, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_save_image_to_gfile (GTensor *self, GFile *file, GTensorImageFormat format,
                                       int quality, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_save_image_to_gfile_async (GTensor *self, GFile *file, GTensorImageFormat format,
                                         int quality, GCancellable *cancellable,
                                         GTensorProgressFunc progress, gpointer progress_data,
                                         GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_save_image_to_gfile_finish (GTensor *self, GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_pixbuf (gpointer pixbuf, GTensorImageMode mode, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gpointer g_tensor_to_pixbuf (GTensor *self, GError **error);

G_END_DECLS
