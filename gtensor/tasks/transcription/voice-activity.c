#include "gtensor/tasks/transcription/voice-activity.h"

#include <math.h>

#define N_BANDS 4
#define QUALITY 0.7
/* In frames, to each side. Less smoothing would let noise swing past the ratio below. */
#define SMOOTHING 3
#define REACH 200
/* Of energies: 5 dB over the floor, at most 35 dB under the peak, and over -100 dB. */
#define FLOOR_RATIO 3.2F
#define PEAK_RATIO 3e-4F
#define LEAST_ENERGY 1e-10F
/* In frames. A click is shorter than the first, and the closure of a plosive than the second. */
#define SHORTEST_VOICE (2 * SMOOTHING + 3)
#define SHORTEST_PAUSE 12
#define SENTENCE_PAUSE 40

typedef float Bands __attribute__ ((vector_size (N_BANDS * sizeof (float))));

static const double centres[N_BANDS] = { 350, 750, 1600, 3200 };

/* A band-pass biquad for each band. */
typedef struct
{
  Bands gain, a1, a2;
  Bands x1, x2, y1, y2;
} Filter;

/* As if its input had always been @level. */
static Filter
filter_new (float level)
{
  Filter filter = { .x1 = level + (Bands){ 0 }, .x2 = level + (Bands){ 0 } };

  for (int b = 0; b < N_BANDS; b++)
    {
      double angle = 2 * G_PI * centres[b] / GT_SPEECH_RATE, alpha = sin (angle) / (2 * QUALITY);

      filter.gain[b] = (float) (alpha / (1 + alpha));
      filter.a1[b] = (float) (-2 * cos (angle) / (1 + alpha));
      filter.a2[b] = (float) ((1 - alpha) / (1 + alpha));
    }
  return filter;
}

static inline Bands
filter_step (Filter *filter, Bands x)
{
  /* The constant keeps slow subnormal numbers out. */
  Bands y =
      filter->gain * (x - filter->x2) + 1e-15F - filter->a2 * filter->y2 - filter->a1 * filter->y1;

  filter->x2 = filter->x1;
  filter->x1 = x;
  filter->y2 = filter->y1;
  filter->y1 = y;
  return y;
}

/* The mean square of each band in each frame. One filter alone would let rumble through. */
static void
measure_frames (const float *samples, gint64 n_frames, Bands *energies)
{
  Filter first = filter_new (samples[0]), second = filter_new (0);

  for (gint64 frame = 0; frame < n_frames; frame++)
    {
      Bands sum = { 0 };

      for (int i = 0; i < GT_FRAME_SAMPLES; i++)
        {
          Bands y = filter_step (&second, filter_step (&first, *samples++ + (Bands){ 0 }));

          sum += y * y;
        }
      energies[frame] = sum / GT_FRAME_SAMPLES;
    }
}

static void
smooth (const Bands *energies, gint64 n_frames, Bands *levels)
{
  for (gint64 frame = 0; frame < n_frames; frame++)
    {
      gint64 start = MAX (frame - SMOOTHING, 0), end = MIN (frame + SMOOTHING + 1, n_frames);
      Bands sum = { 0 };

      for (gint64 i = start; i < end; i++)
        sum += energies[i];
      levels[frame] = sum / (float) (end - start);
    }
}

/* The lowest level of each band from @start to @end. It raises @peak to the highest of any. */
static Bands
find_floor (const Bands *levels, gint64 start, gint64 end, Bands *peak)
{
  Bands low = levels[start], high = *peak;

  for (gint64 i = start; i < end; i++)
    for (int b = 0; b < N_BANDS; b++)
      {
        low[b] = MIN (low[b], levels[i][b]);
        high[b] = MAX (high[b], levels[i][b]);
      }
  *peak = high;
  return low;
}

static gboolean
stands_out (const Bands *levels, gint64 frame, gint64 n_frames, gboolean is_live)
{
  Bands peaks = { 0 }, before = find_floor (levels, MAX (frame - REACH, 0), frame + 1, &peaks);
  Bands after =
      is_live ? before : find_floor (levels, frame, MIN (frame + REACH, n_frames), &peaks);
  float least = LEAST_ENERGY;

  for (int b = 0; b < N_BANDS; b++)
    least = MAX (least, PEAK_RATIO * peaks[b]);
  for (int b = 0; b < N_BANDS; b++)
    if (levels[frame][b] > MAX (least, FLOOR_RATIO * MAX (before[b], after[b])))
      return TRUE;
  return FALSE;
}

void
gt_find_voice (const float *samples, gint64 n_frames, gboolean is_live, guint8 *is_voiced)
{
  if (n_frames == 0)
    return;

  g_autofree Bands *energies = g_new (Bands, 2 * n_frames);
  Bands *levels = energies + n_frames;

  measure_frames (samples, n_frames, energies);
  smooth (energies, n_frames, levels);
  for (gint64 frame = 0; frame < n_frames; frame++)
    is_voiced[frame] = stands_out (levels, frame, n_frames, is_live);

  for (gint64 start = 0, end; (start = gt_find_mark (is_voiced, start, n_frames, TRUE)) < n_frames;
       start = end)
    {
      end = gt_find_mark (is_voiced, start, n_frames, FALSE);
      if (end - start < SHORTEST_VOICE)
        memset (is_voiced + start, FALSE, end - start);
    }
}

gint64
gt_find_pause (const guint8 *is_voiced, gint64 start, gint64 end)
{
  gint64 best = -1, needed = SHORTEST_PAUSE;

  while ((start = gt_find_mark (is_voiced, start, end, FALSE)) < end)
    {
      gint64 length = gt_find_mark (is_voiced, start, end, TRUE) - start;

      if (length >= needed)
        {
          best = start + length / 2;
          needed = MIN (length, SENTENCE_PAUSE);
        }
      start += length;
    }
  return best;
}
