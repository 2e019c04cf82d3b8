#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_AUDIO_READER:
 *
 * The #GType of #GTensorAudioReader.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_AUDIO_READER (g_tensor_audio_reader_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorAudioReader, g_tensor_audio_reader, G, TENSOR_AUDIO_READER, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorAudioReader *g_tensor_audio_reader_new_from_file (const char *path, int sample_rate,
                                                         int channels, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorAudioReader *g_tensor_audio_reader_new_from_gfile (GFile *file, int sample_rate,
                                                          int channels, GCancellable *cancellable,
                                                          GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_audio_reader_new_from_gfile_async (GFile *file, int sample_rate, int channels,
                                                 GCancellable *cancellable,
                                                 GTensorProgressFunc progress,
                                                 gpointer progress_data,
                                                 GDestroyNotify progress_destroy,
                                                 GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorAudioReader *g_tensor_audio_reader_new_from_gfile_finish (GAsyncResult *result,
                                                                 GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_audio_reader_read (GTensorAudioReader *self, gint64 max_frames,
                                     GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_audio_reader_read_async (GTensorAudioReader *self, gint64 max_frames,
                                       GCancellable *cancellable, GTensorProgressFunc progress,
                                       gpointer progress_data, GDestroyNotify progress_destroy,
                                       GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_audio_reader_read_finish (GTensorAudioReader *self, GAsyncResult *result,
                                            GError **error);

G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_audio_reader_close (GTensorAudioReader *self);

G_END_DECLS
