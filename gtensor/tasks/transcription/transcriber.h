/* Whisper with its tokenizer and settings. It never changes, and any number of threads may use one.
 */
#pragma once

#include "gtensor/cpu/product/precision.h"
#include "gtensor/networks/language/language-model.h"
#include "gtensor/text/tokenizer.h"

/* Ids from @end on are not text, and those from @first_time on are times. */
typedef struct
{
  gint32 end, start, previous, translate, transcribe, no_speech, no_times, first_time;
} GtSpeechTokens;

typedef struct
{
  GtObject object;
  /* Of the weights' file, for errors. */
  char *name;
  GtLanguageModel *model;
  const GtLanguageModelInfo *info;
  GtTokenizer *tokenizer;
  GtSpeechTokens tokens;
  /* Codes, in the order of their tokens, which follow the start. Otherwise there is just "en". */
  GPtrArray *languages;
  gboolean is_multilingual;
  /* Of gint64: the ids that are never chosen, and those that are not chosen first. */
  GArray *suppressed, *suppressed_first;
  /* The latest time at which a window's text may start, in the steps of the time tokens. */
  gint64 max_first_time;
  GtPrecision precision;
} GtTranscriber;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTranscriber, gt_unref)

/* @file is a model's folder, or its safetensors file. */
GtTranscriber *gt_transcriber_load (GFile *file, GtPrecision precision, const GtProgress *progress,
                                    GError **error);

/* The index of a language's code or of a locale's name, or -1 and an error. */
int gt_transcriber_find_language (const GtTranscriber *self, const char *name, GError **error);
