#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorAudioFormat:
 * @G_TENSOR_AUDIO_FORMAT_AUTO: by the end of the file’s name: `.wav`, `.flac`, `.ogg`, `.oga` or
 *   `.opus`
 * @G_TENSOR_AUDIO_FORMAT_WAV: 16 bits a sample
 * @G_TENSOR_AUDIO_FORMAT_FLAC: the same, compressed without loss
 * @G_TENSOR_AUDIO_FORMAT_VORBIS: Vorbis in Ogg, which is lossy
 * @G_TENSOR_AUDIO_FORMAT_OPUS: Opus in Ogg, which is lossy, and the smallest for speech
 *
 * The format to save sound in.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_AUDIO_FORMAT_AUTO,
  G_TENSOR_AUDIO_FORMAT_WAV,
  G_TENSOR_AUDIO_FORMAT_FLAC,
  G_TENSOR_AUDIO_FORMAT_VORBIS,
  G_TENSOR_AUDIO_FORMAT_OPUS,
} GTensorAudioFormat;

G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_save_audio_to_file (GTensor *self, const char *path, int sample_rate,
                                      GTensorAudioFormat format, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_save_audio_to_gfile (GTensor *self, GFile *file, int sample_rate,
                                       GTensorAudioFormat format, GCancellable *cancellable,
                                       GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_save_audio_to_gfile_async (GTensor *self, GFile *file, int sample_rate,
                                         GTensorAudioFormat format, GCancellable *cancellable,
                                         GTensorProgressFunc progress, gpointer progress_data,
                                         GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
gboolean g_tensor_save_audio_to_gfile_finish (GTensor *self, GAsyncResult *result, GError **error);

G_END_DECLS
