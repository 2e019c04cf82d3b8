#include "gtensor/gobject/tasks/g-tensor-image-classifier.h"

#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-image-classifier
 * @title: GTensorImageClassifier
 * @short_description: From an image to classes
 *
 * For a bare ONNX file, it crops the centre to the network's size or else 224, and normalises
 * colour as is usual for ImageNet.
 */

/**
 * GTensorImageClassifier:
 *
 * A model that classifies images.
 *
 * Since: 1.1
 */
struct _GTensorImageClassifier
{
  GTensorImageTask parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorImageClassifier, g_tensor_image_classifier, G_TYPE_TENSOR_IMAGE_TASK)

static void
g_tensor_image_classifier_class_init (GTensorImageClassifierClass *klass)
{
  /**
   * GTensorImageClassifier:labels:
   *
   * The name of each class. It comes from `config.json`, or else from a `labels.txt` with one on
   * each line. If it is empty, classes are called `LABEL_0` and so on.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (labels),
                         g_param_spec_boxed ("labels", NULL, NULL, G_TYPE_STRV, GT_OPTION_FLAGS));

  /**
   * GTensorImageClassifier:top-k:
   *
   * How many classes a call gives, or 0 for all.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (top_k),
                         g_param_spec_int ("top-k", NULL, NULL, 0, G_MAXINT, 5, GT_OPTION_FLAGS));
}

static void
g_tensor_image_classifier_init (GTensorImageClassifier *self)
{
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_image_task_load (file, GT_IMAGE_CLASSIFIER, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_image_classifier_new_from_file:
 * @path: (type filename): a model's folder, or its ONNX or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its folder gives. An error names the file that is at fault.
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorImageClassifier *
g_tensor_image_classifier_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_image_classifier_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_image_classifier_new_from_gfile:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_image_classifier_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorImageClassifier *
g_tensor_image_classifier_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_image_task_wrap (G_TYPE_TENSOR_IMAGE_CLASSIFIER,
                             load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_image_classifier_new_from_gfile_async:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_classifier_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_image_classifier_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                                GTensorProgressFunc progress,
                                                gpointer progress_data,
                                                GDestroyNotify progress_destroy,
                                                GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_image_classifier_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_classifier_new_from_gfile_async().
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorImageClassifier *
g_tensor_image_classifier_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_image_task_wrap (G_TYPE_TENSOR_IMAGE_CLASSIFIER,
                             gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_image_classifier_classify:
 * @self: a classifier
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Classifies an image. Its alpha is ignored.
 *
 * Returns: (transfer container) (element-type GTensorPrediction): the #GTensorImageClassifier:top-k
 * best classes, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_image_classifier_classify (GTensorImageClassifier *self, GTensor *image,
                                    GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self), NULL);
  g_return_val_if_fail (G_IS_TENSOR (image), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_PREDICTION,
                              gt_image_task_call (self, image, cancellable, error));
}

/**
 * g_tensor_image_classifier_classify_async:
 * @self: a classifier
 * @image: uint8, of sizes (height, width) or (height, width, 1, 3 or 4)
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_classifier_classify() on a thread. It sees the image as it is now.
 *
 * Since: 1.1
 */
void
g_tensor_image_classifier_classify_async (GTensorImageClassifier *self, GTensor *image,
                                          GCancellable *cancellable, GTensorProgressFunc progress,
                                          gpointer progress_data, GDestroyNotify progress_destroy,
                                          GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self));
  g_return_if_fail (G_IS_TENSOR (image));

  gt_image_task_start (self, image, GT_ASYNC_CALL);
}

/**
 * g_tensor_image_classifier_classify_finish:
 * @self: a classifier
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_classifier_classify_async().
 *
 * Returns: (transfer container) (element-type GTensorPrediction): the #GTensorImageClassifier:top-k
 * best classes, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_image_classifier_classify_finish (GTensorImageClassifier *self, GAsyncResult *result,
                                           GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_PREDICTION, gt_image_task_finish (self, result, error));
}

/**
 * g_tensor_image_classifier_classify_file:
 * @self: a classifier
 * @path: (type filename): an image file
 * @error: return location for an error
 *
 * Reads an image as g_tensor_new_from_image_file() does, and does
 * g_tensor_image_classifier_classify().
 *
 * Returns: (transfer container) (element-type GTensorPrediction): the #GTensorImageClassifier:top-k
 * best classes, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_image_classifier_classify_file (GTensorImageClassifier *self, const char *path,
                                         GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_image_classifier_classify_gfile (self, file, NULL, error) : NULL;
}

/**
 * g_tensor_image_classifier_classify_gfile:
 * @self: a classifier
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_image_classifier_classify_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer container) (element-type GTensorPrediction): the #GTensorImageClassifier:top-k
 * best classes, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_image_classifier_classify_gfile (GTensorImageClassifier *self, GFile *file,
                                          GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self), NULL);
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_PREDICTION,
                              gt_image_task_call (self, file, cancellable, error));
}

/**
 * g_tensor_image_classifier_classify_gfile_async:
 * @self: a classifier
 * @file: an image file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_image_classifier_classify_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_image_classifier_classify_gfile_async (GTensorImageClassifier *self, GFile *file,
                                                GCancellable *cancellable,
                                                GTensorProgressFunc progress,
                                                gpointer progress_data,
                                                GDestroyNotify progress_destroy,
                                                GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self));
  g_return_if_fail (G_IS_FILE (file));

  gt_image_task_start (self, file, GT_ASYNC_CALL);
}

/**
 * g_tensor_image_classifier_classify_gfile_finish:
 * @self: a classifier
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_image_classifier_classify_gfile_async().
 *
 * Returns: (transfer container) (element-type GTensorPrediction): the #GTensorImageClassifier:top-k
 * best classes, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_image_classifier_classify_gfile_finish (GTensorImageClassifier *self, GAsyncResult *result,
                                                 GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_IMAGE_CLASSIFIER (self), NULL);

  return gt_predictions_wrap (G_TYPE_TENSOR_PREDICTION, gt_image_task_finish (self, result, error));
}
