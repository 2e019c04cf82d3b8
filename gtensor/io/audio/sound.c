#include "gtensor/io/audio/sound.h"

#include "gtensor/base/error.h"
#include "gtensor/base/modules.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/files/sink.h"
#include "gtensor/ops/operators.h"

#include <float.h>
#include <math.h>

/* WAV counts its bytes in 32 bits. */
#define MAX_WAV_SAMPLES (G_MAXINT32 - 64)
#define OPUS_PACKETS_PER_SECOND 50
#define MAX_ENCODED_CHANNELS 8

const GtMediaModule *
gt_media_module_get (GError **error)
{
  return gt_load_module ("media", "GStreamer", error);
}

void
gt_media_error_adopt (GError **error, GFile *file)
{
  if (error == NULL)
    return;

  GError *cause = *error;
  gboolean is_invalid = g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);

  if (is_invalid || g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED))
    {
      cause->domain = gt_error_quark ();
      cause->code = is_invalid ? GT_ERROR_INVALID_FILE : GT_ERROR_NOT_SUPPORTED;
    }
  if (file != NULL)
    gt_error_name_file (error, file);
}

static gboolean
check_range (const char *name, gint64 value, int lowest, int highest, GError **error)
{
  return (value >= lowest && value <= highest)
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be from %d to %d, not %" PRId64), name,
                     lowest, highest, value);
}

gboolean
gt_audio_format_check (GtAudioFormat format, gboolean is_optional, GError **error)
{
  return ((is_optional && format.sample_rate == 0)
          || check_range ("sample_rate", format.sample_rate, GT_MIN_SAMPLE_RATE, GT_MAX_SAMPLE_RATE,
                          error))
         && check_range ("channels", format.n_channels, !is_optional, GT_MAX_AUDIO_CHANNELS, error);
}

gboolean
gt_sound_check (const GtTensor *samples, int sample_rate, GError **error)
{
  if (!gt_tensor_check_defined (samples, error))
    return FALSE;
  if (gt_dtype_category (samples->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("sound is floats from −1 to 1, not %s"),
                    gt_dtype_name (samples->dtype));
  if (samples->rank != 1
      && (samples->rank != 2 || samples->sizes[0] < 1 || samples->sizes[0] > GT_MAX_AUDIO_CHANNELS))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("sound has sizes (frames) or (channels, frames), not %s"),
                    GT_SIZES_TEXT (samples));
  return gt_audio_format_check ((GtAudioFormat){ sample_rate, 1 }, FALSE, error);
}

gboolean
gt_samples_check (const float *samples, gint64 count, GError **error)
{
  int is_finite = TRUE;

  for (gint64 i = 0; i < count; i++)
    is_finite &= fabsf (samples[i]) <= FLT_MAX;
  return is_finite
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("the sound has samples that are not finite"));
}

GtTensor *
gt_sound_init (GtSound *sound, GtTensor *samples, int sample_rate, GError **error)
{
  if (!gt_sound_check (samples, sample_rate, error))
    return NULL;

  g_autoptr (GtTensor) frames = gt_tensor_detach (samples);
  if (!gt_replace (&frames, gt_transpose (frames, 0, -1, error))
      || !gt_replace (&frames, gt_cpu_contiguous (frames, GT_FLOAT32, error))
      || !gt_samples_check (gt_tensor_data (frames), frames->numel, error))
    return NULL;
  *sound = (GtSound){ { sample_rate, frames->rank == 2 ? (int) frames->sizes[1] : 1 },
                      gt_tensor_data (frames),
                      frames->sizes[0] };
  return g_steal_pointer (&frames);
}

static gboolean
resolve_codec (GtAudioCodec *codec, GFile *file, GError **error)
{
  static const struct
  {
    const char *suffix;
    GtAudioCodec codec;
  } suffixes[] = {
    { ".wav", GT_AUDIO_WAV },    { ".flac", GT_AUDIO_FLAC }, { ".ogg", GT_AUDIO_VORBIS },
    { ".oga", GT_AUDIO_VORBIS }, { ".opus", GT_AUDIO_OPUS },
  };

  for (gsize i = 0; *codec == GT_AUDIO_AUTO && i < G_N_ELEMENTS (suffixes); i++)
    if (gt_file_has_suffix (file, suffixes[i].suffix))
      *codec = suffixes[i].codec;
  if (*codec == GT_AUDIO_AUTO)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the name must end in .wav, .flac, .ogg, .oga or .opus"));
  return check_range ("format", (int) *codec, 0, GT_N_AUDIO_CODECS - 1, error);
}

static gboolean
check_fits (const GtSound *sound, GtAudioCodec codec, GError **error)
{
  if (sound->n_frames == 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("there is no sound to save"));
  if (codec == GT_AUDIO_WAV && sound->n_frames * sound->format.n_channels > MAX_WAV_SAMPLES)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the sound is too long for WAV; FLAC can hold it"));

  int least = codec == GT_AUDIO_FLAC   ? GT_MIN_FLAC_FRAMES
              : codec == GT_AUDIO_OPUS ? sound->format.sample_rate / OPUS_PACKETS_PER_SECOND
                                       : 1;
  if (sound->n_frames < least)
    return check_range ("frames", sound->n_frames, least, G_MAXINT, error);
  return check_range ("channels", sound->format.n_channels, 1, MAX_ENCODED_CHANNELS, error);
}

/* An encoder goes back to write the length, and the file's stream only appends. */
static gboolean
encode (const GtMediaModule *module, const GtSound *sound, GtAudioCodec codec,
        GOutputStream *output, const GtProgress *progress, GError **error)
{
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new (NULL, 0, g_try_realloc, g_free);
  GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM (stream);
  g_autoptr (GError) cause = NULL;

  if (module->encode (sound, codec, stream, progress, &cause))
    return gt_sink_write (&(GtSink){ output, progress }, g_memory_output_stream_get_data (memory),
                          g_memory_output_stream_get_data_size (memory), error);
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NO_SPACE))
    return gt_fail (error, GT_ERROR_NO_MEMORY, _ ("not enough memory to encode the sound"));
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

gboolean
gt_sound_save (GtTensor *samples, int sample_rate, GFile *file, GtAudioCodec codec,
               const GtProgress *progress, GError **error)
{
  GtSound sound;
  g_autoptr (GtTensor) frames = gt_sound_init (&sound, samples, sample_rate, error);
  g_autoptr (GtAtomicFile) output = NULL;
  const GtMediaModule *module = NULL;

  if (frames != NULL && resolve_codec (&codec, file, error) && check_fits (&sound, codec, error)
      && (module = gt_media_module_get (error)) != NULL)
    output = gt_atomic_file_new (file, 0, progress, error);
  if (output != NULL && encode (module, &sound, codec, output->stream, progress, error)
      && gt_atomic_file_commit (output, error))
    return TRUE;
  gt_media_error_adopt (error, file);
  return FALSE;
}
