#include "gtensor/gobject/speech/g-tensor-transcriber.h"

#include "gtensor/base/lock.h"
#include "gtensor/gobject/speech/transcriber-private.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-transcriber
 * @title: GTensorTranscriber
 * @short_description: Speech to text
 *
 * A transcriber runs Whisper on sound of any length. It keeps nothing from one call to the next,
 * and any number of threads may use it at once. Each call takes the options as they are when it
 * starts.
 */

/**
 * GTensorTranscriber:
 *
 * A model of speech with its tokenizer. One that was constructed bare gives errors.
 *
 * Since: 1.1
 */
struct _GTensorTranscriber
{
  GObject parent_instance;
  GtTranscriber *core;
  GtTranscriptionOptions options;
  GtLock lock;
};

G_DEFINE_FINAL_TYPE (GTensorTranscriber, g_tensor_transcriber, G_TYPE_OBJECT)

#define OPTION(field) (1 + offsetof (GtTranscriptionOptions, field))
#define PROP_LANGUAGES (1 + sizeof (GtTranscriptionOptions))
#define PROP_PRECISION (PROP_LANGUAGES + 1)

static guint segment_added_signal;

static void
g_tensor_transcriber_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorTranscriber *self = G_TENSOR_TRANSCRIBER (object);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  if (id < PROP_LANGUAGES)
    gt_option_get (&self->options, id, value);
  else if (self->core == NULL)
    g_param_value_set_default (spec, value);
  else if (id == PROP_LANGUAGES)
    g_value_set_boxed (value, self->core->languages->pdata);
  else
    g_value_set_enum (value, (int) self->core->precision);
}

static void
g_tensor_transcriber_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTensorTranscriber *self = G_TENSOR_TRANSCRIBER (object);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  gt_option_set (&self->options, id, value);
}

static void
g_tensor_transcriber_finalize (GObject *object)
{
  GTensorTranscriber *self = G_TENSOR_TRANSCRIBER (object);

  gt_unref (self->core);
  g_free (self->options.language);
  g_free (self->options.prompt);
  G_OBJECT_CLASS (g_tensor_transcriber_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *object_class)
{
  /**
   * GTensorTranscriber:language:
   *
   * The spoken language: one of #GTensorTranscriber:languages, or a locale such as `de_AT`. With
   * %NULL, a call detects it from the first speech.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (language),
      g_param_spec_string ("language", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorTranscriber:translate:
   *
   * Whether to write English, whatever is spoken.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (translates),
      g_param_spec_boolean ("translate", NULL, NULL, FALSE, GT_OPTION_FLAGS));

  /**
   * GTensorTranscriber:prompt:
   *
   * Text that the model takes as having come before, to follow its names, spelling and style. It
   * sees the last 223 tokens of it.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (prompt),
      g_param_spec_string ("prompt", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorTranscriber:timestamps:
   *
   * Whether the model divides its text into segments. Without, a segment lasts up to 30 seconds.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (has_times),
      g_param_spec_boolean ("timestamps", NULL, NULL, TRUE, GT_OPTION_FLAGS));

  /**
   * GTensorTranscriber:languages:
   *
   * The codes of the languages that the model knows.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_LANGUAGES,
      g_param_spec_boxed ("languages", NULL, NULL, G_TYPE_STRV, GT_RESULT_FLAGS));

  /**
   * GTensorTranscriber:precision:
   *
   * How exactly it computes. You choose it when you load the model, so that only the rounded
   * weights stay in memory.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, PROP_PRECISION,
                                   gt_precision_spec_new (GT_RESULT_FLAGS));
}

static void
g_tensor_transcriber_class_init (GTensorTranscriberClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_transcriber_get_property;
  object_class->set_property = g_tensor_transcriber_set_property;
  object_class->finalize = g_tensor_transcriber_finalize;
  install_properties (object_class);

  /**
   * GTensorTranscriber::segment-added:
   * @self: the transcriber
   * @segment: the next segment
   * @transcript: the transcript so far, which tells calls apart that overlap
   *
   * Emitted as a transcript grows. An asynchronous call emits it on the caller's main context
   * before it ends.
   *
   * Since: 1.1
   */
  segment_added_signal =
      g_signal_new ("segment-added", G_TYPE_FROM_CLASS (klass), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                    NULL, G_TYPE_NONE, 2, G_TYPE_TENSOR_SEGMENT, G_TYPE_TENSOR_TRANSCRIPT);
}

static void
g_tensor_transcriber_init (GTensorTranscriber *self)
{
  self->options.has_times = TRUE;
}

gboolean
gt_transcriber_prepare (GTensorTranscriber *self, GtTranscription *call, GError **error)
{
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  if (self->core == NULL)
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("the model was not loaded from anywhere"));
  call->transcriber = self->core;
  call->options = self->options;
  call->options.language = g_strdup (self->options.language);
  call->options.prompt = g_strdup (self->options.prompt);
  return TRUE;
}

void
gt_transcriber_emit_segment (GTensorTranscriber *self, GTensorSegment *segment,
                             GTensorTranscript *transcript)
{
  g_signal_emit (self, segment_added_signal, 0, segment, transcript);
}

/* Takes @core. NULL gives NULL. */
static GTensorTranscriber *
wrap (GtTranscriber *core)
{
  if (core == NULL)
    return NULL;

  GTensorTranscriber *self = g_object_new (G_TYPE_TENSOR_TRANSCRIBER, NULL);
  self->core = core;
  return self;
}

typedef struct
{
  GFile *file;
  GTensorPrecision precision;
} Loading;

static gpointer
load (gpointer data, const GtProgress *progress, GError **error)
{
  const Loading *loading = data;

  if ((guint) loading->precision > G_TENSOR_PRECISION_INT8)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%d is not a precision"),
                         (int) loading->precision);
  return gt_transcriber_load (loading->file, (GtPrecision) loading->precision, progress, error);
}

static void
free_loading (gpointer loading)
{
  g_object_unref (((Loading *) loading)->file);
  g_free (loading);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = free_loading,
                                     .free_result = gt_unref };

/**
 * g_tensor_transcriber_new_from_file:
 * @path: (type filename): a Whisper model's folder, or its safetensors file
 * @precision: how exactly to compute
 * @error: return location for an error
 *
 * Loads a model. An error names the file that is at fault.
 *
 * Returns: (transfer full): the transcriber
 *
 * Since: 1.1
 */
GTensorTranscriber *
g_tensor_transcriber_new_from_file (const char *path, GTensorPrecision precision, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_transcriber_new_from_gfile (file, precision, NULL, error) : NULL;
}

/**
 * g_tensor_transcriber_new_from_gfile:
 * @file: a Whisper model's folder, or its safetensors file
 * @precision: how exactly to compute
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_transcriber_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the transcriber
 *
 * Since: 1.1
 */
GTensorTranscriber *
g_tensor_transcriber_new_from_gfile (GFile *file, GTensorPrecision precision,
                                     GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (load (&(Loading){ file, precision }, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_transcriber_new_from_gfile_async:
 * @file: a Whisper model's folder, or its safetensors file
 * @precision: how exactly to compute
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_transcriber_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_transcriber_new_from_gfile_async (GFile *file, GTensorPrecision precision,
                                           GCancellable *cancellable, GTensorProgressFunc progress,
                                           gpointer progress_data, GDestroyNotify progress_destroy,
                                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  Loading loading = { g_object_ref (file), precision };
  gt_job_start (&load_job, NULL, g_memdup2 (&loading, sizeof loading), GT_ASYNC_CALL);
}

/**
 * g_tensor_transcriber_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_transcriber_new_from_gfile_async().
 *
 * Returns: (transfer full): the transcriber
 *
 * Since: 1.1
 */
GTensorTranscriber *
g_tensor_transcriber_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&load_job, NULL, result, error));
}

/**
 * g_tensor_transcriber_transcribe:
 * @self: a transcriber
 * @sound: floats from −1 to 1, of sizes (frames) or (channels, frames)
 * @sample_rate: its frames in a second, or 0 for 16,000
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Writes down what is said, and emits #GTensorTranscriber::segment-added as it goes. Silence and
 * steady noise give no text. A rate other than 16,000 needs the media module.
 *
 * Returns: (transfer full): the transcript
 *
 * Since: 1.1
 */
GTensorTranscript *
g_tensor_transcriber_transcribe (GTensorTranscriber *self, GTensor *sound, int sample_rate,
                                 GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIBER (self) && G_IS_TENSOR (sound), NULL);

  return gt_transcriber_call (self, sound, sample_rate, cancellable, error);
}

/**
 * g_tensor_transcriber_transcribe_async:
 * @self: a transcriber
 * @sound: floats from −1 to 1, of sizes (frames) or (channels, frames)
 * @sample_rate: its frames in a second, or 0 for 16,000
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_transcriber_transcribe() on a thread, with the samples as they are now.
 *
 * Since: 1.1
 */
void
g_tensor_transcriber_transcribe_async (GTensorTranscriber *self, GTensor *sound, int sample_rate,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TRANSCRIBER (self) && G_IS_TENSOR (sound));

  gt_transcriber_start (self, sound, sample_rate, GT_ASYNC_CALL);
}

/**
 * g_tensor_transcriber_transcribe_finish:
 * @self: a transcriber
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_transcriber_transcribe_async().
 *
 * Returns: (transfer full): the transcript
 *
 * Since: 1.1
 */
GTensorTranscript *
g_tensor_transcriber_transcribe_finish (GTensorTranscriber *self, GAsyncResult *result,
                                        GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIBER (self), NULL);

  return gt_transcriber_finish (self, result, error);
}

/**
 * g_tensor_transcriber_transcribe_file:
 * @self: a transcriber
 * @path: (type filename): an audio or video file
 * @error: return location for an error
 *
 * Does g_tensor_transcriber_transcribe() on what a #GTensorAudioReader gives, piece by piece.
 *
 * Returns: (transfer full): the transcript
 *
 * Since: 1.1
 */
GTensorTranscript *
g_tensor_transcriber_transcribe_file (GTensorTranscriber *self, const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_transcriber_transcribe_gfile (self, file, NULL, error) : NULL;
}

/**
 * g_tensor_transcriber_transcribe_gfile:
 * @self: a transcriber
 * @file: an audio or video file
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_transcriber_transcribe_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the transcript
 *
 * Since: 1.1
 */
GTensorTranscript *
g_tensor_transcriber_transcribe_gfile (GTensorTranscriber *self, GFile *file,
                                       GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIBER (self) && G_IS_FILE (file), NULL);

  return gt_transcriber_call (self, file, 0, cancellable, error);
}

/**
 * g_tensor_transcriber_transcribe_gfile_async:
 * @self: a transcriber
 * @file: an audio or video file
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_transcriber_transcribe_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_transcriber_transcribe_gfile_async (GTensorTranscriber *self, GFile *file,
                                             GCancellable *cancellable,
                                             GTensorProgressFunc progress, gpointer progress_data,
                                             GDestroyNotify progress_destroy,
                                             GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_TRANSCRIBER (self) && G_IS_FILE (file));

  gt_transcriber_start (self, file, 0, GT_ASYNC_CALL);
}

/**
 * g_tensor_transcriber_transcribe_gfile_finish:
 * @self: a transcriber
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_transcriber_transcribe_gfile_async().
 *
 * Returns: (transfer full): the transcript
 *
 * Since: 1.1
 */
GTensorTranscript *
g_tensor_transcriber_transcribe_gfile_finish (GTensorTranscriber *self, GAsyncResult *result,
                                              GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_TRANSCRIBER (self), NULL);

  return gt_transcriber_finish (self, result, error);
}
