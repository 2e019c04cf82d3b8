#include "gtensor/gobject/speech/g-tensor-synthesizer.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/lock.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/relay-private.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/synthesis/speech.h"

/**
 * SECTION:g-tensor-synthesizer
 * @title: GTensorSynthesizer
 * @short_description: Text to speech
 *
 * A synthesizer runs a Piper voice, and gets its phonemes from the program `espeak-ng`. Any number
 * of threads may use it at once. Each call takes the options as they are when it starts.
 */

/**
 * GTensorSynthesizer:
 *
 * A voice. One that was constructed bare gives errors.
 *
 * Since: 1.1
 */
struct _GTensorSynthesizer
{
  GObject parent_instance;
  GtVoice *core;
  GtSpeechOptions options;
  GtLock lock;
};

G_DEFINE_FINAL_TYPE (GTensorSynthesizer, g_tensor_synthesizer, G_TYPE_OBJECT)

#define OPTION(field) (1 + offsetof (GtSpeechOptions, field))

enum
{
  PROP_SPEAKERS = 1 + sizeof (GtSpeechOptions),
  PROP_SAMPLE_RATE,
};

static guint sentence_added_signal;

static void
g_tensor_synthesizer_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorSynthesizer *self = G_TENSOR_SYNTHESIZER (object);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  if (id < PROP_SPEAKERS)
    gt_option_get (&self->options, id, value);
  else if (self->core != NULL && id == PROP_SPEAKERS)
    g_value_set_boxed (value, self->core->speakers->pdata);
  else if (self->core != NULL)
    g_value_set_int (value, self->core->sample_rate);
}

static void
g_tensor_synthesizer_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GTensorSynthesizer *self = G_TENSOR_SYNTHESIZER (object);
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  gt_option_set (&self->options, id, value);
}

static void
g_tensor_synthesizer_finalize (GObject *object)
{
  GTensorSynthesizer *self = G_TENSOR_SYNTHESIZER (object);

  gt_unref (self->core);
  g_free (self->options.speaker);
  G_OBJECT_CLASS (g_tensor_synthesizer_parent_class)->finalize (object);
}

static void
install_properties (GObjectClass *object_class)
{
  /**
   * GTensorSynthesizer:speed:
   *
   * How many times as fast as usual the voice aims to speak. The pitch stays.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (speed),
      g_param_spec_double ("speed", NULL, NULL, GT_MIN_SPEED, GT_MAX_SPEED, 1, GT_OPTION_FLAGS));

  /**
   * GTensorSynthesizer:variation:
   *
   * A factor on the voice's random changes of tone and rhythm. At 0 a text always sounds the same.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (variation),
      g_param_spec_double ("variation", NULL, NULL, 0, 2, 1, GT_OPTION_FLAGS));

  /**
   * GTensorSynthesizer:speaker:
   *
   * One of #GTensorSynthesizer:speakers, or its number from 0. %NULL is the voice's default.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, OPTION (speaker),
      g_param_spec_string ("speaker", NULL, NULL, NULL, GT_OPTION_FLAGS));

  /**
   * GTensorSynthesizer:precision:
   *
   * How exactly it computes. The first call at a lower one rounds the weights, and keeps that copy
   * too.
   *
   * Since: 1.1
   */
  g_object_class_install_property (object_class, OPTION (precision),
                                   gt_precision_spec_new (GT_OPTION_FLAGS));

  /**
   * GTensorSynthesizer:speakers:
   *
   * The names of the voice's speakers. One that has no name is listed by its number.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_SPEAKERS,
      g_param_spec_boxed ("speakers", NULL, NULL, G_TYPE_STRV, GT_RESULT_FLAGS));

  /**
   * GTensorSynthesizer:sample-rate:
   *
   * The samples in a second of its sound.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_SAMPLE_RATE,
      g_param_spec_int ("sample-rate", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS));
}

static void
g_tensor_synthesizer_class_init (GTensorSynthesizerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_synthesizer_get_property;
  object_class->set_property = g_tensor_synthesizer_set_property;
  object_class->finalize = g_tensor_synthesizer_finalize;
  install_properties (object_class);

  /**
   * GTensorSynthesizer::sentence-added:
   * @self: the synthesizer
   * @samples: the sound of the next sentence, with a short pause after it
   * @text: that sentence
   *
   * Emitted as soon as a sentence is ready. The pieces add up to the call's result. An asynchronous
   * call emits it on the caller's main context before it ends.
   *
   * Since: 1.1
   */
  sentence_added_signal = g_signal_new ("sentence-added", G_TYPE_FROM_CLASS (klass),
                                        G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                                        G_TYPE_TENSOR, G_TYPE_STRING | G_SIGNAL_TYPE_STATIC_SCOPE);
}

static void
g_tensor_synthesizer_init (GTensorSynthesizer *self)
{
  self->options.speed = self->options.variation = 1;
}

/* Takes @core. NULL gives NULL. */
static GTensorSynthesizer *
wrap (GtVoice *core)
{
  if (core == NULL)
    return NULL;

  GTensorSynthesizer *self = g_object_new (G_TYPE_TENSOR_SYNTHESIZER, NULL);
  self->core = core;
  return self;
}

static gpointer
load (gpointer file, const GtProgress *progress, GError **error)
{
  return gt_voice_load (file, progress, error);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = g_object_unref,
                                     .free_result = gt_unref };

/**
 * g_tensor_synthesizer_new_from_file:
 * @path: (type filename): a voice's `.onnx` file, its `.onnx.json` file, or their folder
 * @error: return location for an error
 *
 * Loads a voice. An error names the file that is at fault.
 *
 * Returns: (transfer full): the synthesizer
 *
 * Since: 1.1
 */
GTensorSynthesizer *
g_tensor_synthesizer_new_from_file (const char *path, GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL ? g_tensor_synthesizer_new_from_gfile (file, NULL, error) : NULL;
}

/**
 * g_tensor_synthesizer_new_from_gfile:
 * @file: a voice's `.onnx` file, its `.onnx.json` file, or their folder
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_synthesizer_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the synthesizer
 *
 * Since: 1.1
 */
GTensorSynthesizer *
g_tensor_synthesizer_new_from_gfile (GFile *file, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (load (file, &(GtProgress){ cancellable }, error));
}

/**
 * g_tensor_synthesizer_new_from_gfile_async:
 * @file: a voice's `.onnx` file, its `.onnx.json` file, or their folder
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_synthesizer_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_synthesizer_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                           GTensorProgressFunc progress, gpointer progress_data,
                                           GDestroyNotify progress_destroy,
                                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  gt_job_start (&load_job, NULL, g_object_ref (file), GT_ASYNC_CALL);
}

/**
 * g_tensor_synthesizer_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_synthesizer_new_from_gfile_async().
 *
 * Returns: (transfer full): the synthesizer
 *
 * Since: 1.1
 */
GTensorSynthesizer *
g_tensor_synthesizer_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&load_job, NULL, result, error));
}

typedef struct
{
  GtTensor *samples;
  char *text;
} Sentence;

static void
send_sentence (GtTensor *samples, const char *text, gpointer relay)
{
  Sentence sentence = { gt_ref (samples), g_strdup (text) };

  gt_relay_send (relay, g_memdup2 (&sentence, sizeof sentence));
}

static void
deliver (GtRelay *relay, gpointer data)
{
  g_autoptr (GTensorSynthesizer) self = g_object_ref (data);

  for (Sentence *sentence; (sentence = gt_relay_take (relay)) != NULL; g_free (sentence))
    {
      g_autoptr (GTensor) samples = gt_tensor_wrap (sentence->samples);

      g_signal_emit (self, sentence_added_signal, 0, samples, sentence->text);
      g_free (sentence->text);
    }
}

typedef struct
{
  GTensorSynthesizer *synthesizer;
  /* Its strings are the request's own, and its data is the relay. */
  GtSpeech call;
} Request;

static Request *
request_new (GTensorSynthesizer *self, const char *text, GError **error)
{
  if (self->core == NULL)
    return gt_fail_null (error, GT_ERROR_UNDEFINED, _ ("the model was not loaded from anywhere"));
  if (!gt_check_headroom (strlen (text), 1, error))
    return NULL;

  g_autoptr (GtLock) lock = gt_lock (&self->lock);
  Request request = {
    g_object_ref (self),
    { self->core, self->options, g_strdup (text), send_sentence, gt_relay_new (deliver, self) },
  };
  request.call.options.speaker = g_strdup (self->options.speaker);
  return g_memdup2 (&request, sizeof request);
}

static void
request_end (gpointer data)
{
  g_autofree Request *request = data;

  gt_relay_end (request->call.data);
  g_free ((char *) request->call.text);
  g_free (request->call.options.speaker);
  g_object_unref (request->synthesizer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_end)

static gpointer
speak (gpointer request, const GtProgress *progress, GError **error)
{
  return gt_speech_run (&((Request *) request)->call, progress, error);
}

static const GtJobClass speak_job = { .run = speak,
                                      .free_data = request_end,
                                      .free_result = gt_unref };

/**
 * g_tensor_synthesizer_speak:
 * @self: a synthesizer
 * @text: plain text, of any length
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Makes the sound of a text, at #GTensorSynthesizer:sample-rate, and emits
 * #GTensorSynthesizer::sentence-added as it goes. It plays nothing. Without `espeak-ng` it fails
 * with %G_TENSOR_ERROR_NOT_SUPPORTED.
 *
 * Returns: (transfer full): float32 from −1 to 1, of one dimension
 *
 * Since: 1.1
 */
GTensor *
g_tensor_synthesizer_speak (GTensorSynthesizer *self, const char *text, GCancellable *cancellable,
                            GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_SYNTHESIZER (self) && text != NULL, NULL);

  g_autoptr (Request) request = request_new (self, text, error);
  return request != NULL ? gt_tensor_wrap (speak (request, &(GtProgress){ cancellable }, error))
                         : NULL;
}

/**
 * g_tensor_synthesizer_speak_async:
 * @self: a synthesizer
 * @text: plain text, of any length
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_synthesizer_speak() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_synthesizer_speak_async (GTensorSynthesizer *self, const char *text,
                                  GCancellable *cancellable, GTensorProgressFunc progress,
                                  gpointer progress_data, GDestroyNotify progress_destroy,
                                  GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_SYNTHESIZER (self) && text != NULL);

  GError *error = NULL;
  Request *request = request_new (self, text, &error);
  if (request == NULL)
    {
      gt_job_refuse (&speak_job, self, error, GT_ASYNC_CALL);
      return;
    }
  gt_relay_attach (request->call.data);
  gt_job_start (&speak_job, self, request, GT_ASYNC_CALL);
}

/**
 * g_tensor_synthesizer_speak_finish:
 * @self: a synthesizer
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_synthesizer_speak_async().
 *
 * Returns: (transfer full): float32 from −1 to 1, of one dimension
 *
 * Since: 1.1
 */
GTensor *
g_tensor_synthesizer_speak_finish (GTensorSynthesizer *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_SYNTHESIZER (self), NULL);

  return gt_tensor_wrap (gt_job_finish (&speak_job, self, result, error));
}
