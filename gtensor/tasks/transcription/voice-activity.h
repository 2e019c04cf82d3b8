/* Finds where there may be speech. It needs only GLib, since the GStreamer element builds it too.
 */
#pragma once

#include <glib.h>

#define GT_SPEECH_RATE 16000
/* A frame is 10 ms. */
#define GT_FRAME_SAMPLES 160
#define GT_FRAMES_PER_SECOND 100

/* Marks each of @n_frames of mono sound that is well above the quietest moment of the two seconds
 * before it. Unless the sound @is_live, it must be above that of the two after it too. So steady
 * noise never counts, however loud, but a knock or a tune may. */
void gt_find_voice (const float *samples, gint64 n_frames, gboolean is_live, guint8 *is_voiced);

static inline gint64
gt_count_voiced (const guint8 *is_voiced, gint64 start, gint64 end)
{
  gint64 count = 0;

  for (gint64 i = start; i < end; i++)
    count += is_voiced[i];
  return count;
}

/* The first frame from @start on whose mark is @mark, or else @end. */
static inline gint64
gt_find_mark (const guint8 *is_voiced, gint64 start, gint64 end, gboolean mark)
{
  while (start < end && is_voiced[start] != mark)
    start++;
  return start;
}

/* Past the last voiced frame before @end, or else @start. */
static inline gint64
gt_find_voice_end (const guint8 *is_voiced, gint64 start, gint64 end)
{
  while (end > start && !is_voiced[end - 1])
    end--;
  return end;
}

/* The middle of the longest pause from @start to @end, or -1 if there is none. Of those that are
 * long enough to end a sentence, it takes the last. */
gint64 gt_find_pause (const guint8 *is_voiced, gint64 start, gint64 end);
