#include "gtensor/modules/media/pipeline.h"

#include <gst/audio/audio.h>

#define BUFFER_FRAMES 8192

/* Nobody reads the others, and they would pile up. */
static GstBusSyncReply
keep_news (GstBus *bus, GstMessage *message, gpointer data)
{
  GstMessageType type = GST_MESSAGE_TYPE (message);

  if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS || type == GST_MESSAGE_ASYNC_DONE)
    return GST_BUS_PASS;
  gst_message_unref (message);
  return GST_BUS_DROP;
}

gboolean
gt_pipeline_init (GtPipeline *self, const char *description, GError **error)
{
  if (!gst_init_check (NULL, NULL, error))
    return FALSE;

  g_autoptr (GstParseContext) context = gst_parse_context_new ();
  g_autoptr (GError) cause = NULL;
  self->bin = gst_parse_launch_full (description, context, GST_PARSE_FLAG_FATAL_ERRORS, &cause);
  if (self->bin == NULL)
    {
      g_auto (GStrv) missing = gst_parse_context_get_missing_elements (context);

      return missing != NULL ? gt_media_fail (
                 error, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("GStreamer lacks the element “%s”; install its base and good plugins"),
                 missing[0])
                             : gt_media_fail (error, G_IO_ERROR_FAILED, "%s", cause->message);
    }
  gst_object_ref_sink (self->bin);
  self->bus = gst_element_get_bus (self->bin);
  gst_bus_set_sync_handler (self->bus, keep_news, NULL, NULL);
  return TRUE;
}

void
gt_pipeline_clear (GtPipeline *self)
{
  if (self->bin != NULL)
    gst_element_set_state (self->bin, GST_STATE_NULL);
  gst_clear_object (&self->bus);
  gst_clear_object (&self->bin);
}

GstElement *
gt_pipeline_find (GtPipeline *self, const char *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (self->bin), name);

  gst_object_unref (element);
  return element;
}

GstCaps *
gt_caps_for_floats (GtAudioFormat format)
{
  GstCaps *caps = gst_caps_new_simple ("audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE (F32),
                                       "layout", G_TYPE_STRING, "interleaved", NULL);

  if (format.sample_rate > 0)
    gst_caps_set_simple (caps, "rate", G_TYPE_INT, format.sample_rate, NULL);
  if (format.n_channels > 0)
    gst_caps_set_simple (caps, "channels", G_TYPE_INT, format.n_channels, NULL);
  return caps;
}

static void
push_frames (GstAppSrc *source, guint n_bytes, gpointer data)
{
  GtPipeline *self = data;
  const GtSound *sound = &self->sound;
  gint64 first = self->n_fed, count = MIN (sound->n_frames - first, BUFFER_FRAMES);
  int n_channels = sound->format.n_channels, rate = sound->format.sample_rate;

  if (count == 0)
    {
      gst_app_src_end_of_stream (source);
      return;
    }

  GstBuffer *buffer = gst_buffer_new_memdup (sound->frames + first * n_channels,
                                             count * n_channels * sizeof (float));
  self->n_fed = first + count;
  GST_BUFFER_PTS (buffer) = GST_FRAMES_TO_CLOCK_TIME (first, rate);
  GST_BUFFER_DURATION (buffer) =
      GST_FRAMES_TO_CLOCK_TIME (first + count, rate) - GST_BUFFER_PTS (buffer);
  gst_app_src_push_buffer (source, buffer);
}

void
gt_pipeline_feed (GtPipeline *self, const GtSound *sound)
{
  GstElement *source = gt_pipeline_find (self, "source");
  g_autoptr (GstCaps) caps = gt_caps_for_floats (sound->format);

  if (sound->format.n_channels > 2)
    gst_caps_set_simple (caps, "channel-mask", GST_TYPE_BITMASK,
                         gst_audio_channel_get_fallback_mask (sound->format.n_channels), NULL);
  self->sound = *sound;
  g_object_set (source, "caps", caps, "format", GST_FORMAT_TIME, NULL);
  gst_app_src_set_callbacks (GST_APP_SRC (source),
                             &(GstAppSrcCallbacks){ .need_data = push_frames }, self, NULL);
}

static gboolean
report_error (const GtPipeline *self, GstMessage *message, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GIOErrorEnum code = G_IO_ERROR_FAILED;

  gst_message_parse_error (message, &cause, NULL);
  if (cause->domain == G_IO_ERROR)
    code = cause->code;
  else if (g_error_matches (cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT))
    code = G_IO_ERROR_NO_SPACE;
  else if (g_error_matches (cause, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN))
    code = G_IO_ERROR_NOT_SUPPORTED;
  else if (cause->domain == GST_STREAM_ERROR && self->sound.frames != NULL)
    return gt_media_fail (
        error, G_IO_ERROR_NOT_SUPPORTED,
        _ ("GStreamer cannot convert sound of %d channels at %d Hz to that format"),
        self->sound.format.n_channels, self->sound.format.sample_rate);
  else if (cause->domain == GST_STREAM_ERROR)
    return gt_media_fail (error, G_IO_ERROR_INVALID_DATA,
                          _ ("it is damaged, or is not a sound file. GStreamer says: %s"),
                          cause->message);
  return gt_media_fail (error, code, "%s", cause->message);
}

gboolean
gt_pipeline_poll (GtPipeline *self, GstClockTime timeout, GCancellable *cancellable, GError **error)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop (self->bus, timeout);

  if (message != NULL && GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    return report_error (self, message, error);
  self->has_prerolled |= message != NULL;
  self->has_ended |= message != NULL && GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}
