#include "gtensor/modules/media/channels.h"

#include <gst/audio/audio.h>

/* The parser of WAV leaves out the mask of channels that have no places, which must be 0. Returns
 * the caps of the probe's event, borrowed. */
static GstCaps *
add_mask (GstPadProbeInfo *probe, GstCaps *caps)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  int n_channels = 0;

  gst_structure_get_int (fields, "channels", &n_channels);
  if (n_channels <= 2 || gst_structure_has_field (fields, "channel-mask"))
    return caps;

  g_autoptr (GstCaps) whole = gst_caps_copy (caps);
  gst_caps_set_simple (whole, "channel-mask", GST_TYPE_BITMASK, (guint64) 0, NULL);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (whole);
  return whole;
}

/* GStreamer cannot mix channels that have no places, as a recorder's may. Each output then gets
 * their mean. */
static GstPadProbeReturn
mix_unplaced (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  int n_wanted = *(const _Atomic int *) data;
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (probe);
  GstAudioInfo info;
  GstCaps *caps;

  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_event_parse_caps (event, &caps);
  caps = add_mask (probe, caps);
  if (!gst_audio_info_from_caps (&info, caps) || !GST_AUDIO_INFO_IS_UNPOSITIONED (&info)
      || n_wanted == 0 || n_wanted == info.channels)
    return GST_PAD_PROBE_OK;

  g_auto (GValue) weight = G_VALUE_INIT, row = G_VALUE_INIT, matrix = G_VALUE_INIT;
  g_value_set_float (g_value_init (&weight, G_TYPE_FLOAT), 1 / (float) info.channels);
  g_value_init (&row, GST_TYPE_ARRAY);
  g_value_init (&matrix, GST_TYPE_ARRAY);
  for (int i = 0; i < info.channels; i++)
    gst_value_array_append_value (&row, &weight);
  for (int i = 0; i < n_wanted; i++)
    gst_value_array_append_value (&matrix, &row);
  g_object_set_property (G_OBJECT (GST_PAD_PARENT (pad)), "mix-matrix", &matrix);
  return GST_PAD_PROBE_OK;
}

void
gt_mix_unplaced_channels (GstPad *input, _Atomic int *n_wanted)
{
  gst_pad_add_probe (input, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, mix_unplaced, (gpointer) n_wanted,
                     NULL);
}
