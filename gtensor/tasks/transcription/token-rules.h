/* Which tokens Whisper may choose. */
#pragma once

#include "gtensor/tasks/transcription/transcriber.h"

/* Sets to −∞ the @logits of those that cannot follow @ids, and writes the @probabilities of the
 * rest. With times, text stands between two of them, and they never fall. */
void gt_apply_token_rules (const GtTranscriber *transcriber, const GArray *ids, gboolean has_times,
                           float *logits, float *probabilities);

/* The softmax of @count logits. */
void gt_find_probabilities (float *probabilities, const float *logits, gint64 count);
