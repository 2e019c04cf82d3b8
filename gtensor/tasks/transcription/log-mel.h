/* Whisper's input. */
#pragma once

#include "gtensor/core/tensor.h"

/* The log-mel spectrogram of @n_samples of speech, followed by silence up to @n_frames. It is
 * float32, of sizes (@n_frames, @n_mels). */
GtTensor *gt_log_mel (const float *samples, gint64 n_samples, gint64 n_frames, gint64 n_mels,
                      GError **error);
