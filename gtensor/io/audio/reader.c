#include "gtensor/io/audio/reader.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/ops/operators.h"

/* Of a read whose length is not known yet. */
#define PIECE_SAMPLES (1 << 20)

struct GtAudioReader
{
  GtObject object;
  GtAudioFormat format;
  /* The source is a file, or else the frames of a sound. */
  GFile *file;
  GtTensor *frames;
  GtSound sound;
  /* NULL if the sound needs no resampling. */
  const GtMediaModule *module;
  GtAudioStream *stream;
  gint64 position;
  gboolean has_failed;
};

static void
dispose (GtObject *object)
{
  GtAudioReader *self = (GtAudioReader *) object;

  if (self->stream != NULL)
    self->module->close (self->stream);
  gt_unref (self->frames);
  g_clear_object (&self->file);
}

static const GtObjectClass klass = { .dispose = dispose };

static gboolean
open_stream (GtAudioReader *self, GCancellable *cancellable, GError **error)
{
  self->module = gt_media_module_get (error);
  if (self->module != NULL)
    self->stream = self->module->open (self->file, &self->sound, &self->format, cancellable, error);
  return self->stream != NULL;
}

/* GStreamer's own errors would blur the cause. */
static gboolean
check_file (GFile *file, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFileInfo) info =
      g_file_query_info (file, G_FILE_ATTRIBUTE_STANDARD_TYPE "," G_FILE_ATTRIBUTE_STANDARD_SIZE,
                         G_FILE_QUERY_INFO_NONE, cancellable, error);

  if (info != NULL && g_file_info_get_file_type (info) != G_FILE_TYPE_REGULAR)
    return gt_fail_not_regular (error);
  return info != NULL
         && (g_file_info_get_size (info) > 0
             || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the file is empty")));
}

GtAudioReader *
gt_audio_reader_open (GFile *file, GtAudioFormat wanted, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtAudioReader) self = gt_object_new0 (&klass, sizeof *self);

  self->format = wanted;
  self->file = g_object_ref (file);
  if (!gt_audio_format_check (wanted, TRUE, error))
    return NULL;
  if (check_file (file, cancellable, error) && open_stream (self, cancellable, error))
    return g_steal_pointer (&self);
  gt_media_error_adopt (error, file);
  return NULL;
}

GtAudioReader *
gt_audio_reader_new (GtTensor *samples, int sample_rate, GtAudioFormat wanted, GError **error)
{
  g_autoptr (GtAudioReader) self = gt_object_new0 (&klass, sizeof *self);

  self->format = wanted;
  if (!gt_audio_format_check (wanted, FALSE, error)
      || !gt_replace (&self->frames, gt_sound_init (&self->sound, samples, sample_rate, error)))
    return NULL;
  if ((sample_rate == wanted.sample_rate && wanted.n_channels == 1) || self->sound.n_frames == 0
      || open_stream (self, NULL, error))
    return g_steal_pointer (&self);
  gt_media_error_adopt (error, NULL);
  return NULL;
}

GtAudioFormat
gt_audio_reader_get_format (const GtAudioReader *self)
{
  return self->format;
}

double
gt_audio_reader_get_duration (GtAudioReader *self)
{
  return self->file != NULL ? self->module->get_duration (self->stream)
                            : (double) self->sound.n_frames / self->sound.format.sample_rate;
}

static gint64
mix_down (const GtAudioReader *self, float *frames, gint64 n_frames)
{
  int n_channels = self->sound.format.n_channels;
  const float *from = self->sound.frames + self->position * n_channels;

  n_frames = MIN (n_frames, self->sound.n_frames - self->position);
  for (gint64 i = 0; i < n_frames; i++)
    {
      float sum = 0;

      for (int channel = 0; channel < n_channels; channel++)
        sum += *from++;
      frames[i] = sum / (float) n_channels;
    }
  return n_frames;
}

gint64
gt_audio_reader_read (GtAudioReader *self, float *frames, gint64 n_frames,
                      GCancellable *cancellable, GError **error)
{
  gint64 count = -1;

  if (self->has_failed)
    g_set_error_literal (error, gt_error_quark (), GT_ERROR_STATE,
                         _ ("an earlier read failed or was cancelled; open the file again"));
  else
    count = self->stream != NULL
                ? self->module->read (self->stream, frames, n_frames, cancellable, error)
                : mix_down (self, frames, n_frames);
  self->has_failed = count < 0;
  if (self->has_failed)
    gt_media_error_adopt (error, self->file);
  self->position += MAX (count, 0);
  return count;
}

gboolean
gt_audio_reader_check_length (GtAudioReader *self, GCancellable *cancellable, GError **error)
{
  if (self->file == NULL || self->module->check_length (self->stream, cancellable, error))
    return TRUE;
  gt_media_error_adopt (error, self->file);
  return FALSE;
}

/* Of sizes (channels, frames), with at most @n_frames. */
static GtTensor *
read_piece (GtAudioReader *self, gint64 n_frames, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtTensor) piece =
      gt_tensor_new (GT_FLOAT32, GT_INTS (n_frames, self->format.n_channels), error);
  gint64 count = piece != NULL ? gt_audio_reader_read (self, gt_tensor_data (piece), n_frames,
                                                       cancellable, error)
                               : -1;

  if (count < 0 || (count < n_frames && !gt_audio_reader_check_length (self, cancellable, error)))
    return NULL;
  return gt_replace (&piece, gt_narrow (piece, 0, 0, count, error))
             ? gt_transpose (piece, 0, 1, error)
             : NULL;
}

static GtTensor *
read_pieces (GtAudioReader *self, gint64 n_frames, const GtProgress *progress, GError **error)
{
  g_autoptr (GPtrArray) pieces = g_ptr_array_new_with_free_func (gt_unref);
  gint64 start = self->position, left = n_frames;

  while (left > 0)
    {
      gint64 wanted = MIN (left, PIECE_SAMPLES / self->format.n_channels);
      GtTensor *piece = read_piece (self, wanted, gt_progress_get_cancellable (progress), error);
      if (piece == NULL)
        return NULL;

      double rest = gt_audio_reader_get_duration (self) * self->format.sample_rate - (double) start;
      double total = MIN (rest, (double) n_frames), done = (double) (self->position - start);
      g_ptr_array_add (pieces, piece);
      left = piece->sizes[1] < wanted ? 0 : left - wanted;
      if (!gt_progress_step (progress, total > 0 ? MIN (done / total, 1) : 0, error))
        return NULL;
    }
  return gt_cat ((GtTensors){ (GtTensor **) pieces->pdata, pieces->len }, 1, error);
}

GtTensor *
gt_audio_reader_read_tensor (GtAudioReader *self, gint64 n_frames, const GtProgress *progress,
                             GError **error)
{
  if (n_frames < 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” must be positive, not %g"),
                         "max_frames", (double) n_frames);

  GtTensor *samples = read_pieces (self, n_frames ?: G_MAXINT64, progress, error);
  self->has_failed = samples == NULL;
  return samples;
}
