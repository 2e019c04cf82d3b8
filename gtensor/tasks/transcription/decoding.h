/* From one window of sound to Whisper's tokens. */
#pragma once

#include "gtensor/tasks/generation/sampler.h"
#include "gtensor/tasks/transcription/transcriber.h"

/* It serves all the windows of a call. */
typedef struct
{
  const GtTranscriber *transcriber;
  GtKvCache *cache;
  /* Of gint32: what comes before the start token. */
  GArray *prompt;
  /* An index, or -1 for each window to detect its own. */
  int language;
  gboolean translates;
  GtSampler sampler;
  float *probabilities;
  GRand *random;
} GtSpeechDecoder;

typedef struct
{
  /* Of gint32, without the end token. There are none if the window has no speech. */
  GArray *ids;
  int language;
  /* Whether the model ended it, and no limit did. */
  gboolean is_finished;
  /* The mean over the tokens. */
  double log_probability;
  gboolean is_repetitive;
} GtHypothesis;

/* @language and @prompt may be NULL. */
gboolean gt_speech_decoder_init (GtSpeechDecoder *self, const GtTranscriber *transcriber,
                                 const char *language, gboolean translates, const char *prompt,
                                 GCancellable *cancellable, GError **error);

/* Both accept a zeroed one. */
void gt_speech_decoder_clear (GtSpeechDecoder *self);
void gt_hypothesis_clear (GtHypothesis *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtSpeechDecoder, gt_speech_decoder_clear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtHypothesis, gt_hypothesis_clear)

/* Decodes greedily, and if that loops, samples at rising temperatures. @result starts zeroed. */
gboolean gt_speech_decoder_run (GtSpeechDecoder *self, const float *samples, gint64 n_samples,
                                gboolean has_times, GtHypothesis *result,
                                const GtProgress *progress, GError **error);

/* Only the ids that are text count. For g_free(). */
char *gt_speech_decoder_spell (const GtSpeechDecoder *self, const gint32 *ids, gint64 n_ids,
                               GError **error);
