/* Sound, piece by piece, as float32 at the rate and channel count that the caller wants. One thread
 * at a time may use a reader. */
#pragma once

#include "gtensor/io/audio/sound.h"

typedef struct GtAudioReader GtAudioReader;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtAudioReader, gt_unref)

/* Reads the sound of an audio or video file. A 0 in @wanted keeps what the file has. Errors name
 * the file. */
GtAudioReader *gt_audio_reader_open (GFile *file, GtAudioFormat wanted, GCancellable *cancellable,
                                     GError **error);

/* Reads strided @samples, which nobody may write meanwhile. Unless the rate changes, mono needs no
 * media module. */
GtAudioReader *gt_audio_reader_new (GtTensor *samples, int sample_rate, GtAudioFormat wanted,
                                    GError **error);

GtAudioFormat gt_audio_reader_get_format (const GtAudioReader *self);

/* Writes up to @n_frames, with their channels interleaved, and returns how many. Those are fewer
 * only at the end, and -1 after an error. A cancel loses what the call had read, so every read
 * after an error fails too. */
gint64 gt_audio_reader_read (GtAudioReader *self, float *frames, gint64 n_frames,
                             GCancellable *cancellable, GError **error);

/* After the end: fails if the file was cut short. */
gboolean gt_audio_reader_check_length (GtAudioReader *self, GCancellable *cancellable,
                                       GError **error);

/* Both of those, for a tensor of sizes (channels, frames). With a count of 0 it reads to the end.
 */
GtTensor *gt_audio_reader_read_tensor (GtAudioReader *self, gint64 n_frames,
                                       const GtProgress *progress, GError **error);

/* In seconds, as far as the file tells. It is -1 if that is unknown. */
double gt_audio_reader_get_duration (GtAudioReader *self);
