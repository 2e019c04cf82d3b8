/* Decides when live sound is worth transcribing. Places and lengths are in frames. */
#pragma once

#include "gtensor/tasks/transcription/voice-activity.h"

/* What is kept of the sound that is done, to tell a voice from the noise. */
#define GT_CONTEXT_FRAMES 200
#define GT_MAX_UTTERANCE_FRAMES 2000

typedef enum
{
  /* Nobody speaks up to the end. */
  GT_UTTERANCE_NONE,
  /* Somebody may still be speaking, or has just stopped. */
  GT_UTTERANCE_OPEN,
  GT_UTTERANCE_FADING,
  GT_UTTERANCE_CLOSED,
} GtUtteranceState;

typedef struct
{
  GtUtteranceState state;
  gint64 start, end;
} GtUtterance;

/* The next one from @start on. If the sound @is_over, it is not left open. */
GtUtterance gt_find_utterance (const float *samples, gint64 start, gint64 n_frames,
                               gboolean is_over);
