/* From sound of any length to timed text. */
#pragma once

#include "gtensor/io/audio/reader.h"
#include "gtensor/tasks/transcription/transcriber.h"
#include "gtensor/tasks/transcription/voice-activity.h"

/* Both strings may be NULL. */
typedef struct
{
  char *language, *prompt;
  gboolean translates, has_times;
} GtTranscriptionOptions;

typedef struct
{
  /* In seconds. */
  double start, end;
  /* As the model wrote it, so it mostly starts with a space. */
  char *text;
} GtSegment;

/* One call. It borrows everything. */
typedef struct
{
  const GtTranscriber *transcriber;
  GtTranscriptionOptions options;
  /* Gets each segment, on the working thread. */
  void (*write) (const GtSegment *segment, gpointer data);
  gpointer data;
  /* The results: a code of the transcriber's, or NULL if nothing told it, and the sound's seconds.
   */
  const char *language;
  double duration;
} GtTranscription;

/* What the reader must give. */
#define GT_SPEECH_FORMAT ((GtAudioFormat){ GT_SPEECH_RATE, 1 })

gboolean gt_transcription_run (GtTranscription *self, GtAudioReader *reader,
                               const GtProgress *progress, GError **error);
