/* Text to ids and back. A tokenizer never changes, and any number of threads may use it at once. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"
#include "gtensor/text/decoder.h"

typedef struct GtTokenizer GtTokenizer;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTokenizer, gt_unref)

/* @file is a model's folder, or a tokenizer.json. Errors name the file that is at fault. */
GtTokenizer *gt_tokenizer_new_from_file (GFile *file, const GtProgress *progress, GError **error);

/* @json is the contents of a tokenizer.json. */
GtTokenizer *gt_tokenizer_new_from_bytes (GBytes *json, GError **error);

typedef struct
{
  /* Leaves out those that the model wants around a text. */
  gboolean omits_special_tokens;
  /* The spelling of one in the text becomes that token. */
  gboolean parses_special_tokens;
  gboolean wants_offsets;
  /* 0 leaves it uncut. It counts the special tokens. Of a pair, the longer text is cut first. */
  gint64 max_length;
  /* GtOffsets in order, or NULL. A spelling that has any of these bytes is not parsed. Not for a
   * pair. */
  const GArray *quoted;
} GtEncodeOptions;

/* Where a token is in its own text. It is empty for the special tokens around the texts. */
typedef struct
{
  guint32 start, end;
} GtOffsets;

typedef struct
{
  gsize length;
  gint32 *ids;
  guint8 *type_ids;
  /* NULL unless they were wanted. */
  GtOffsets *byte_offsets, *character_offsets;
  gboolean is_truncated;
} GtEncoding;

/* Accepts a zeroed one, and leaves it so. */
void gt_encoding_clear (GtEncoding *encoding);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtEncoding, gt_encoding_clear)

/* A length of -1 means up to the NUL. @pair and @options may be NULL. A failure zeroes @out. */
gboolean gt_tokenizer_encode (const GtTokenizer *self, const char *text, gssize length,
                              const char *pair, gssize pair_length, const GtEncodeOptions *options,
                              GtEncoding *out, const GtProgress *progress, GError **error);

/* Makes int64 tensors of sizes [@n, the longest], padded on the right: the ids with the pad token
 * or else 0, and the others with 0. Any of the three may be NULL. */
gboolean gt_tokenizer_pad (const GtTokenizer *self, const GtEncoding *const *encodings, gsize n,
                           GtTensor **ids, GtTensor **mask, GtTensor **type_ids, GError **error);

/* The stream borrows from @self. */
void gt_tokenizer_start_decoding (const GtTokenizer *self, gboolean keeps_special_tokens,
                                  GtDecodeStream *stream);

/* -1 if there is none. */
gint32 gt_tokenizer_get_pad_id (const GtTokenizer *self);

/* The highest id plus 1, added tokens included. */
gint64 gt_tokenizer_get_vocabulary_size (const GtTokenizer *self);

/* The model_max_length of tokenizer_config.json. 0 if there is none, or it is absurd. */
gint64 gt_tokenizer_get_max_length (const GtTokenizer *self);

/* -1 if there is no such token. */
gint32 gt_tokenizer_token_to_id (const GtTokenizer *self, const char *token);

/* NULL if there is no such token. One that holds a NUL ends there. */
const char *gt_tokenizer_id_to_token (const GtTokenizer *self, gint64 id);
