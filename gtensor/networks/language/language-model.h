/* Language models: decoders, alone or behind an encoder of sound. One never changes, and any number
 * of threads may run it at once, each with a cache of its own. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/config-file.h"

typedef struct GtLanguageModel GtLanguageModel;

/* The keys and values of the tokens so far. It grows with use. */
typedef struct GtKvCache GtKvCache;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtLanguageModel, gt_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtKvCache, gt_unref)

typedef struct
{
  /* The logits of a token. There may be more than the tokenizer has tokens. */
  gint64 vocabulary_size;
  gint64 max_positions;
  /* What each new token reads of the weights, and of the cache for each token before it. */
  gint64 weight_bytes, cache_bytes_per_token;
  /* The sizes of an encoder's input. */
  gint64 n_frames, n_mels;
} GtLanguageModelInfo;

/* Where the weights come from. */
typedef struct
{
  /* Opened lazily. The model takes each tensor out of it. */
  GtArchive *archive;
  /* NULL if the weights have transformers' names and conventions. Otherwise they have GGUF's, and
   * this gives the name there of what transformers calls @name, or NULL. For g_free(). */
  char *(*rename) (const char *name);
  /* Whether to round the linear layers to 8 bits. */
  gboolean quantizes;
} GtLanguageWeights;

/* Fails, naming the file and the architecture, unless @config is of one that runs. */
gboolean gt_language_model_check (const GtConfig *config, GError **error);

/* @config is in transformers' terms. Errors name the file that is at fault. */
GtLanguageModel *gt_language_model_load (GtConfig *config, const GtLanguageWeights *weights,
                                         const GtProgress *progress, GError **error);

/* A decoder in an ONNX @file, of any architecture. @config may have no object. */
GtLanguageModel *gt_language_model_load_onnx (GtConfig *config, GFile *file,
                                              const GtProgress *progress, GError **error);

/* The first two for models of speech. */
gboolean gt_speech_model_check (const GtConfig *config, GError **error);
GtLanguageModel *gt_speech_model_load (GtConfig *config, const GtLanguageWeights *weights,
                                       const GtProgress *progress, GError **error);

const GtLanguageModelInfo *gt_language_model_get_info (const GtLanguageModel *model);

/* Empty. It is 16-bit if the weights are quantized. */
GtKvCache *gt_kv_cache_new (GtLanguageModel *model);

gint64 gt_kv_cache_get_length (const GtKvCache *cache);

/* Forgets the tokens from @length on. */
void gt_kv_cache_truncate (GtKvCache *cache, gint64 length);

/* For a model of speech, before any run: empties @cache, and has its tokens attend to @frames.
 * Those are float32 of sizes (frames, mels). After a failure the cache needs this call again. */
gboolean gt_language_model_encode (GtKvCache *cache, GtTensor *frames, const GtProgress *progress,
                                   GError **error);

/* Adds @n_ids tokens, at least one, to @cache. Returns the logits that follow each of the last
 * @n_logits, as contiguous float32 of sizes (@n_logits, vocabulary size).
 *
 * It works in batches, reports progress and heeds a cancel within them. After a failure the cache
 * holds the batches that were finished, as its length shows. */
GtTensor *gt_language_model_run (GtKvCache *cache, const gint32 *ids, gint64 n_ids, gint64 n_logits,
                                 const GtProgress *progress, GError **error);
