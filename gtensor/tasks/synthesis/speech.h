/* From text to sound, a sentence at a time. */
#pragma once

#include "gtensor/cpu/product/precision.h"
#include "gtensor/tasks/synthesis/voice.h"

#define GT_MIN_SPEED 0.25
#define GT_MAX_SPEED 4

typedef struct
{
  double speed, variation;
  /* A name or a number, or NULL. */
  char *speaker;
  GtPrecision precision;
} GtSpeechOptions;

/* One call. It borrows everything. */
typedef struct
{
  const GtVoice *voice;
  GtSpeechOptions options;
  const char *text;
  /* Gets each sentence, on the working thread. It may keep @samples, and change them. */
  void (*write) (GtTensor *samples, const char *text, gpointer data);
  gpointer data;
} GtSpeech;

/* The whole sound, as float32 of one dimension. */
GtTensor *gt_speech_run (const GtSpeech *self, const GtProgress *progress, GError **error);
