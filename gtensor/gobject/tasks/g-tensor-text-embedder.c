#include "gtensor/gobject/tasks/g-tensor-text-embedder.h"

#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-text-embedder
 * @title: GTensorTextEmbedder
 * @short_description: From texts to vectors
 *
 * The dot product of two embeddings is their cosine similarity, which is high for texts of like
 * meaning. A folder of sentence-transformers gives the pooling, the limit of length, and any prompt
 * and further layers.
 */

/**
 * GTensorTextEmbedder:
 *
 * A model that embeds texts.
 *
 * Since: 1.1
 */
struct _GTensorTextEmbedder
{
  GTensorTextTask parent_instance;
};

G_DEFINE_FINAL_TYPE (GTensorTextEmbedder, g_tensor_text_embedder, G_TYPE_TENSOR_TEXT_TASK)

G_STATIC_ASSERT ((int) G_TENSOR_POOLING_LAST == (int) GT_POOLING_LAST);

static void
g_tensor_text_embedder_class_init (GTensorTextEmbedderClass *klass)
{
  /**
   * GTensorTextEmbedder:pooling:
   *
   * How the vectors of a text's tokens become one. It does not matter to a network that pools them
   * itself.
   *
   * Since: 1.1
   */
  gt_text_task_install (klass, GT_TEXT_OPTION (pooling),
                        g_param_spec_enum ("pooling", NULL, NULL, G_TYPE_TENSOR_POOLING,
                                           G_TENSOR_POOLING_MEAN, GT_OPTION_FLAGS));
}

static void
g_tensor_text_embedder_init (GTensorTextEmbedder *self)
{
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_text_task_load (file, GT_TEXT_ENCODER, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_text_embedder_new_from_file:
 * @path: (type filename): a model's folder, or its ONNX or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its folder gives. An error names the file that is at fault.
 *
 * Returns: (transfer full): the embedder
 *
 * Since: 1.1
 */
GTensorTextEmbedder *
g_tensor_text_embedder_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_text_embedder_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_text_embedder_new_from_gfile:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_text_embedder_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the embedder
 *
 * Since: 1.1
 */
GTensorTextEmbedder *
g_tensor_text_embedder_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return gt_text_task_wrap (G_TYPE_TENSOR_TEXT_EMBEDDER,
                            load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_text_embedder_new_from_gfile_async:
 * @file: a model's folder, or its ONNX or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_embedder_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_embedder_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                             GTensorProgressFunc progress, gpointer progress_data,
                                             GDestroyNotify progress_destroy,
                                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_text_embedder_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_embedder_new_from_gfile_async().
 *
 * Returns: (transfer full): the embedder
 *
 * Since: 1.1
 */
GTensorTextEmbedder *
g_tensor_text_embedder_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return gt_text_task_wrap (G_TYPE_TENSOR_TEXT_EMBEDDER,
                            gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_text_embedder_embed:
 * @self: an embedder
 * @texts: (array length=n_texts): the texts
 * @n_texts: how many there are
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Embeds texts. #GTensorTextTask::truncated tells of any that is too long, and is cut.
 *
 * Returns: (transfer full): float32, with a row of unit length for each text
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_embedder_embed (GTensorTextEmbedder *self, const char *const *texts, gsize n_texts,
                              GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_EMBEDDER (self), NULL);

  return gt_text_task_call (self, GT_TEXT_EMBED, (GtTexts){ texts, n_texts }, cancellable, error);
}

/**
 * g_tensor_text_embedder_embed_async:
 * @self: an embedder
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
 * Does g_tensor_text_embedder_embed() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_embedder_embed_async (GTensorTextEmbedder *self, const char *const *texts,
                                    gsize n_texts, GCancellable *cancellable,
                                    GTensorProgressFunc progress, gpointer progress_data,
                                    GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                    gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_EMBEDDER (self));

  gt_text_task_start (self, GT_TEXT_EMBED, (GtTexts){ texts, n_texts }, GT_ASYNC_CALL);
}

/**
 * g_tensor_text_embedder_embed_finish:
 * @self: an embedder
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_embedder_embed_async().
 *
 * Returns: (transfer full): float32, with a row of unit length for each text
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_embedder_embed_finish (GTensorTextEmbedder *self, GAsyncResult *result,
                                     GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_EMBEDDER (self), NULL);

  return gt_text_task_finish (self, GT_TEXT_EMBED, result, error);
}
