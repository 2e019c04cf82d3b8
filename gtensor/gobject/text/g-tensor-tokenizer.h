#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-progress.h"
#include "gtensor/gobject/text/g-tensor-encoding.h"

G_BEGIN_DECLS

/**
 * GTensorTokenizerFlags:
 * @G_TENSOR_TOKENIZER_FLAGS_NONE: the usual
 * @G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL: encoding puts no special tokens around the text
 * @G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL: encoding turns the spelling of a special token into
 *   that token. Use it only on text that you trust.
 * @G_TENSOR_TOKENIZER_FLAGS_KEEP_SPECIAL: decoding spells special tokens out
 *
 * What to do about special tokens, such as `[CLS]` and `<|endoftext|>`.
 *
 * Since: 1.1
 */
typedef enum /*< flags >*/
{
  G_TENSOR_TOKENIZER_FLAGS_NONE = 0,
  G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL = 1 << 0,
  G_TENSOR_TOKENIZER_FLAGS_PARSE_SPECIAL = 1 << 1,
  G_TENSOR_TOKENIZER_FLAGS_KEEP_SPECIAL = 1 << 2,
} GTensorTokenizerFlags;

/**
 * G_TYPE_TENSOR_TOKENIZER:
 *
 * The #GType of #GTensorTokenizer.
 *
 * Since: 1.1
 */
#define G_TYPE_TENSOR_TOKENIZER (g_tensor_tokenizer_get_type ())

G_TENSOR_AVAILABLE_IN_1_1
G_DECLARE_FINAL_TYPE (GTensorTokenizer, g_tensor_tokenizer, G, TENSOR_TOKENIZER, GObject)

G_TENSOR_AVAILABLE_IN_1_1
GTensorTokenizer *g_tensor_tokenizer_new_from_file (const char *path, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTokenizer *g_tensor_tokenizer_new_from_gfile (GFile *file, GCancellable *cancellable,
                                                     GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_tokenizer_new_from_gfile_async (GFile *file, GCancellable *cancellable,
                                              GTensorProgressFunc progress, gpointer progress_data,
                                              GDestroyNotify progress_destroy,
                                              GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensorTokenizer *g_tensor_tokenizer_new_from_gfile_finish (GAsyncResult *result, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
gint64 *g_tensor_tokenizer_encode (GTensorTokenizer *self, const char *text, gsize *length,
                                   GError **error);
G_TENSOR_AVAILABLE_IN_1_1
GTensorEncoding *g_tensor_tokenizer_encode_full (GTensorTokenizer *self, const char *text,
                                                 const char *pair, gint64 max_length,
                                                 GTensorTokenizerFlags flags, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_tokenizer_decode (GTensorTokenizer *self, const gint64 *ids, gsize n_ids,
                                 GError **error);
G_TENSOR_AVAILABLE_IN_1_1
char *g_tensor_tokenizer_decode_full (GTensorTokenizer *self, const gint64 *ids, gsize n_ids,
                                      GTensorTokenizerFlags flags, GError **error);

G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_tokenizer_encode_batch (GTensorTokenizer *self, const char *const *texts,
                                          gsize n_texts, const char *const *pairs, gsize n_pairs,
                                          gint64 max_length, GTensorTokenizerFlags flags,
                                          GCancellable *cancellable, GTensor **mask,
                                          GTensor **type_ids, GError **error);
G_TENSOR_AVAILABLE_IN_1_1
void g_tensor_tokenizer_encode_batch_async (GTensorTokenizer *self, const char *const *texts,
                                            gsize n_texts, const char *const *pairs, gsize n_pairs,
                                            gint64 max_length, GTensorTokenizerFlags flags,
                                            GCancellable *cancellable, GTensorProgressFunc progress,
                                            gpointer progress_data, GDestroyNotify progress_destroy,
                                            GAsyncReadyCallback callback, gpointer user_data);
G_TENSOR_AVAILABLE_IN_1_1
GTensor *g_tensor_tokenizer_encode_batch_finish (GTensorTokenizer *self, GAsyncResult *result,
                                                 GTensor **mask, GTensor **type_ids,
                                                 GError **error);

G_TENSOR_AVAILABLE_IN_1_1
gint64 g_tensor_tokenizer_token_to_id (GTensorTokenizer *self, const char *token);
G_TENSOR_AVAILABLE_IN_1_1
const char *g_tensor_tokenizer_id_to_token (GTensorTokenizer *self, gint64 id);
G_TENSOR_AVAILABLE_IN_1_1
gint64 g_tensor_tokenizer_get_vocabulary_size (GTensorTokenizer *self);
G_TENSOR_AVAILABLE_IN_1_1
gint64 g_tensor_tokenizer_get_pad_id (GTensorTokenizer *self);
G_TENSOR_AVAILABLE_IN_1_1
gint64 g_tensor_tokenizer_get_max_length (GTensorTokenizer *self);

G_END_DECLS
