#include "gtensor/gobject/tasks/g-tensor-text-classifier.h"

#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-text-classifier
 * @title: GTensorTextClassifier
 * @short_description: From a text or a pair to classes
 *
 * It runs models for sequence classification, such as of sentiment, and cross-encoders that rank
 * texts for a query.
 */

/**
 * GTensorTextClassifier:
 *
 * A model that classifies texts.
 *
 * Since: 1.1
 */
struct _GTensorTextClassifier
{
  GTensorTextTask parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorTextClassifier, g_tensor_text_classifier, G_TYPE_TENSOR_TEXT_TASK)

static void
g_tensor_text_classifier_class_init (GTensorTextClassifierClass *klass)
{
  /**
   * GTensorTextClassifier:labels:
   *
   * The name of each class. It comes from `config.json`, or else from a `labels.txt` with one on
   * each line. If it is empty, classes are called `LABEL_0` and so on.
   *
   * Since: 1.1
   */
  gt_text_task_install (klass, GT_TEXT_OPTION (labels),
                        g_param_spec_boxed ("labels", NULL, NULL, G_TYPE_STRV, GT_OPTION_FLAGS));

  /**
   * GTensorTextClassifier:score-function:
   *
   * How logits become scores. A folder chooses it as transformers' pipeline does.
   *
   * Since: 1.1
   */
  gt_text_task_install (klass, GT_TEXT_OPTION (score_function),
                        g_param_spec_enum ("score-function", NULL, NULL,
                                           G_TYPE_TENSOR_SCORE_FUNCTION,
                                           G_TENSOR_SCORE_FUNCTION_AUTO, GT_OPTION_FLAGS));
}

static void
g_tensor_text_classifier_init (GTensorTextClassifier *self)
{
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_text_task_load (file, GT_TEXT_CLASSIFIER, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_text_classifier_new_from_file:
 * @path: (type filename): a model's folder, or its ONNX or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its folder gives. An error names the file that is at fault.
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorTextClassifier *
g_tensor_text_classifier_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_text_classifier_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_text_classifier_new_from_gfile:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_text_classifier_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorTextClassifier *
g_tensor_text_classifier_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_text_task_wrap (G_TYPE_TENSOR_TEXT_CLASSIFIER,
                            load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_text_classifier_new_from_gfile_async:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_classifier_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_classifier_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                               GTensorProgressFunc progress, gpointer progress_data,
                                               GDestroyNotify progress_destroy,
                                               GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_text_classifier_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_classifier_new_from_gfile_async().
 *
 * Returns: (transfer full): the classifier
 *
 * Since: 1.1
 */
GTensorTextClassifier *
g_tensor_text_classifier_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_text_task_wrap (G_TYPE_TENSOR_TEXT_CLASSIFIER,
                            gt_job_finish (&load_job, NULL, result, error));
}

static GtTexts
one_or_two (const char *const *text, const char *const *pair)
{
  return *pair != NULL ? (GtTexts){ pair, 1, *text } : (GtTexts){ text, 1 };
}

/**
 * g_tensor_text_classifier_classify:
 * @self: a classifier
 * @text: a text
 * @pair: (nullable): a second one, for a model that compares two
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Classifies a text, or a pair.
 *
 * Returns: (transfer container) (element-type GTensorPrediction): every class, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_text_classifier_classify (GTensorTextClassifier *self, const char *text, const char *pair,
                                   GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);
  g_return_val_if_fail (text != NULL, NULL);

  return gt_text_task_call (self, GT_TEXT_CLASSIFY, one_or_two (&text, &pair), cancellable, error);
}

/**
 * g_tensor_text_classifier_classify_async:
 * @self: a classifier
 * @text: a text
 * @pair: (nullable): a second one, for a model that compares two
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_classifier_classify() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_classifier_classify_async (GTensorTextClassifier *self, const char *text,
                                         const char *pair, GCancellable *cancellable,
                                         GTensorProgressFunc progress, gpointer progress_data,
                                         GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self));
  g_return_if_fail (text != NULL);

  gt_text_task_start (self, GT_TEXT_CLASSIFY, one_or_two (&text, &pair), GT_ASYNC_CALL);
}

/**
 * g_tensor_text_classifier_classify_finish:
 * @self: a classifier
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_classifier_classify_async().
 *
 * Returns: (transfer container) (element-type GTensorPrediction): every class, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_text_classifier_classify_finish (GTensorTextClassifier *self, GAsyncResult *result,
                                          GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);

  return gt_text_task_finish (self, GT_TEXT_CLASSIFY, result, error);
}

/**
 * g_tensor_text_classifier_score:
 * @self: a classifier
 * @texts: (array length=n_texts): the texts
 * @n_texts: how many there are
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Classifies many texts at once.
 *
 * Returns: (transfer full): float32, with a row for each text and a column for each class
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_classifier_score (GTensorTextClassifier *self, const char *const *texts,
                                gsize n_texts, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);

  return gt_text_task_call (self, GT_TEXT_SCORE, (GtTexts){ texts, n_texts }, cancellable, error);
}

/**
 * g_tensor_text_classifier_score_async:
 * @self: a classifier
 * @texts: (array length=n_texts): the texts
 * @n_texts: how many there are
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_classifier_score() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_classifier_score_async (GTensorTextClassifier *self, const char *const *texts,
                                      gsize n_texts, GCancellable *cancellable,
                                      GTensorProgressFunc progress, gpointer progress_data,
                                      GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                      gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self));

  gt_text_task_start (self, GT_TEXT_SCORE, (GtTexts){ texts, n_texts }, GT_ASYNC_CALL);
}

/**
 * g_tensor_text_classifier_score_finish:
 * @self: a classifier
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_classifier_score_async().
 *
 * Returns: (transfer full): float32, with a row for each text and a column for each class
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_classifier_score_finish (GTensorTextClassifier *self, GAsyncResult *result,
                                       GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);

  return gt_text_task_finish (self, GT_TEXT_SCORE, result, error);
}

/**
 * g_tensor_text_classifier_rank:
 * @self: a classifier
 * @query: what is searched for
 * @texts: (array length=n_texts): the texts
 * @n_texts: how many there are
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Scores the pair of @query and each text, by the model's only class or the second of two.
 *
 * Returns: (transfer container) (element-type GTensorPrediction): one for each text, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_text_classifier_rank (GTensorTextClassifier *self, const char *query,
                               const char *const *texts, gsize n_texts, GCancellable *cancellable,
                               GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);
  g_return_val_if_fail (query != NULL, NULL);

  return gt_text_task_call (self, GT_TEXT_RANK, (GtTexts){ texts, n_texts, query }, cancellable,
                            error);
}

/**
 * g_tensor_text_classifier_rank_async:
 * @self: a classifier
 * @query: what is searched for
 * @texts: (array length=n_texts): the texts
 * @n_texts: how many there are
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_classifier_rank() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_classifier_rank_async (GTensorTextClassifier *self, const char *query,
                                     const char *const *texts, gsize n_texts,
                                     GCancellable *cancellable, GTensorProgressFunc progress,
                                     gpointer progress_data, GDestroyNotify progress_destroy,
                                     GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self));
  g_return_if_fail (query != NULL);

  gt_text_task_start (self, GT_TEXT_RANK, (GtTexts){ texts, n_texts, query }, GT_ASYNC_CALL);
}

/**
 * g_tensor_text_classifier_rank_finish:
 * @self: a classifier
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_classifier_rank_async().
 *
 * Returns: (transfer container) (element-type GTensorPrediction): one for each text, the best first
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_text_classifier_rank_finish (GTensorTextClassifier *self, GAsyncResult *result,
                                      GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_CLASSIFIER (self), NULL);

  return gt_text_task_finish (self, GT_TEXT_RANK, result, error);
}
