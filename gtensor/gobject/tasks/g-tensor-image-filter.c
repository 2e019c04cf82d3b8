#include "gtensor/gobject/tasks/g-tensor-image-filter.h"

#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-image-filter
 * @title: GTensorImageFilter
 * @short_description: From an image to an image
 *
 * It runs ONNX files that upscale, denoise or restyle an image, or make a mask of it. A large image
 * goes through in overlapping tiles, if trial runs show that the network gives the same result that
 * way.
 *
 * If #GTensorImageTask:input-width or #GTensorImageTask:input-height is set, the image is resized
 * to that instead, and the result back.
 */

/**
 * GTensorImageFilter:
 *
 * A model that filters images.
 *
 * Since: 1.1
 */
struct _GTensorImageFilter
{
  GTensorImageTask parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorImageFilter, g_tensor_image_filter, G_TYPE_TENSOR_IMAGE_TASK)

static void
g_tensor_image_filter_class_init (GTensorImageFilterClass *klass)
{
  /**
   * GTensorImageFilter:tile-size:
   *
   * The side of a tile without its overlap, or 0 to choose it. A size that the network fixes
   * overrides it.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (tile_size),
      g_param_spec_int ("tile-size", NULL, NULL, 0, GT_MAX_INPUT_SIDE, 0, GT_OPTION_FLAGS));

  /**
   * GTensorImageFilter:tile-overlap:
   *
   * How many pixels at each edge of a tile are only context, or -1 to measure what the network
   * needs. Setting it forces tiles on any network, which may then show seams.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (tile_overlap),
      g_param_spec_int ("tile-overlap", NULL, NULL, -1, GT_MAX_INPUT_SIDE, -1, GT_OPTION_FLAGS));

  /**
   * GTensorImageFilter:mask-as-alpha:
   *
   * Whether the result is the image with the mask as its alpha, and not the mask.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (mask_as_alpha),
      g_param_spec_boolean ("mask-as-alpha", NULL, NULL, FALSE, GT_OPTION_FLAGS));
}

static void
g_tensor_image_filter_init (GTensorImageFilter *self)
{
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_image_task_load (file, GT_IMAGE_FILTER, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_image_filter_new_from_file:
 * @path: (type filename): a model's folder, or its ONNX or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its folder gives. An error names the file that is at fault.
 *
 * Returns: (transfer full): the filter
 *
 * Since: 1.1
 */
GTensorImageFilter *
g_tensor_image_filter_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_image_filter_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_image_filter_new_from_gfile:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_image_filter_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the filter
 *
 * Since: 1.1
 */
GTensorImageFilter *
g_tensor_image_filter_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_image_task_wrap (G_TYPE_TENSOR_IMAGE_FILTER,
                             load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_image_filter_new_from_gfile_async:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_filter_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_image_filter_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                            GTensorProgressFunc progress, gpointer progress_data,
                                            GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_image_filter_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_filter_new_from_gfile_async().
 *
 * Returns: (transfer full): the filter
 *
 * Since: 1.1
 */
GTensorImageFilter *
g_tensor_image_filter_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_image_task_wrap (G_TYPE_TENSOR_IMAGE_FILTER,
                             gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_image_filter_apply:
 * @self: a filter
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Filters an image. A picture keeps the image's alpha, and a grey network changes only the
 * brightness of a colour image. A mask has one channel, and the image's size.
 *
 * Returns: (transfer full): uint8, of sizes (height, width, channels)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_image_filter_apply (GTensorImageFilter *self, GTensor *image, GCancellable *cancellable,
                             GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_FILTER (self), NULL);
  g_return_val_if_fail (G_IS_TENSOR (image), NULL);

  return gt_tensor_wrap (gt_image_task_call (self, image, cancellable, error));
}

/**
 * g_tensor_image_filter_apply_async:
 * @self: a filter
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_filter_apply() on a thread. It sees the image as it is now.
 *
 * Since: 1.1
 */
void
g_tensor_image_filter_apply_async (GTensorImageFilter *self, GTensor *image,
                                   GCancellable *cancellable, GTensorProgressFunc progress,
                                   gpointer progress_data, GDestroyNotify progress_destroy,
                                   GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_IMAGE_FILTER (self));
  g_return_if_fail (G_IS_TENSOR (image));

  gt_image_task_start (self, image, GT_ASYNC_CALL);
}

/**
 * g_tensor_image_filter_apply_finish:
 * @self: a filter
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_filter_apply_async().
 *
 * Returns: (transfer full): uint8, of sizes (height, width, channels)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_image_filter_apply_finish (GTensorImageFilter *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_FILTER (self), NULL);

  return gt_tensor_wrap (gt_image_task_finish (self, result, error));
}

/**
 * g_tensor_image_filter_apply_file:
 * @self: a filter
 * @path: (type filename): an image file
 * @error: return location for an error
 *
 * Reads an image as g_tensor_new_from_image_file() does, and does g_tensor_image_filter_apply().
 *
 * Returns: (transfer full): uint8, of sizes (height, width, channels)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_image_filter_apply_file (GTensorImageFilter *self, const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_image_filter_apply_gfile (self, file, NULL, error) : NULL;
}

/**
 * g_tensor_image_filter_apply_gfile:
 * @self: a filter
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_image_filter_apply_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): uint8, of sizes (height, width, channels)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_image_filter_apply_gfile (GTensorImageFilter *self, GFile *file, GCancellable *cancellable,
                                   GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_FILTER (self), NULL);
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_tensor_wrap (gt_image_task_call (self, file, cancellable, error));
}

/**
 * g_tensor_image_filter_apply_gfile_async:
 * @self: a filter
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_filter_apply_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_image_filter_apply_gfile_async (GTensorImageFilter *self, GFile *file,
                                         GCancellable *cancellable, GTensorProgressFunc progress,
                                         gpointer progress_data, GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_IMAGE_FILTER (self));
  g_return_if_fail (G_IS_FILE (file));

  gt_image_task_start (self, file, GT_ASYNC_CALL);
}

/**
 * g_tensor_image_filter_apply_gfile_finish:
 * @self: a filter
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_filter_apply_gfile_async().
 *
 * Returns: (transfer full): uint8, of sizes (height, width, channels)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_image_filter_apply_gfile_finish (GTensorImageFilter *self, GAsyncResult *result,
                                          GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_FILTER (self), NULL);

  return gt_tensor_wrap (gt_image_task_finish (self, result, error));
}
