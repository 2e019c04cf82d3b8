/* Tells a file that was cut short, which GStreamer plays up to the cut without a word. */
#pragma once

#include "gtensor/modules/media/pipeline.h"

typedef struct
{
  /* The media type of the whole file. */
  GQuark type;
  /* The latest time of any of its streams, in nanoseconds. */
  _Atomic guint64 reached;
} GtLengthCheck;

void gt_length_check_watch (GtLengthCheck *self, GstPad *stream);

/* After the last stream's end. @duration is what the file claims, in seconds. */
gboolean gt_length_check_finish (const GtLengthCheck *self, GFile *file, double duration,
                                 GCancellable *cancellable, GError **error);
