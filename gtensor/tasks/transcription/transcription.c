/* Windows end in pauses, so that no word is split, and silence between them is skipped. Times and
 * lengths are in frames. */
#include "gtensor/tasks/transcription/transcription.h"

#include "gtensor/base/allocator.h"
#include "gtensor/tasks/transcription/decoding.h"

#define FRAMES_PER_TIME_TOKEN 2
/* What the voice detector needs to see past a window's end. */
#define LOOKAHEAD 200
/* Kept around a voice, for the soft sounds that the detector misses. */
#define MARGIN 30
/* How far the model's times may be off. */
#define TIME_ERROR 50
/* So much voice after the last segment means that the model stopped early. */
#define MISSED_VOICE 100
#define SHORTEST_STEP 30

typedef struct
{
  GtTranscription *call;
  GtSpeechDecoder decoder;
  GtAudioReader *reader;
  /* The sound that is not transcribed yet, from frame @origin on. */
  float *samples;
  guint8 *is_voiced;
  gint64 origin, n_samples, n_frames;
  gint64 window_frames;
  gboolean has_ended;
  /* The end of the latest segment, from the start of the sound, or -1. */
  gint64 written_until;
  /* Whether the latest segment was left out for having no voice. */
  gboolean has_dropped;
} Run;

static void
run_clear (Run *run)
{
  gt_speech_decoder_clear (&run->decoder);
  gt_free (run->samples);
  gt_free (run->is_voiced);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Run, run_clear)

static gboolean
refill (Run *run, GCancellable *cancellable, GError **error)
{
  gint64 wanted = (run->window_frames + LOOKAHEAD) * GT_FRAME_SAMPLES - run->n_samples;
  float *fresh = run->samples + run->n_samples;
  gint64 count =
      run->has_ended ? 0 : gt_audio_reader_read (run->reader, fresh, wanted, cancellable, error);

  if (count < 0 || !gt_samples_check (fresh, count, error))
    return FALSE;

  run->has_ended = count < wanted;
  run->n_samples += count;
  run->n_frames = gt_ceil_div (run->n_samples, GT_FRAME_SAMPLES);
  run->call->duration = (double) (run->origin * GT_FRAME_SAMPLES + run->n_samples) / GT_SPEECH_RATE;
  memset (fresh + count, 0, (wanted - count) * sizeof (float));
  gt_find_voice (run->samples, run->n_frames, FALSE, run->is_voiced);
  return TRUE;
}

static void
advance (Run *run, gint64 n_frames)
{
  run->origin += n_frames;
  run->n_samples = MAX (run->n_samples - n_frames * GT_FRAME_SAMPLES, 0);
  memmove (run->samples, run->samples + n_frames * GT_FRAME_SAMPLES,
           run->n_samples * sizeof (float));
}

/* Text where there is no voice is left out. Long silences at a segment's ends are not counted. */
static gboolean
write_segment (Run *run, const gint32 *ids, gint64 n_ids, gint64 start, gint64 end, GError **error)
{
  GtTranscription *call = run->call;
  g_autofree char *text = gt_speech_decoder_spell (&run->decoder, ids, n_ids, error);
  if (text == NULL)
    return FALSE;
  run->has_dropped = gt_count_voiced (run->is_voiced, MAX (start - TIME_ERROR, 0),
                                      MIN (end + TIME_ERROR, run->n_frames))
                     == 0;
  if (run->has_dropped || text[strspn (text, " \t\r\n")] == '\0')
    return TRUE;

  gint64 first = gt_find_mark (run->is_voiced, start, end, TRUE);
  gint64 last = gt_find_voice_end (run->is_voiced, start, end);
  if (first < end)
    {
      start = first - start > MARGIN + TIME_ERROR ? first - MARGIN : start;
      end = end - last > MARGIN + TIME_ERROR ? last + MARGIN : end;
    }
  start = MAX (run->origin + start, run->written_until);
  run->written_until = end = MAX (run->origin + end, start);
  call->write (&(GtSegment){ MIN ((double) start / GT_FRAMES_PER_SECOND, call->duration),
                             MIN ((double) end / GT_FRAMES_PER_SECOND, call->duration), text },
               call->data);
  return TRUE;
}

/* Where the next window starts, after one of @length whose last whole segment ends at @time. The
 * model may have said that more @follows. */
static gint64
find_next_start (const Run *run, gint64 time, gint64 length, gboolean follows)
{
  gint64 pause =
      gt_find_pause (run->is_voiced, MAX (time - TIME_ERROR, 0), MIN (time + TIME_ERROR, length));
  gint64 next = pause >= SHORTEST_STEP ? pause : time;
  gint64 n_voiced = gt_count_voiced (run->is_voiced, next, length);

  if (time < SHORTEST_STEP)
    return length;
  /* Text that was dropped may just have had the wrong time. */
  return (follows || run->has_dropped ? n_voiced > 0 : pause >= 0 && n_voiced >= MISSED_VOICE)
             ? next
             : length;
}

/* Returns the frames that are done, or -1. A window that @splits_speech may end within a word. */
static gint64
write_segments (Run *run, const GtHypothesis *hypothesis, gint64 length, gboolean splits_speech,
                GError **error)
{
  const gint32 *ids = (const gint32 *) hypothesis->ids->data;
  gint32 first_time = run->call->transcriber->tokens.first_time;
  gint64 n_ids = hypothesis->ids->len, first = 0, start = 0, done = 0;

  for (gint64 i = 0; i < n_ids; i++)
    if (ids[i] >= first_time)
      {
        gint64 time = MIN ((gint64) (ids[i] - first_time) * FRAMES_PER_TIME_TOKEN, length);

        if (i > first && splits_speech && time > length - TIME_ERROR && done >= SHORTEST_STEP)
          return find_next_start (run, done, length, TRUE);
        if (i > first && !write_segment (run, ids + first, i - first, start, done = time, error))
          return -1;
        start = time;
        first = i + 1;
      }

  gboolean is_open = first < n_ids;
  if (!is_open || ((splits_speech || !hypothesis->is_finished) && done >= SHORTEST_STEP))
    return find_next_start (run, done, length,
                            is_open || (n_ids > 1 && ids[n_ids - 2] >= first_time));
  return write_segment (run, ids + first, n_ids - first, start, length, error) ? length : -1;
}

/* A pause, or -1. A short window costs as much as a full one, so it looks back step by step. */
static gint64
find_cut (const Run *run)
{
  gint64 end = run->window_frames, pause = -1;

  for (int tenths = 9; pause < 0 && tenths >= 5; tenths--)
    pause = gt_find_pause (run->is_voiced, end * tenths / 10, end);
  return pause;
}

/* How far @frame of the sound at hand is through the whole. */
static double
find_fraction (const Run *run, gint64 frame)
{
  double total = gt_audio_reader_get_duration (run->reader) * GT_FRAMES_PER_SECOND;

  return total > 0 ? MIN ((double) (run->origin + frame) / total, 1) : 0;
}

/* Returns the frames that are done, or -1. The window ends at @pause, unless that is -1. */
static gint64
decode_window (Run *run, gint64 pause, const GtProgress *progress, GError **error)
{
  gint64 length = pause >= 0 ? pause : run->window_frames;
  g_auto (GtHypothesis) hypothesis = { NULL };
  GtProgressPart part;

  gt_progress_part_init (&part, progress, find_fraction (run, 0), find_fraction (run, length));
  /* Without a pause, only the model's times tell where to go on. */
  if (!gt_speech_decoder_run (
          &run->decoder, run->samples, MIN (length * GT_FRAME_SAMPLES, run->n_samples),
          run->call->options.has_times || pause < 0, &hypothesis, &part.progress, error))
    return -1;

  gint64 written_before = run->written_until;
  gint64 n_done = write_segments (run, &hypothesis, length, pause < 0, error);
  if (run->written_until > written_before)
    run->decoder.language = hypothesis.language;
  return n_done;
}

/* Returns the frames that are done, or -1. */
static gint64
take_step (Run *run, const GtProgress *progress, GError **error)
{
  gint64 limit = MIN (run->n_frames, run->window_frames);
  gint64 first_voiced = gt_find_mark (run->is_voiced, 0, limit, TRUE);
  gboolean is_last = run->n_frames <= run->window_frames;

  if (first_voiced == limit && is_last)
    return limit;
  if (first_voiced <= MARGIN + TIME_ERROR)
    return decode_window (run, is_last ? limit : find_cut (run), progress, error);

  /* A short clip is first tried with its silence, so that other implementations give the same
   * tokens. */
  if (is_last && run->origin == 0)
    {
      gint64 n_done = decode_window (run, limit, progress, error);

      if (n_done < 0 || run->written_until >= 0)
        return n_done;
    }
  return first_voiced - MARGIN;
}

gboolean
gt_transcription_run (GtTranscription *self, GtAudioReader *reader, const GtProgress *progress,
                      GError **error)
{
  /* For int8, the weights were rounded at load. */
  GtPrecision precision = self->transcriber->precision;
  g_auto (GtPrecisionScope) scope =
      gt_precision_enter (precision == GT_PRECISION_INT8 ? GT_PRECISION_EXACT : precision);
  const GtTranscriptionOptions *options = &self->options;
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (Run) run = { self, .reader = reader, .window_frames = self->transcriber->info->n_frames,
                       .written_until = -1 };
  gint64 capacity = run.window_frames + LOOKAHEAD;

  if (!gt_speech_decoder_init (&run.decoder, self->transcriber, options->language,
                               options->translates, options->prompt, cancellable, error)
      || (run.samples = gt_alloc_n (capacity * GT_FRAME_SAMPLES, sizeof (float), error)) == NULL
      || (run.is_voiced = gt_alloc (capacity, error)) == NULL)
    return FALSE;

  while (!run.has_ended || run.n_samples > 0)
    {
      gint64 n_done = refill (&run, cancellable, error) ? take_step (&run, progress, error) : -1;
      if (n_done < 0)
        return FALSE;
      advance (&run, n_done);
      if (!gt_progress_step (progress, find_fraction (&run, 0), error))
        return FALSE;
    }
  if (run.decoder.language >= 0)
    self->language = self->transcriber->languages->pdata[run.decoder.language];
  return gt_audio_reader_check_length (reader, cancellable, error);
}
