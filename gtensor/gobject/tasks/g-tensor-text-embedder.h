#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tasks/g-tensor-text-task.h"

G_BEGIN_DECLS

/**
 * GTensorPooling:
 * @G_TENSOR_POOLING_MEAN: the mean of all tokens
 * @G_TENSOR_POOLING_FIRST: the first token, which BERT calls `[CLS]`
 * @G_TENSOR_POOLING_MAX: the largest value of each feature
 * @G_TENSOR_POOLING_LAST: the last token
 *
 * How the vectors of tokens become that of a text.
 *
 * Since: 1.1
 */
typedef enum
{
  G_TENSOR_POOLING_MEAN,
  G_TENSOR_POOLING_FIRST,
  G_TENSOR_POOLING_MAX,
  G_TENSOR_POOLING_LAST,
} GTensorPooling;

/**
 * G_TYPE_TENSOR_TEXT_EMBEDDER:
 *
 * The #GType of #GTensorTextEmbedder.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TEXT_EMBEDDER (g_tensor_text_embedder_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTextEmbedder, g_tensor_text_embedder, G, TENSOR_TEXT_EMBEDDER,
                      GTensorTextTask)

G_TENSOR_AVAILABLE_IN_1_1
GTensorTextEmbedder *g_tensor_text_embedder_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextEmbedder *g_tensor_text_embedder_new_from_gfile (GFile *file, GCancellable *cancellable,
                                                            GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_embedder_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                                  GTensorProgressFunc progress,
                                                  gpointer progress_data,
                                                  GDestroyNotify progress_destroy,
                                                  GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTextEmbedder *g_tensor_text_embedder_new_from_gfile_finish (GAsyncResult *result,
                                                                   GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_embedder_embed (GTensorTextEmbedder *self, const char *const *texts,
                                       gsize n_texts, GCancellable *cancellable, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_text_embedder_embed_async (GTensorTextEmbedder *self, const char *const *texts,
                                         gsize n_texts, GCancellable *cancellable,
                                         GTensorProgressFunc progress, gpointer progress_data,
                                         GDestroyNotify progress_destroy,
                                         GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_text_embedder_embed_finish (GTensorTextEmbedder *self, GAsyncResult *result,
                                              GError **error);

G_END_DECLS
