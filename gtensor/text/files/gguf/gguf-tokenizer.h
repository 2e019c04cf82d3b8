/* The tokenizer in a GGUF file's metadata. Errors do not name the file. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/text/tokenizer.h"

#define GT_GGUF_TOKENIZER(name) "tokenizer.ggml." name

/* The values of “token_type”. */
typedef enum
{
  GT_GGUF_TOKEN_NORMAL = 1,
  GT_GGUF_TOKEN_UNKNOWN,
  GT_GGUF_TOKEN_CONTROL,
  GT_GGUF_TOKEN_USER_DEFINED,
  GT_GGUF_TOKEN_UNUSED,
  GT_GGUF_TOKEN_BYTE,
} GtGgufTokenType;

/* The spellings of tokens that end a reply. Files seldom list them all, so llama.cpp knows them by
 * name. The last is NULL. */
extern const char *const gt_gguf_end_tokens[];

GtTokenizer *gt_gguf_read_tokenizer (const GtArchive *archive, const GtProgress *progress,
                                     GError **error);

/* The id at a key such as “tokenizer.ggml.bos_token_id”, or -1 if it names no token. */
gint32 gt_gguf_get_token_id (const GtArchive *archive, const GtTokenizer *tokenizer,
                             const char *key);

/* Describes @tokenizer, with exactly @n_tokens: unused ones are appended, or added ones left out.
 * It fails if GGUF has no words for what the tokenizer does. Of the ids, it sets those of the
 * tokens that the tokenizer itself uses. */
gboolean gt_gguf_write_tokenizer (GtArchive *archive, const GtTokenizer *tokenizer, gint64 n_tokens,
                                  const GtProgress *progress, GError **error);
