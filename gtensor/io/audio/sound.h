/* Sound as a tensor: floats from −1 to 1, of sizes (frames) or (channels, frames). */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/io/audio/module.h"

/* Each number may be 0 if it is @optional. */
gboolean gt_audio_format_check (GtAudioFormat format, gboolean is_optional, GError **error);

gboolean gt_sound_check (const GtTensor *samples, int sample_rate, GError **error);

/* Describes strided @samples in @sound, and returns the tensor that holds its frames. Fails unless
 * all are finite. */
GtTensor *gt_sound_init (GtSound *sound, GtTensor *samples, int sample_rate, GError **error);

gboolean gt_samples_check (const float *samples, gint64 count, GError **error);

/* Atomically. Errors name the file. */
gboolean gt_sound_save (GtTensor *samples, int sample_rate, GFile *file, GtAudioCodec codec,
                        const GtProgress *progress, GError **error);

const GtMediaModule *gt_media_module_get (GError **error);

/* Moves the module's errors about a file's contents into our domain. @file may be NULL. */
void gt_media_error_adopt (GError **error, GFile *file);
