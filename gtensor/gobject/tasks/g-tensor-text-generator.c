#include "gtensor/gobject/tasks/g-tensor-text-generator.h"

#include "gtensor/base/allocator.h"
#include "gtensor/gobject/tasks/generation-private.h"
#include "gtensor/gobject/text/tokenizer-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-text-generator
 * @title: GTensorTextGenerator
 * @short_description: A language model
 *
 * A generator continues texts and scores them. To talk with it, make a #GTensorChat. It keeps
 * nothing from one call to the next, and any number of threads and chats may use it at once.
 */

/**
 * GTensorTextGenerator:
 *
 * A language model with its tokenizer.
 *
 * Since: 1.1
 */
struct _GTensorTextGenerator
{
  GTensorGenerationTask parent_instance;
  GTensorTokenizer *tokenizer;
  GtLanguageModelInfo info;
};

G_DEFINE_FINAL_TYPE (GTensorTextGenerator, g_tensor_text_generator, G_TYPE_TENSOR_GENERATION_TASK)

enum
{
  PROP_TOKENIZER = GT_AFTER_GENERATION_OPTIONS,
  PROP_WEIGHT_BYTES,
  PROP_CACHE_BYTES_PER_TOKEN,
};

static void
g_tensor_text_generator_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorTextGenerator *self = G_TENSOR_TEXT_GENERATOR (object);

  if (id == PROP_TOKENIZER)
    g_value_set_object (value, self->tokenizer);
  else if (id == PROP_WEIGHT_BYTES)
    g_value_set_int64 (value, self->info.weight_bytes);
  else if (id == PROP_CACHE_BYTES_PER_TOKEN)
    g_value_set_int64 (value, self->info.cache_bytes_per_token);
  else
    gt_generation_task_get_option (object, id, value, spec);
}

static void
g_tensor_text_generator_finalize (GObject *object)
{
  g_clear_object (&G_TENSOR_TEXT_GENERATOR (object)->tokenizer);
  G_OBJECT_CLASS (g_tensor_text_generator_parent_class)->finalize (object);
}

static void
g_tensor_text_generator_class_init (GTensorTextGeneratorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_text_generator_get_property;
  object_class->set_property = gt_generation_task_set_option;
  object_class->finalize = g_tensor_text_generator_finalize;

  /**
   * GTensorTextGenerator:parse-special:
   *
   * Whether the spelling of a special token, in a text to complete or score, becomes that token.
   * Use it only on text that you trust. It has no effect on chats.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, GT_GENERATION_OPTION (parses_special_tokens),
      g_param_spec_boolean ("parse-special", NULL, NULL, FALSE, GT_OPTION_FLAGS));

  /**
   * GTensorTextGenerator:tokenizer:
   *
   * The model's tokenizer.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_TOKENIZER,
      g_param_spec_object ("tokenizer", NULL, NULL, G_TYPE_TENSOR_TOKENIZER, GT_RESULT_FLAGS));

  /**
   * GTensorTextGenerator:weight-bytes:
   *
   * How much of the weights is read for each token of a reply.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_WEIGHT_BYTES,
      g_param_spec_int64 ("weight-bytes", NULL, NULL, 0, G_MAXINT64, 0, GT_RESULT_FLAGS));

  /**
   * GTensorTextGenerator:cache-bytes-per-token:
   *
   * The memory that each token in the context takes.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_CACHE_BYTES_PER_TOKEN,
      g_param_spec_int64 ("cache-bytes-per-token", NULL, NULL, 0, G_MAXINT64, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_text_generator_init (GTensorTextGenerator *self)
{
}

/* Takes @core. NULL gives NULL. */
static GTensorTextGenerator *
wrap (GtTextGenerator *core)
{
  if (core == NULL)
    return NULL;

  GTensorTextGenerator *self = g_object_new (G_TYPE_TENSOR_TEXT_GENERATOR, NULL);
  gt_generation_task_take_core (self, core);
  self->tokenizer = gt_tokenizer_wrap (gt_ref (core->tokenizer));
  self->info = *gt_language_model_get_info (core->model);
  return self;
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_text_generator_load (file, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_text_generator_new_from_file:
 * @path: (type filename): a model's folder, or its GGUF or safetensors file
 * @error: return location for an error
 *
 * Loads a model, with the settings that its files give. An error names the file that is at fault. A
 * chat template that is missing or broken is an error only when a chat needs it.
 *
 * Returns: (transfer full): the generator
 *
 * Since: 1.1
 */
GTensorTextGenerator *
g_tensor_text_generator_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_text_generator_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_text_generator_new_from_gfile:
 * @file: a model's folder, or its GGUF or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_text_generator_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the generator
 *
 * Since: 1.1
 */
GTensorTextGenerator *
g_tensor_text_generator_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_text_generator_new_from_gfile_async:
 * @file: a model's folder, or its GGUF or safetensors file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_generator_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_generator_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                              GTensorProgressFunc progress, gpointer progress_data,
                                              GDestroyNotify progress_destroy,
                                              GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_text_generator_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_generator_new_from_gfile_async().
 *
 * Returns: (transfer full): the generator
 *
 * Since: 1.1
 */
GTensorTextGenerator *
g_tensor_text_generator_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&load_job, NULL, result, error));
}

static gboolean
set_text (GtGeneration *call, const char *text, GError **error)
{
  if (!gt_check_headroom (strlen (text), 1, error))
    return FALSE;
  call->text = g_strdup (text);
  return TRUE;
}

static GtReplyRequest *
request_completion (GTensorTextGenerator *self, const char *prompt, GError **error)
{
  g_autoptr (GtReplyRequest) request = gt_reply_request_new (self, error);

  if (request == NULL || !set_text (&request->call, prompt, error))
    return NULL;
  request->run = gt_generation_complete;
  return g_steal_pointer (&request);
}

static void
start_completion (GTensorTextGenerator *self, const char *prompt, const GtAsyncCall *call)
{
  GError *error = NULL;
  GtReplyRequest *request = request_completion (self, prompt, &error);

  gt_reply_request_start (self, request, error, call);
}

/**
 * g_tensor_text_generator_complete:
 * @self: a generator
 * @prompt: the start of a text
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Continues a text, and emits #GTensorGenerationTask::text-added as it goes. A prompt that leaves
 * no room in the context is an error.
 *
 * Returns: (transfer full): the new text, without the prompt
 *
 * Since: 1.1
 */
char *
g_tensor_text_generator_complete (GTensorTextGenerator *self, const char *prompt,
                                  GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);
  g_return_val_if_fail (prompt != NULL, NULL);

  return gt_message_to_text (
      g_tensor_text_generator_complete_full (self, prompt, cancellable, error));
}

/**
 * g_tensor_text_generator_complete_async:
 * @self: a generator
 * @prompt: the start of a text
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_generator_complete() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_generator_complete_async (GTensorTextGenerator *self, const char *prompt,
                                        GCancellable *cancellable, GTensorProgressFunc progress,
                                        gpointer progress_data, GDestroyNotify progress_destroy,
                                        GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self));
  g_return_if_fail (prompt != NULL);

  start_completion (self, prompt, GT_ASYNC_CALL);
}

/**
 * g_tensor_text_generator_complete_finish:
 * @self: a generator
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_generator_complete_async().
 *
 * Returns: (transfer full): the new text, without the prompt
 *
 * Since: 1.1
 */
char *
g_tensor_text_generator_complete_finish (GTensorTextGenerator *self, GAsyncResult *result,
                                         GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);

  return gt_message_to_text (gt_reply_request_finish (self, result, error));
}

/**
 * g_tensor_text_generator_complete_full:
 * @self: a generator
 * @prompt: the start of a text
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_text_generator_complete(), and also tells why it stopped and how long it took.
 *
 * Returns: (transfer full): the reply
 *
 * Since: 1.1
 */
GTensorMessage *
g_tensor_text_generator_complete_full (GTensorTextGenerator *self, const char *prompt,
                                       GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);
  g_return_val_if_fail (prompt != NULL, NULL);

  return gt_reply_request_run (request_completion (self, prompt, error), cancellable, error);
}

/**
 * g_tensor_text_generator_complete_full_async:
 * @self: a generator
 * @prompt: the start of a text
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_generator_complete_full() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_generator_complete_full_async (GTensorTextGenerator *self, const char *prompt,
                                             GCancellable *cancellable,
                                             GTensorProgressFunc progress, gpointer progress_data,
                                             GDestroyNotify progress_destroy,
                                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self));
  g_return_if_fail (prompt != NULL);

  start_completion (self, prompt, GT_ASYNC_CALL);
}

/**
 * g_tensor_text_generator_complete_full_finish:
 * @self: a generator
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_generator_complete_full_async().
 *
 * Returns: (transfer full): the reply
 *
 * Since: 1.1
 */
GTensorMessage *
g_tensor_text_generator_complete_full_finish (GTensorTextGenerator *self, GAsyncResult *result,
                                              GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);

  return gt_reply_request_finish (self, result, error);
}

static gpointer
score (gpointer call, const GtProgress *progress, GError **error)
{
  return gt_generation_score (call, progress, error);
}

static void
free_call (gpointer call)
{
  gt_generation_clear (call);
  g_free (call);
}

static const GtJobClass score_job = { .run = score,
                                      .free_data = free_call,
                                      .free_result = gt_unref };

/**
 * g_tensor_text_generator_score:
 * @self: a generator
 * @text: a text that fits in the context
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Gives the natural logarithm of the probability of each token after the first. The perplexity is e
 * to the power of minus their mean. The options of sampling do not count.
 *
 * Returns: (transfer full): float32, with one dimension
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_generator_score (GTensorTextGenerator *self, const char *text,
                               GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);
  g_return_val_if_fail (text != NULL, NULL);

  g_auto (GtGeneration) call = { NULL };
  return gt_generation_task_prepare (self, &call, error) && set_text (&call, text, error)
             ? gt_tensor_wrap (score (&call, &(GtProgress){ cancellable }, error))
             : NULL;
}

/**
 * g_tensor_text_generator_score_async:
 * @self: a generator
 * @text: a text that fits in the context
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_text_generator_score() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_text_generator_score_async (GTensorTextGenerator *self, const char *text,
                                     GCancellable *cancellable, GTensorProgressFunc progress,
                                     gpointer progress_data, GDestroyNotify progress_destroy,
                                     GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self));
  g_return_if_fail (text != NULL);

  g_auto (GtGeneration) call = { NULL };
  GError *error = NULL;
  if (!gt_generation_task_prepare (self, &call, &error) || !set_text (&call, text, &error))
    {
      gt_job_refuse (&score_job, self, error, GT_ASYNC_CALL);
      return;
    }
  gt_job_start (&score_job, self, g_memdup2 (&call, sizeof call), GT_ASYNC_CALL);
  call = (GtGeneration){ NULL };
}

/**
 * g_tensor_text_generator_score_finish:
 * @self: a generator
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_text_generator_score_async().
 *
 * Returns: (transfer full): float32, with one dimension
 *
 * Since: 1.1
 */
GTensor *
g_tensor_text_generator_score_finish (GTensorTextGenerator *self, GAsyncResult *result,
                                      GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TEXT_GENERATOR (self), NULL);

  return gt_tensor_wrap (gt_job_finish (&score_job, self, result, error));
}
