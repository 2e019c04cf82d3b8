#include "gtensor/gobject/tasks/g-tensor-quantize-model.h"

#include "gtensor/gobject/job-private.h"
#include "gtensor/tasks/gguf/quantize.h"

/**
 * SECTION:g-tensor-quantize-model
 * @title: Quantizing a language model
 * @short_description: From a hub folder to a GGUF file
 *
 * The file has the weights, the tokenizer, the chat template and the defaults for sampling. Only
 * one tensor is in memory at a time, and the file is replaced atomically.
 */

G_STATIC_ASSERT ((int) G_TENSOR_WEIGHT_TYPE_F16 == (int) GT_WEIGHTS_F16);

/**
 * gtensor_quantize_model:
 * @folder: the folder of a Llama, Mistral, Qwen 2, Qwen 3, Gemma 3 or GPT-2 model
 * @file: the file to make or replace
 * @type: how to store the matrices
 * @cancellable: (nullable): a way to cancel
 * @error: return location for an error
 *
 * Writes a model as a GGUF file, which llama.cpp runs too. Norms and biases stay float32. It fails
 * for a setting or a tokenizer that GGUF cannot describe.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
gtensor_quantize_model (GFile *folder, GFile *file, GTensorWeightType type,
                        GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (folder) && G_IS_FILE (file), FALSE);

  return gt_gguf_quantize (folder, file, (GtWeightType) type, &(GtProgress){ cancellable }, error);
}

typedef struct
{
  GFile *folder, *file;
  GtWeightType type;
} Request;

static gpointer
run (gpointer data, const GtProgress *progress, GError **error)
{
  Request *request = data;

  return gt_gguf_quantize (request->folder, request->file, request->type, progress, error)
             ? GINT_TO_POINTER (TRUE)
             : NULL;
}

static void
request_free (gpointer data)
{
  Request *request = data;

  g_object_unref (request->folder);
  g_object_unref (request->file);
  g_free (request);
}

static const GtJobClass quantize_job = {
  .run = run,
  .free_data = request_free,
  .is_irreversible = TRUE,
};

/**
 * gtensor_quantize_model_async:
 * @folder: the folder of a model
 * @file: the file to make or replace
 * @type: how to store the matrices
 * @cancellable: (nullable): a way to cancel
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far the call is
 * @progress_data: data for @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: data for @callback
 *
 * Runs gtensor_quantize_model() on a thread.
 *
 * Since: 1.1
 */
void
gtensor_quantize_model_async (GFile *folder, GFile *file, GTensorWeightType type,
                              GCancellable *cancellable, GTensorProgressFunc progress,
                              gpointer progress_data, GDestroyNotify progress_destroy,
                              GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (folder) && G_IS_FILE (file));

  Request request = { g_object_ref (folder), g_object_ref (file), (GtWeightType) type };
  gt_job_start (&quantize_job, NULL, g_memdup2 (&request, sizeof request), GT_ASYNC_CALL);
}

/**
 * gtensor_quantize_model_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends gtensor_quantize_model_async(). If it fails, also by a cancel, the old file stands.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
gtensor_quantize_model_finish (GAsyncResult *result, GError **error)
{
  return gt_job_finish (&quantize_job, NULL, result, error) != NULL;
}
