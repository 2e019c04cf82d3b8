#include "gtensor/modules/gstreamer/utterances.h"

/* Kept around a voice, for the soft sounds that the detector misses. */
#define MARGIN 30
#define CLOSING_PAUSE 60

/* The start of the last long pause after @start, or -1. After a delay that joins several sentences,
 * which cost little more than one, so the delay shrinks again. */
static gint64
find_closing_pause (const guint8 *is_voiced, gint64 start, gint64 end)
{
  gint64 found = -1;

  while ((start = gt_find_mark (is_voiced, start, end, FALSE)) < end)
    {
      gint64 next = gt_find_mark (is_voiced, start, end, TRUE);

      if (next - start >= CLOSING_PAUSE)
        found = start;
      start = next;
    }
  return found;
}

GtUtterance
gt_find_utterance (const float *samples, gint64 start, gint64 n_frames, gboolean is_over)
{
  gint64 end = MIN (n_frames, start + GT_MAX_UTTERANCE_FRAMES);
  g_autofree guint8 *is_voiced = g_malloc (end);

  is_over = is_over && end == n_frames;
  gt_find_voice (samples, end, TRUE, is_voiced);

  gint64 first = gt_find_mark (is_voiced, start, end, TRUE);
  if (first == end && is_over)
    return (GtUtterance){ GT_UTTERANCE_NONE, start, end };
  if (first == end || first - MARGIN > start)
    return (GtUtterance){ GT_UTTERANCE_NONE, start, MAX (first - MARGIN, start) };

  gint64 pause = find_closing_pause (is_voiced, first, end);
  if (is_over || pause >= 0)
    return (GtUtterance){ GT_UTTERANCE_CLOSED, start, is_over ? end : pause + MARGIN };
  if (end - start < GT_MAX_UTTERANCE_FRAMES)
    return (GtUtterance){ gt_find_voice_end (is_voiced, start, end) > end - MARGIN / 2
                              ? GT_UTTERANCE_OPEN
                              : GT_UTTERANCE_FADING,
                          start, end };

  pause = gt_find_pause (is_voiced, (start + end) / 2, end);
  return (GtUtterance){ GT_UTTERANCE_CLOSED, start, pause >= 0 ? pause : end };
}
