/* Decoding, and the table that the library loads. */
#include "gtensor/modules/media/channels.h"
#include "gtensor/modules/media/length.h"

#include <gmodule.h>
#include <gst/audio/audio.h>
#include <gst/pbutils/pbutils.h>

/* audiorate fills gaps with silence, so that a sample's position is its time in the file. */
#define CONVERSION                                                                                 \
  "audioconvert name=convert ! audioresample ! audiorate ! "                                       \
  "appsink name=sink sync=false max-buffers=32 enable-last-sample=false"

/* The values of GstAutoplugSelectResult, which has no header. */
enum
{
  AUTOPLUG_TRY,
  AUTOPLUG_EXPOSE,
  AUTOPLUG_SKIP,
};

struct GtAudioStream
{
  GtPipeline pipeline;
  GstElement *decoder;
  GstAppSink *sink;
  GFile *file;
  /* Where the decoded sound goes. */
  GstPad *input;
  GtLengthCheck length;
  /* 0 until it is known. */
  _Atomic int n_channels;
  gsize frame_bytes;
  /* What is being read, and its bytes that are done. */
  GstBuffer *buffer;
  gsize offset;
  /* Set by GStreamer's threads. The latter describes a decoder that was wanted. */
  _Atomic gboolean has_sound;
  char *_Atomic missing;
};

static void
close_stream (GtAudioStream *self)
{
  gt_pipeline_clear (&self->pipeline);
  gst_clear_object (&self->input);
  gst_clear_buffer (&self->buffer);
  g_clear_object (&self->file);
  g_free (self->missing);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtAudioStream, close_stream)

static GstBusSyncReply
copy_errors (GstBus *bus, GstMessage *message, gpointer data)
{
  const GtAudioStream *self = data;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_bus_post (self->pipeline.bus, gst_message_copy (message));
  gst_bus_post (GST_BIN (self->decoder)->child_bus, message);
  return GST_BUS_DROP;
}

/* decodebin hides the errors of an element while it starts it. If a demuxer's own thread fails just
 * then, the pipeline would wait for ever, so its errors take a way around. */
static void
on_element (GstBin *decoder, GstElement *element, GtAudioStream *self)
{
  if (strstr (gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS), "Decoder/Audio")
      != NULL)
    return;

  g_autoptr (GstBus) bus = gst_bus_new ();
  gst_bus_set_sync_handler (bus, copy_errors, self, NULL);
  gst_element_set_bus (element, bus);
}

static const char *
type_of (const GstCaps *caps)
{
  return caps != NULL && gst_caps_get_size (caps) > 0
             ? gst_structure_get_name (gst_caps_get_structure (caps, 0))
             : "";
}

static void
on_type (GstElement *finder, guint probability, GstCaps *caps, GtAudioStream *self)
{
  self->length.type = g_quark_from_string (type_of (caps));
}

/* Pictures stay encoded, and a playlist must not take the app online. */
static int
choose_element (GstElement *decoder, GstPad *pad, GstCaps *caps, GstElementFactory *factory,
                gpointer data)
{
  const char *kind = gst_element_factory_get_metadata (factory, GST_ELEMENT_METADATA_KLASS);

  if (strstr (kind, "Adaptive") != NULL || strstr (kind, "Network") != NULL)
    return AUTOPLUG_SKIP;
  return strstr (kind, "Demux") != NULL || strstr (kind, "Audio") != NULL ? AUTOPLUG_TRY
                                                                          : AUTOPLUG_EXPOSE;
}

/* A damaged stream is of an unknown type too. */
static gboolean
has_decoder (GstCaps *caps)
{
  GList *all = gst_element_factory_list_get_elements (
      GST_ELEMENT_FACTORY_TYPE_DECODER | GST_ELEMENT_FACTORY_TYPE_DEMUXER, GST_RANK_MARGINAL);
  GList *fitting = gst_element_factory_list_filter (all, caps, GST_PAD_SINK, FALSE);
  gboolean is_found = fitting != NULL;

  gst_plugin_feature_list_free (fitting);
  gst_plugin_feature_list_free (all);
  return is_found;
}

static void
on_unknown_type (GstElement *decoder, GstPad *pad, GstCaps *caps, GtAudioStream *self)
{
  GstPbUtilsCapsDescriptionFlags flags = gst_pb_utils_get_caps_description_flags (caps);
  char *none = NULL;

  if (!g_str_has_prefix (type_of (caps), "audio/")
      && (flags
          & (GST_PBUTILS_CAPS_DESCRIPTION_FLAG_CONTAINER | GST_PBUTILS_CAPS_DESCRIPTION_FLAG_TAG))
             == 0)
    return;
  if (has_decoder (caps))
    return;

  g_autoptr (GstCaps) fixed = gst_caps_fixate (gst_caps_copy (caps));
  char *description = gst_pb_utils_get_codec_description (fixed);
  if (!atomic_compare_exchange_strong (&self->missing, &none, description))
    g_free (description);
}

static void
discard (GtAudioStream *self, GstPad *pad)
{
  GstElement *sink = gst_element_factory_make_full ("fakesink", "async", FALSE, NULL);
  g_autoptr (GstPad) input = gst_element_get_static_pad (sink, "sink");

  gst_bin_add (GST_BIN (self->pipeline.bin), sink);
  gst_element_sync_state_with_parent (sink);
  gst_pad_link (pad, input);
}

/* The first sound track is read. The next part of a chained Ogg file finds its place free again. */
static void
on_pad (GstElement *decoder, GstPad *pad, GtAudioStream *self)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad) ?: gst_pad_query_caps (pad, NULL);

  gt_length_check_watch (&self->length, pad);
  if (g_str_equal (type_of (caps), "audio/x-raw")
      && gst_pad_link_full (pad, self->input, GST_PAD_LINK_CHECK_NOTHING) == GST_PAD_LINK_OK)
    self->has_sound = TRUE;
  else
    discard (self, pad);
}

static gboolean
refuse_soundless (const GtAudioStream *self, GError **error)
{
  if (self->missing != NULL)
    return gt_media_fail (error, G_IO_ERROR_NOT_SUPPORTED,
                          _ ("no GStreamer plugin that decodes %s is installed"), self->missing);
  return gt_media_fail (error, G_IO_ERROR_INVALID_DATA, _ ("the file has no sound"));
}

static void
on_no_more_pads (GstElement *decoder, GtAudioStream *self)
{
  g_autoptr (GError) error = NULL;

  if (!self->has_sound && !refuse_soundless (self, &error))
    gst_element_post_message (decoder, gst_message_new_error (GST_OBJECT (decoder), error, NULL));
}

static gboolean
build_decoder (GtAudioStream *self, GFile *file, GError **error)
{
  if (!gt_pipeline_init (&self->pipeline, "giosrc name=source ! decodebin name=decoder " CONVERSION,
                         error))
    return FALSE;

  gst_pb_utils_init ();
  self->file = g_object_ref (file);
  g_object_set (gt_pipeline_find (&self->pipeline, "source"), "file", file, NULL);
  g_signal_connect (gt_pipeline_find (&self->pipeline, "typefind"), "have-type",
                    G_CALLBACK (on_type), self);
  self->decoder = gt_pipeline_find (&self->pipeline, "decoder");
  g_object_connect (self->decoder, "signal::element-added", on_element, self,
                    "signal::autoplug-select", choose_element, NULL, "signal::unknown-type",
                    on_unknown_type, self, "signal::pad-added", on_pad, self,
                    "signal::no-more-pads", on_no_more_pads, self, NULL);
  return TRUE;
}

static gboolean
build_resampler (GtAudioStream *self, const GtSound *sound, GError **error)
{
  if (!gt_pipeline_init (&self->pipeline, "appsrc name=source ! " CONVERSION, error))
    return FALSE;
  gt_pipeline_feed (&self->pipeline, sound);
  self->has_sound = TRUE;
  return TRUE;
}

static double
get_duration (GtAudioStream *self)
{
  gint64 duration = -1;

  return gst_element_query_duration (GST_ELEMENT (self->sink), GST_FORMAT_TIME, &duration)
                 && duration >= 0
             ? (double) duration / GST_SECOND
             : -1;
}

static gboolean
check_length (GtAudioStream *self, GCancellable *cancellable, GError **error)
{
  return gt_length_check_finish (&self->length, self->file, get_duration (self), cancellable,
                                 error);
}

static gboolean
poll_pipeline (GtAudioStream *self, GstClockTime timeout, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (gt_pipeline_poll (&self->pipeline, timeout, cancellable, &cause))
    return TRUE;
  if (!self->has_sound && !g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CANCELLED)
      && (self->missing != NULL || g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED)))
    return refuse_soundless (self, error);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

/* @sample stays NULL at the end. */
static gboolean
pull (GtAudioStream *self, GstSample **sample, GCancellable *cancellable, GError **error)
{
  for (gboolean is_drained = FALSE; *sample == NULL; is_drained = gst_app_sink_is_eos (self->sink))
    {
      /* Other streams may still run, and an element that fails ends its stream too. */
      if (!poll_pipeline (self, is_drained && !self->pipeline.has_ended ? GT_POLL_INTERVAL : 0,
                          cancellable, error))
        return FALSE;
      if (is_drained && self->pipeline.has_ended)
        break;
      *sample = gst_app_sink_try_pull_sample (self->sink, GT_POLL_INTERVAL);
    }
  return TRUE;
}

static void
want_format (GtAudioStream *self, GtAudioFormat format)
{
  g_autoptr (GstCaps) caps = gt_caps_for_floats (format);

  self->n_channels = format.n_channels;
  gst_app_sink_set_caps (self->sink, caps);
}

static GtAudioStream *
open_stream (GFile *file, const GtSound *sound, GtAudioFormat *format, GCancellable *cancellable,
             GError **error)
{
  g_autoptr (GtAudioStream) self = g_new0 (GtAudioStream, 1);
  g_autoptr (GstSample) first = NULL;
  GstAudioInfo info;

  if (!(file != NULL ? build_decoder (self, file, error) : build_resampler (self, sound, error)))
    return NULL;
  self->sink = GST_APP_SINK (gt_pipeline_find (&self->pipeline, "sink"));
  self->input = gst_element_get_static_pad (gt_pipeline_find (&self->pipeline, "convert"), "sink");
  gt_mix_unplaced_channels (self->input, &self->n_channels);
  want_format (self, *format);

  /* While paused, nothing passes the first buffer, so its format can be made that of all. */
  gst_element_set_state (self->pipeline.bin, GST_STATE_PAUSED);
  while (!self->pipeline.has_prerolled)
    if (!poll_pipeline (self, GT_POLL_INTERVAL, cancellable, error))
      return NULL;
  first = gst_app_sink_try_pull_preroll (self->sink, 0);
  if (first == NULL && !refuse_soundless (self, error))
    return NULL;
  gst_audio_info_from_caps (&info, gst_sample_get_caps (first));
  *format = (GtAudioFormat){ info.rate, info.channels };
  self->frame_bytes = info.bpf;
  want_format (self, *format);
  gst_element_set_state (self->pipeline.bin, GST_STATE_PLAYING);
  return g_steal_pointer (&self);
}

static gint64
read_frames (GtAudioStream *self, float *frames, gint64 n_frames, GCancellable *cancellable,
             GError **error)
{
  gsize wanted = n_frames * self->frame_bytes, done = 0;

  while (done < wanted)
    {
      if (self->offset == (self->buffer != NULL ? gst_buffer_get_size (self->buffer) : 0))
        {
          g_autoptr (GstSample) sample = NULL;

          if (!pull (self, &sample, cancellable, error))
            return -1;
          if (sample == NULL)
            break;
          gst_buffer_replace (&self->buffer, gst_sample_get_buffer (sample));
          self->offset = 0;
        }

      gsize count =
          gst_buffer_extract (self->buffer, self->offset, (char *) frames + done, wanted - done);
      self->offset += count;
      done += count;
    }
  return (gint64) (done / self->frame_bytes);
}

G_MODULE_EXPORT const GtMediaModule gt_media_module = {
  .open = open_stream,
  .read = read_frames,
  .check_length = check_length,
  .get_duration = get_duration,
  .close = close_stream,
  .encode = gt_media_encode,
};
