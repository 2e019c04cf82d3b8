#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/model/g-tensor-model.h"
#include "gtensor/gobject/speech/g-tensor-transcript.h"
#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_TRANSCRIBER:
 *
 * The #GType of #GTensorTranscriber.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TRANSCRIBER (g_tensor_transcriber_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTranscriber, g_tensor_transcriber, G, TENSOR_TRANSCRIBER, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscriber *g_tensor_transcriber_new_from_file (const char *path,
                                                        GTensorPrecision precision, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscriber *g_tensor_transcriber_new_from_gfile (GFile *file, GTensorPrecision precision,
                                                         GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_transcriber_new_from_gfile_async (GFile *file, GTensorPrecision precision,
                                                GCancellable *cancellable,
                                                GTensorProgressFunc progress,
                                                gpointer progress_data,
                                                GDestroyNotify progress_destroy,
                                                GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscriber *g_tensor_transcriber_new_from_gfile_finish (GAsyncResult *result,
                                                                GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscript *g_tensor_transcriber_transcribe (GTensorTranscriber *self, GTensor *sound,
                                                    int sample_rate, GCancellable *cancellable,
                                                    GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_transcriber_transcribe_async (GTensorTranscriber *self, GTensor *sound,
                                            int sample_rate, GCancellable *cancellable,
                                            GTensorProgressFunc progress, gpointer progress_data,
                                            GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscript *g_tensor_transcriber_transcribe_finish (GTensorTranscriber *self,
                                                           GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscript *g_tensor_transcriber_transcribe_file (GTensorTranscriber *self, const char *path,
                                                         GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscript *g_tensor_transcriber_transcribe_gfile (GTensorTranscriber *self, GFile *file,
                                                          GCancellable *cancellable,
                                                          GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_transcriber_transcribe_gfile_async (GTensorTranscriber *self, GFile *file,
                                                  GCancellable *cancellable,
                                                  GTensorProgressFunc progress,
                                                  gpointer progress_data,
                                                  GDestroyNotify progress_destroy,
                                                  GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTranscript *g_tensor_transcriber_transcribe_gfile_finish (GTensorTranscriber *self,
                                                                 GAsyncResult *result,
                                                                 GError **error);

G_END_DECLS
