#include "gtensor/gobject/io/g-tensor-audio.h"

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/audio/sound.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/ops/dispatch/snapshot.h"

/**
 * SECTION:g-tensor-audio
 * @title: Saving sound
 * @short_description: Tensors as WAV, FLAC and Ogg files
 *
 * Sound is floats from −1 to 1, of sizes (frames) or (channels, frames). A #GTensorAudioReader
 * reads it.
 */

G_STATIC_ASSERT ((int) G_TENSOR_AUDIO_FORMAT_OPUS == (int) GT_AUDIO_OPUS);

typedef struct
{
  GtSnapshot *samples;
  GFile *file;
  int sample_rate;
  GtAudioCodec codec;
} Request;

static Request *
request_new (GTensor *self, GFile *file, int sample_rate, GTensorAudioFormat format, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  GtSnapshot *samples =
      gt_sound_check (core, sample_rate, error) ? gt_snapshot_new (core, error) : NULL;
  if (!gt_checked (samples != NULL, "save_audio", error))
    return NULL;

  Request request = { samples, g_object_ref (file), sample_rate, (GtAudioCodec) format };
  return g_memdup2 (&request, sizeof request);
}

static void
request_free (gpointer data)
{
  g_autofree Request *request = data;

  gt_unref (request->samples);
  g_object_unref (request->file);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static gpointer
save (gpointer data, const GtProgress *progress, GError **error)
{
  const Request *request = data;
  g_autoptr (GtTensor) samples = gt_snapshot_get (request->samples, error);

  return GINT_TO_POINTER (samples != NULL
                          && gt_sound_save (samples, request->sample_rate, request->file,
                                            request->codec, progress, error));
}

static const GtJobClass save_job = { .run = save,
                                     .free_data = request_free,
                                     .is_irreversible = TRUE };

/**
 * g_tensor_save_audio_to_file:
 * @self: sound of up to 8 channels
 * @path: (type filename): the file to make or replace
 * @sample_rate: its frames in a second
 * @format: the format
 * @error: return location for an error
 *
 * Saves sound atomically. WAV, FLAC and Opus clip what lies outside −1 to 1.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_save_audio_to_file (GTensor *self, const char *path, int sample_rate,
                             GTensorAudioFormat format, GError **error)
{
  g_return_val_if_fail (path != NULL, FALSE);

  g_autoptr (GFile) file = gt_file_new_for_path (path, error);
  return file != NULL
         && g_tensor_save_audio_to_gfile (self, file, sample_rate, format, NULL, error);
}

/**
 * g_tensor_save_audio_to_gfile:
 * @self: sound of up to 8 channels
 * @file: the file to make or replace
 * @sample_rate: its frames in a second
 * @format: the format
 * @cancellable: (nullable): a way to stop it
 * @error: return location for an error
 *
 * Saves sound to any place where GIO can make and rename a file.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_save_audio_to_gfile (GTensor *self, GFile *file, int sample_rate,
                              GTensorAudioFormat format, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && G_IS_FILE (file), FALSE);

  g_autoptr (Request) request = request_new (self, file, sample_rate, format, error);
  return request != NULL && save (request, &(GtProgress){ cancellable }, error) != NULL;
}

/**
 * g_tensor_save_audio_to_gfile_async:
 * @self: sound of up to 8 channels
 * @file: the file to make or replace
 * @sample_rate: its frames in a second
 * @format: the format
 * @cancellable: (nullable): a way to stop it
 * @progress: (nullable) (scope notified) (closure progress_data) (destroy progress_destroy): hears
 *   how far it is, on the caller's main context
 * @progress_data: passed to @progress
 * @progress_destroy: (nullable): frees @progress_data
 * @callback: (nullable) (scope async): called at the end
 * @user_data: passed to @callback
 *
 * Saves the samples as they are now, on a thread.
 *
 * Since: 1.1
 */
void
g_tensor_save_audio_to_gfile_async (GTensor *self, GFile *file, int sample_rate,
                                    GTensorAudioFormat format, GCancellable *cancellable,
                                    GTensorProgressFunc progress, gpointer progress_data,
                                    GDestroyNotify progress_destroy, GAsyncReadyCallback callback,
                                    gpointer user_data)
{
  g_return_if_fail (G_IS_TENSOR (self) && G_IS_FILE (file));

  GError *error = NULL;
  Request *request = request_new (self, file, sample_rate, format, &error);
  if (request != NULL)
    gt_job_start (&save_job, self, request, GT_ASYNC_CALL);
  else
    gt_job_refuse (&save_job, self, error, GT_ASYNC_CALL);
}

/**
 * g_tensor_save_audio_to_gfile_finish:
 * @self: the sound
 * @result: what the callback was given
 * @error: return location for an error
 *
 * Ends g_tensor_save_audio_to_gfile_async(). If it fails, also by a cancel, the old file stands.
 *
 * Returns: whether it worked
 *
 * Since: 1.1
 */
gboolean
g_tensor_save_audio_to_gfile_finish (GTensor *self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (&save_job, self, result, error) != NULL;
}
