#include "gtensor/modules/media/pipeline.h"

/* Without dithering, what came from 16 bits is saved exactly. */
#define TO_16_BITS "audioconvert dithering=none ! audio/x-raw,format=S16LE"
/* For each channel. The encoder would share one rate among all. */
#define OPUS_BITRATE 48000

static const char *const encoders[GT_N_AUDIO_CODECS] = {
  [GT_AUDIO_WAV] = TO_16_BITS " ! wavenc",
  [GT_AUDIO_FLAC] = TO_16_BITS " ! flacenc",
  [GT_AUDIO_VORBIS] = "audioconvert ! audioresample ! vorbisenc quality=0.5 ! oggmux",
  [GT_AUDIO_OPUS] = "audioconvert dithering=none ! audioresample ! opusenc name=opus ! oggmux",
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
    g_object_set (gt_pipeline_find (&pipeline, "opus"), "bitrate",
                  OPUS_BITRATE * sound->format.n_channels, NULL);
  gst_element_set_state (pipeline.bin, GST_STATE_PLAYING);
  while (!pipeline.has_ended)
    if (!gt_pipeline_poll (&pipeline, GT_POLL_INTERVAL, NULL, error)
        || !gt_progress_step (progress, (double) pipeline.n_fed / (double) sound->n_frames, error))
      return FALSE;
  return TRUE;
}
