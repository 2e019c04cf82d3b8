#include "gtensor/modules/media/pipeline.h"

/* Without dithering, what came from 16 bits is saved exactly. */
#define TO_16_BITS "audioconvert dithering=none ! audio/x-raw,format=S16LE"
/* For each channel. The encoder would share one rate among all. */
#define OPUS_BITRATE 48000
#define FLAC_BLOCK 4608

static const char *const encoders[GT_N_AUDIO_CODECS] = {
  [GT_AUDIO_WAV] = TO_16_BITS " ! wavenc",
  [GT_AUDIO_FLAC] = TO_16_BITS " ! flacenc name=encoder",
  [GT_AUDIO_VORBIS] = "audioconvert ! audioresample ! vorbisenc quality=0.5 ! oggmux",
  [GT_AUDIO_OPUS] = "audioconvert dithering=none ! audioresample ! opusenc name=encoder ! oggmux",
};

gboolean
gt_media_encode (const GtSound *sound, GtAudioCodec codec, GOutputStream *output,
                 const GtProgress *progress, GError **error)
{
  g_autofree char *description = g_strdup_printf (
      "appsrc name=source ! %s ! giostreamsink name=sink sync=false", encoders[codec]);
  g_auto (GtPipeline) pipeline = { NULL };

  if (!gt_pipeline_init (&pipeline, description, error))
    return FALSE;
  gt_pipeline_feed (&pipeline, sound);
  g_object_set (gt_pipeline_find (&pipeline, "sink"), "stream", output, NULL);
  if (codec == GT_AUDIO_OPUS)
    g_object_set (gt_pipeline_find (&pipeline, "encoder"), "bitrate",
                  OPUS_BITRATE * sound->format.n_channels, NULL);
  /* Unless a whole block comes before the end, flacenc sends its events out of order. */
  if (codec == GT_AUDIO_FLAC && sound->n_frames <= FLAC_BLOCK)
    g_object_set (gt_pipeline_find (&pipeline, "encoder"), "blocksize",
                  (guint) MAX (2 * sound->n_frames / 3, GT_MIN_FLAC_FRAMES - 1), NULL);
  gst_element_set_state (pipeline.bin, GST_STATE_PLAYING);
  while (!pipeline.has_ended)
    if (!gt_pipeline_poll (&pipeline, GT_POLL_INTERVAL, NULL, error)
        || !gt_progress_step (progress, (double) pipeline.n_fed / (double) sound->n_frames, error))
      return FALSE;
  return TRUE;
}
