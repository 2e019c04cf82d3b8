#include "gtensor/gobject/io/g-tensor-audio-reader.h"

#include "gtensor/base/lock.h"
#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/audio/reader.h"
#include "gtensor/io/files/bytes.h"

/**
 * SECTION:g-tensor-audio-reader
 * @title: GTensorAudioReader
 * @short_description: The sound of a file as tensors
 *
 * A reader decodes any audio or video file that GStreamer can, whole or piece by piece. Sound is
 * float32 from −1 to 1, of sizes (channels, frames). Without the media module or a plugin that
 * the file needs, opening fails with %G_TENSOR_ERROR_NOT_SUPPORTED and names what is missing.
 */

/**
 * GTensorAudioReader:
 *
 * An open sound file. It serves one read at a time.
 *
 * Since: 1.1
 */
struct _GTensorAudioReader
{
  GObject parent_instance;
  /* NULL once it is closed. */
  GtAudioReader *core;
  GtLock lock;
  _Atomic gboolean is_busy;
  GtAudioFormat format;
  double duration;
};

G_DEFINE_FINAL_TYPE (GTensorAudioReader, g_tensor_audio_reader, G_TYPE_OBJECT)

enum
{
  PROP_SAMPLE_RATE = 1,
  PROP_CHANNELS,
  PROP_DURATION,
};

static void
g_tensor_audio_reader_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GTensorAudioReader *self = G_TENSOR_AUDIO_READER (object);

  if (id == PROP_DURATION)
    g_value_set_double (value, self->duration);
  else
    g_value_set_int (value,
                     id == PROP_CHANNELS ? self->format.n_channels : self->format.sample_rate);
}

static void
g_tensor_audio_reader_finalize (GObject *object)
{
  gt_unref (G_TENSOR_AUDIO_READER (object)->core);
  G_OBJECT_CLASS (g_tensor_audio_reader_parent_class)->finalize (object);
}

static void
g_tensor_audio_reader_class_init (GTensorAudioReaderClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->get_property = g_tensor_audio_reader_get_property;
  object_class->finalize = g_tensor_audio_reader_finalize;

  /**
   * GTensorAudioReader:sample-rate:
   *
   * The frames in a second of what it gives.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_SAMPLE_RATE,
      g_param_spec_int ("sample-rate", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS));

  /**
   * GTensorAudioReader:channels:
   *
   * The channels of what it gives.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_CHANNELS,
      g_param_spec_int ("channels", NULL, NULL, 0, G_MAXINT, 0, GT_RESULT_FLAGS));

  /**
   * GTensorAudioReader:duration:
   *
   * In seconds, or -1 if that is unknown. For some formats, such as MP3, it is an estimate.
   *
   * Since: 1.1
   */
  g_object_class_install_property (
      object_class, PROP_DURATION,
      g_param_spec_double ("duration", NULL, NULL, -1, G_MAXDOUBLE, -1, GT_RESULT_FLAGS));
}

static void
g_tensor_audio_reader_init (GTensorAudioReader *self)
{
  self->duration = -1;
}

/* Takes @core. NULL gives NULL. */
static GTensorAudioReader *
wrap (GtAudioReader *core)
{
  if (core == NULL)
    return NULL;

  GTensorAudioReader *self = g_object_new (G_TYPE_TENSOR_AUDIO_READER, NULL);
  self->core = core;
  self->format = gt_audio_reader_get_format (core);
  self->duration = gt_audio_reader_get_duration (core);
  return self;
}

typedef struct
{
  GFile *file;
  GtAudioFormat format;
} Opening;

static gpointer
load (gpointer data, const GtProgress *progress, GError **error)
{
  const Opening *opening = data;

  return gt_audio_reader_open (opening->file, opening->format, progress->cancellable, error);
}

static void
free_opening (gpointer opening)
{
  g_object_unref (((Opening *) opening)->file);
  g_free (opening);
}

static const GtJobClass load_job = { .run = load,
                                     .free_data = free_opening,
                                     .free_result = gt_unref };

/**
 * g_tensor_audio_reader_new_from_file:
 * @path: (type filename): an audio or video file
 * @sample_rate: the rate wanted, from 1,000 to 768,000, or 0 for the file's
 * @channels: the channels wanted, up to 64, or 0 for the file's
 * @error: return location for an error
 *
 * Opens the first sound track of a file. The content decides the format.
 *
 * Returns: (transfer full): the reader
 *
 * Since: 1.1
 */
GTensorAudioReader *
g_tensor_audio_reader_new_from_file (const char *path, int sample_rate, int channels,
                                     GError **error)
{
  g_return_val_if_fail (path != NULL, NULL);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL
             ? g_tensor_audio_reader_new_from_gfile (file, sample_rate, channels, NULL, error)
             : NULL;
}

/**
 * g_tensor_audio_reader_new_from_gfile:
 * @file: an audio or video file
 * @sample_rate: the rate wanted, from 1,000 to 768,000, or 0 for the file's
 * @channels: the channels wanted, up to 64, or 0 for the file's
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Does g_tensor_audio_reader_new_from_file(), from anywhere that GIO can read.
 *
 * Returns: (transfer full): the reader
 *
 * Since: 1.1
 */
GTensorAudioReader *
g_tensor_audio_reader_new_from_gfile (GFile *file, int sample_rate, int channels,
                                      GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_FILE (file), NULL);

  return wrap (
      gt_audio_reader_open (file, (GtAudioFormat){ sample_rate, channels }, cancellable, error));
}

/**
 * g_tensor_audio_reader_new_from_gfile_async:
 * @file: an audio or video file
 * @sample_rate: the rate wanted, from 1,000 to 768,000, or 0 for the file's
 * @channels: the channels wanted, up to 64, or 0 for the file's
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_audio_reader_new_from_gfile() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_audio_reader_new_from_gfile_async (GFile *file, int sample_rate, int channels,
                                            GCancellable *cancellable, GTensorProgressFunc progress,
                                            gpointer progress_data, GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_FILE (file));

  Opening opening = { g_object_ref (file), { sample_rate, channels } };
  gt_job_start (&load_job, NULL, g_memdup2 (&opening, sizeof opening), GT_ASYNC_CALL);
}

/**
 * g_tensor_audio_reader_new_from_gfile_finish:
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_audio_reader_new_from_gfile_async().
 *
 * Returns: (transfer full): the reader
 *
 * Since: 1.1
 */
GTensorAudioReader *
g_tensor_audio_reader_new_from_gfile_finish (GAsyncResult *result, GError **error)
{
  return wrap (gt_job_finish (&load_job, NULL, result, error));
}

typedef struct
{
  GTensorAudioReader *reader;
  GtAudioReader *core;
  gint64 max_frames;
} Reading;

/* Makes the reader busy. */
static Reading *
start_reading (GTensorAudioReader *self, gint64 max_frames, GError **error)
{
  g_autoptr (GtLock) lock = gt_lock (&self->lock);

  if (self->core == NULL)
    return gt_fail_null (error, GT_ERROR_STATE, _ ("the reader is closed"));
  if (atomic_exchange (&self->is_busy, TRUE))
    return gt_fail_null (error, GT_ERROR_STATE, _ ("the reader is busy with another read"));

  Reading reading = { g_object_ref (self), gt_ref (self->core), max_frames };
  return g_memdup2 (&reading, sizeof reading);
}

static gpointer
read_frames (gpointer data, const GtProgress *progress, GError **error)
{
  const Reading *reading = data;

  return gt_audio_reader_read_tensor (reading->core, reading->max_frames, progress, error);
}

static void
end_reading (gpointer data)
{
  g_autofree Reading *reading = data;

  reading->reader->is_busy = FALSE;
  gt_unref (reading->core);
  g_object_unref (reading->reader);
}

/* A late cancel must not drop frames that the file has moved past. */
static const GtJobClass read_job = {
  .run = read_frames, .free_data = end_reading, .free_result = gt_unref, .is_irreversible = TRUE
};

/**
 * g_tensor_audio_reader_read:
 * @self: a reader
 * @max_frames: the most frames wanted, or 0 for all that are left
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Decodes the next frames. It gives fewer only at the end, and none after that. A file that was cut
 * short fails at the cut. After a failure or a cancel, open the file again.
 *
 * Returns: (transfer full): float32 of sizes (channels, frames)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_audio_reader_read (GTensorAudioReader *self, gint64 max_frames, GCancellable *cancellable,
                            GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_AUDIO_READER (self), NULL);

  Reading *reading = start_reading (self, max_frames, error);
  if (reading == NULL)
    return NULL;

  GtTensor *samples = read_frames (reading, &(GtProgress){ cancellable }, error);
  end_reading (reading);
  return gt_tensor_wrap (samples);
}

/**
 * g_tensor_audio_reader_read_async:
 * @self: a reader
 * @max_frames: the most frames wanted, or 0 for all that are left
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Does g_tensor_audio_reader_read() on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_audio_reader_read_async (GTensorAudioReader *self, gint64 max_frames,
                                  GCancellable *cancellable, GTensorProgressFunc progress,
                                  gpointer progress_data, GDestroyNotify progress_destroy,
                                  GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR_AUDIO_READER (self));

  GError *error = NULL;
  Reading *reading = start_reading (self, max_frames, &error);
  if (reading != NULL)
    gt_job_start (&read_job, self, reading, GT_ASYNC_CALL);
  else
    gt_job_refuse (&read_job, self, error, GT_ASYNC_CALL);
}

/**
 * g_tensor_audio_reader_read_finish:
 * @self: a reader
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_audio_reader_read_async().
 *
 * Returns: (transfer full): float32 of sizes (channels, frames)
 *
 * Since: 1.1
 */
GTensor *
g_tensor_audio_reader_read_finish (GTensorAudioReader *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_AUDIO_READER (self), NULL);

  return gt_tensor_wrap (gt_job_finish (&read_job, self, result, error));
}

/**
 * g_tensor_audio_reader_close:
 * @self: a reader
 *
 * Lets go of the file and the decoder's threads now, or once a read that is running has ended.
 * Freeing the reader does that too.
 *
 * Since: 1.1
 */
void
g_tensor_audio_reader_close (GTensorAudioReader *self)
{
  g_return_if_fail (G_IS_TENSOR_AUDIO_READER (self));

  gt_lock (&self->lock);
  GtAudioReader *core = g_steal_pointer (&self->core);
  gt_unlock (&self->lock);
  gt_unref (core);
}
