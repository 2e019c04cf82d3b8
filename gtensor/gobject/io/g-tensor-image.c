#include "gtensor/gobject/io/g-tensor-image.h"

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/images/image.h"
#include "gtensor/ops/dispatch/snapshot.h"

/**
 * SECTION:g-tensor-image
 * @title: Images
 * @short_description: Pixels as tensors
 *
 * An image is a uint8 tensor of sizes (height, width, channels), or a uint16 one if it is read in a
 * 16-bit mode. In a build without GdkPixbuf these functions fail with
 * %G_TENSOR_ERROR_NOT_SUPPORTED.
 *
 * Pixbufs are declared as plain objects, so that no program needs GdkPixbuf’s headers or typelib
 * unless it uses them itself.
 */

G_STATIC_ASSERT ((int) G_TENSOR_IMAGE_MODE_RGBA16 == (int) GT_IMAGE_RGBA16);
G_STATIC_ASSERT ((int) G_TENSOR_IMAGE_FORMAT_JPEG == (int) GT_IMAGE_JPEG);

/* What an asynchronous read or save works with. */
typedef struct
{
  GFile *file;
  GtImageMode mode;
  gint64 max_pixels;
  GtSnapshot *image;
  GtImageFormat format;
  int quality;
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_object_unref (request->file);
  gt_unref (request->image);
  g_free (request);
}

/**
 * g_tensor_new_from_image_file:
 * @path: (type filename): PNG, TIFF or any format that GdkPixbuf reads, of at most 2²⁸ pixels
 * @mode: the channels wanted
 * @error: return location for an error
 *
 * Reads an image, turned upright by its EXIF orientation. The content decides the format.
 *
 * Returns: (transfer full): the image
 */
GTensor *
g_tensor_new_from_image_file (const char *path, GTensorImageMode mode, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_new_from_image_gfile (file, mode, 0, NULL, error) : NULL;
}

/**
 * g_tensor_new_from_image_gfile:
 * @file: any file that GIO can read
 * @mode: the channels wanted
 * @max_pixels: the most pixels wanted, or 0 for all
 * @cancellable: (nullable): a way to cancel
 * @error: return location for an error
 *
 * Reads an image as g_tensor_new_from_image_file() does. One of more than @max_pixels is shrunk as
 * it is decoded, keeping its proportions, which for a JPEG file saves time and memory.
 *
 * Returns: (transfer full): the image
 */
GTensor *
g_tensor_new_from_image_gfile (GFile *file, GTensorImageMode mode, gint64 max_pixels,
                               GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_tensor_wrap (
      gt_image_read (file, (GtImageMode) mode, max_pixels, &(GtProgress){ cancellable }, error));
}

static gpointer
run_read (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;

  return gt_image_read (request->file, request->mode, request->max_pixels, progress, error);
}

static const GtJobClass read_job = {
  .run = run_read,
  .free_data = request_free,
  .free_result = gt_unref,
};

/**
 * g_tensor_new_from_image_gfile_async:
 * @file: any file that GIO can read
 * @mode: the channels wanted
 * @max_pixels: the most pixels wanted, or 0 for all
 * @cancellable: (nullable): a way to cancel
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far the call is
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: data for @callback
 *
 * Does g_tensor_new_from_image_gfile() on a thread.
 */
void
g_tensor_new_from_image_gfile_async (GFile *file, GTensorImageMode mode, gint64 max_pixels,
                                     GCancellable *cancellable, GTensorProgressFunc progress,
                                     gpointer progress_data, GDestroyNotify progress_destroy,
                                     GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  Request request = { g_object_ref (file), (GtImageMode) mode, max_pixels };
  gt_job_start (&read_job, NULL, g_memdup2 (&request, sizeof request), GT_ASYNC_CALL);
}

/**
 * g_tensor_new_from_image_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_new_from_image_gfile_async().
 *
 * Returns: (transfer full): the image
 */
GTensor *
g_tensor_new_from_image_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_tensor_wrap (gt_job_finish (&read_job, NULL, result, error));
}

static GObject *
copy_pixels (GTensor *self, const char *operation, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  GObject *pixbuf = gt_image_to_pixbuf (core, error);

  return gt_checked (pixbuf != NULL, operation, error) ? pixbuf : NULL;
}

/**
 * g_tensor_save_image_to_file:
 * @self: an image, or a grey one of sizes (height, width)
 * @path: (type filename): the file to make or replace
 * @format: the format
 * @quality: for JPEG, from 1 to 100, or 0 for the default of 90
 * @error: return location for an error
 *
 * Saves an image atomically. Grey is saved as RGB.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_save_image_to_file (GTensor *self, const char *path, GTensorImageFormat format,
                             int quality, GError **error)
{
  g_return_val_if_fail (path != NULL, FALSE);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL && g_tensor_save_image_to_gfile (self, file, format, quality, NULL, error);
}

/**
 * g_tensor_save_image_to_gfile:
 * @self: an image, or a grey one of sizes (height, width)
 * @file: the file to make or replace
 * @format: the format
 * @quality: for JPEG, from 1 to 100, or 0 for the default of 90
 * @cancellable: (nullable): a way to cancel
 * @error: return location for an error
 *
 * Saves an image to any place where GIO can make and rename a file.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_save_image_to_gfile (GTensor *self, GFile *file, GTensorImageFormat format, int quality,
                              GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_FILE (file), FALSE);

  g_autoptr (GObject) pixbuf = copy_pixels (self, "save_image", error);
  return pixbuf != NULL
         && gt_image_write (pixbuf, file, (GtImageFormat) format, quality,
                            &(GtProgress){ cancellable }, error);
}

static gpointer
run_save (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;
  g_autoptr (GtTensor) image = gt_snapshot_get (request->image, error);
  g_autoptr (GObject) pixbuf = image != NULL ? gt_image_to_pixbuf (image, error) : NULL;

  return GINT_TO_POINTER (gt_checked (pixbuf != NULL, "save_image", error)
                          && gt_image_write (pixbuf, request->file, request->format,
                                             request->quality, progress, error));
}

static const GtJobClass save_job = {
  .run = run_save,
  .free_data = request_free,
  .is_irreversible = TRUE,
};

/**
 * g_tensor_save_image_to_gfile_async:
 * @self: an image, or a grey one of sizes (height, width)
 * @file: the file to make or replace
 * @format: the format
 * @quality: for JPEG, from 1 to 100, or 0 for the default of 90
 * @cancellable: (nullable): a way to cancel
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far the call is
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: data for @callback
 *
 * Saves the pixels as they are now, on a thread. The encoders do not tell how far they are, so
 * @progress hears only of the end.
 */
void
g_tensor_save_image_to_gfile_async (GTensor *self, GFile *file, GTensorImageFormat format,
                                    int quality, GCancellable *cancellable,
                                    GTensorProgressFunc progress, gpointer progress_data,
                                    GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                    gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR (self) && G_IS_FILE (file));

  GError *error = NULL;
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  GtSnapshot *image = gt_image_check (core, &error) ? gt_snapshot_new (core, &error) : NULL;
  if (!gt_checked (image != NULL, "save_image", &error))
    {
      gt_job_refuse (&save_job, self, error, GT_ASYNC_CALL);
      return;
    }

  Request request = { g_object_ref (file), .image = image, (GtImageFormat) format, quality };
  gt_job_start (&save_job, self, g_memdup2 (&request, sizeof request), GT_ASYNC_CALL);
}

/**
 * g_tensor_save_image_to_gfile_finish:
 * @self: an image
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_save_image_to_gfile_async(). If it fails, also by a cancel, the old file stands.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_save_image_to_gfile_finish (GTensor *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&save_job, self, result, error) != NULL;
}

/**
 * g_tensor_new_from_pixbuf:
 * @pixbuf: (type GObject.Object) (not nullable): a `GdkPixbuf`
 * @mode: the channels wanted
 * @error: return location for an error
 *
 * Copies the pixels of a pixbuf.
 *
 * Returns: (transfer full): the image
 */
GTensor *
g_tensor_new_from_pixbuf (gpointer pixbuf, GTensorImageMode mode, GError **error)
{
  g_return_val_if_fail (G_IS_OBJECT (pixbuf), NULL);

  return gt_tensor_wrap_result (gt_image_from_pixbuf (pixbuf, (GtImageMode) mode, error),
                                "new_from_pixbuf", error);
}

/**
 * g_tensor_to_pixbuf:
 * @self: an image, or a grey one of sizes (height, width)
 * @error: return location for an error
 *
 * Copies an image into a pixbuf, which has alpha if the image has four channels.
 *
 * Returns: (transfer full) (type GObject.Object) (not nullable): a `GdkPixbuf`
 */
gpointer
g_tensor_to_pixbuf (GTensor *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  return copy_pixels (self, "to_pixbuf", error);
}
