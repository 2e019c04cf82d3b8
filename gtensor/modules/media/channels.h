/* Mixing the channels that GStreamer would refuse. */
#pragma once

#include <gst/gst.h>

/* @input is the sink pad of an audioconvert. Its output has *@n_wanted channels, or any count for
 * 0. */
void gt_mix_unplaced_channels (GstPad *input, _Atomic int *n_wanted);
