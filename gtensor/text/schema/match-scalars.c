/* Steps through literals and strings. */
#include "gtensor/text/schema/frame.h"

#define FNV_PRIME G_GUINT64_CONSTANT (0x100000001b3)

/* The first literal of the frame whose next byte is not below @byte. */
static guint
find_literal (const GtFrame *frame, int byte)
{
  guint low = frame->first, high = frame->end;

  while (low < high)
    {
      guint middle = (low + high) / 2;

      if (((const guchar *) frame->rule->literals->pdata[middle])[frame->count] < byte)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

void
gt_matcher_step_literal (GtMatcher *self, GtFrame *frame, guchar byte, GtMatch *to)
{
  gint64 fewest = GT_NEVER;

  frame->first = find_literal (frame, byte);
  frame->end = find_literal (frame, byte + 1);
  frame->count++;
  for (guint i = frame->first; byte != '\0' && i < frame->end; i++)
    fewest =
        MIN (fewest, (gint64) strlen ((char *) frame->rule->literals->pdata[i] + frame->count));
  gt_matcher_emit (self, frame, fewest, to);
}

static gboolean
repeats_key (const GtMatcher *self, const GtFrame *key)
{
  for (gint32 i = key->last_key; i != GT_NO_LINK; i = self->links.items[i].last_key)
    if (self->links.items[i].hash == key->hash && self->links.items[i].count == key->count)
      return TRUE;
  return FALSE;
}

void
gt_matcher_step_string (GtMatcher *self, GtFrame *frame, char byte, GtMatch *to)
{
  gboolean is_between = frame->character.n_missing == 0;
  gunichar c = 0;

  if (frame->place == GT_UNOPENED)
    {
      frame->place = GT_OPENED;
      if (byte == '"')
        gt_matcher_emit (self, frame, gt_frame_measure_string (frame, 0), to);
    }
  else if (is_between && byte == '"')
    {
      frame->place = GT_CLOSED;
      if (frame->count >= frame->rule->min_count && !repeats_key (self, frame))
        gt_matcher_emit (self, frame, 0, to);
    }
  else if ((!is_between || frame->count++ < frame->rule->max_count)
           && gt_character_prefix_push (&frame->character, byte, &c))
    {
      if (frame->character.n_missing == 0)
        frame->hash = (frame->hash ^ c) * FNV_PRIME;
      gt_matcher_emit (self, frame, gt_frame_measure_string (frame, frame->count), to);
    }
}
