#include "gtensor/gobject/tasks/g-tensor-object-detector.h"

#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-object-detector
 * @title: GTensorObjectDetector
 * @short_description: From an image to boxes
 *
 * It runs ONNX files with the outputs of DETR, which are logits and boxes, or with the one output
 * of YOLO, in the layout of version 5, 8 or 10.
 */

/**
 * GTensorObjectDetector:
 *
 * A model that finds objects.
 *
 * Since: 1.1
 */
struct _GTensorObjectDetector
{
  GTensorImageTask parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorObjectDetector, g_tensor_object_detector, G_TYPE_TENSOR_IMAGE_TASK)

static void
g_tensor_object_detector_class_init (GTensorObjectDetectorClass *klass)
{
  /**
   * GTensorObjectDetector:labels:
   *
   * The name of each class, as in #GTensorImageClassifier:labels. A YOLO export has them in its
   * metadata.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (labels),
                         g_param_spec_boxed ("labels", NULL, NULL, G_TYPE_STRV, GT_OPTION_FLAGS));

  /**
   * GTensorObjectDetector:threshold:
   *
   * The score that an object must exceed.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (threshold),
                         g_param_spec_double ("threshold", NULL, NULL, 0, 1, 0.5, GT_OPTION_FLAGS));

  /**
   * GTensorObjectDetector:iou-threshold:
   *
   * For YOLO, a box is dropped if its intersection over union with a better one of its class
   * exceeds this.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (iou_threshold),
      g_param_spec_double ("iou-threshold", NULL, NULL, 0, 1, 0.7, GT_OPTION_FLAGS));
}

static void
g_tensor_object_detector_init (GTensorObjectDetector *self)
{
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_image_task_load (file, GT_OBJECT_DETECTOR, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_object_detector_new_from_file:
 * @path: (type filename): a model's folder, or its ONNX or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its folder gives. An error names the file that is at fault.
 *
 * Returns: (transfer full): the detector
 *
 * Since: 1.1
 */
GTensorObjectDetector *
g_tensor_object_detector_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_object_detector_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_object_detector_new_from_gfile:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_object_detector_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the detector
 *
 * Since: 1.1
 */
GTensorObjectDetector *
g_tensor_object_detector_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_image_task_wrap (G_TYPE_TENSOR_OBJECT_DETECTOR,
                             load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_object_detector_new_from_gfile_async:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_object_detector_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_object_detector_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                               GTensorProgressFunc progress, gpointer progress_data,
                                               GDestroyNotify progress_destroy,
                                               GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_object_detector_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_object_detector_new_from_gfile_async().
 *
 * Returns: (transfer full): the detector
 *
 * Since: 1.1
 */
GTensorObjectDetector *
g_tensor_object_detector_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_image_task_wrap (G_TYPE_TENSOR_OBJECT_DETECTOR,
                             gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_object_detector_detect:
 * @self: a detector
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Finds the objects in an image. Its alpha is ignored.
 *
 * Returns: (transfer container) (element-type GTensorDetection): the objects, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_object_detector_detect (GTensorObjectDetector *self, GTensor *image,
                                 GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self), NULL);
  g_return_val_if_fail (G_IS_TENSOR (image), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_DETECTION,
                              gt_image_task_call (self, image, cancellable, error));
}

/**
 * g_tensor_object_detector_detect_async:
 * @self: a detector
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_object_detector_detect() on a thread. It sees the image as it is now.
 *
 * Since: 1.1
 */
void
g_tensor_object_detector_detect_async (GTensorObjectDetector *self, GTensor *image,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self));
  g_return_if_fail (G_IS_TENSOR (image));

  gt_image_task_start (self, image, GT_ASYNC_CALL);
}

/**
 * g_tensor_object_detector_detect_finish:
 * @self: a detector
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_object_detector_detect_async().
 *
 * Returns: (transfer container) (element-type GTensorDetection): the objects, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_object_detector_detect_finish (GTensorObjectDetector *self, GAsyncResult *result,
                                        GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_DETECTION, gt_image_task_finish (self, result, error));
}

/**
 * g_tensor_object_detector_detect_file:
 * @self: a detector
 * @path: (type filename): an image file
 * @error: return location for an error
 *
 * Reads an image as g_tensor_new_from_image_file() does, and does
 * g_tensor_object_detector_detect().
 *
 * Returns: (transfer container) (element-type GTensorDetection): the objects, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_object_detector_detect_file (GTensorObjectDetector *self, const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_object_detector_detect_gfile (self, file, NULL, error) : NULL;
}

/**
 * g_tensor_object_detector_detect_gfile:
 * @self: a detector
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_object_detector_detect_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer container) (element-type GTensorDetection): the objects, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_object_detector_detect_gfile (GTensorObjectDetector *self, GFile *file,
                                       GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self), NULL);
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_DETECTION,
                              gt_image_task_call (self, file, cancellable, error));
}

/**
 * g_tensor_object_detector_detect_gfile_async:
 * @self: a detector
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_object_detector_detect_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_object_detector_detect_gfile_async (GTensorObjectDetector *self, GFile *file,
                                             GCancellable *cancellable,
                                             GTensorProgressFunc progress, gpointer progress_data,
                                             GDestroyNotify progress_destroy,
                                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self));
  g_return_if_fail (G_IS_FILE (file));

  gt_image_task_start (self, file, GT_ASYNC_CALL);
}

/**
 * g_tensor_object_detector_detect_gfile_finish:
 * @self: a detector
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_object_detector_detect_gfile_async().
 *
 * Returns: (transfer container) (element-type GTensorDetection): the objects, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_object_detector_detect_gfile_finish (GTensorObjectDetector *self, GAsyncResult *result,
                                              GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OBJECT_DETECTOR (self), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_DETECTION, gt_image_task_finish (self, result, error));
}
