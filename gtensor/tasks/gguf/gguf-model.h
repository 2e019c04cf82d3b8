/* A language model in a GGUF file, in the terms of a hub folder. Errors name the file. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/io/config-file.h"
#include "gtensor/text/tokenizer.h"

typedef struct
{
  GtArchive *archive;
  /* What config.json, generation_config.json and tokenizer_config.json would hold. The first has
   * bos_token_id; the second every token that ends a reply in eos_token_id, and any sampling
   * defaults; the third chat_template, bos_token and eos_token. */
  GtConfig config, generation_config, tokenizer_config;
  GtTokenizer *tokenizer;
} GtGgufModel;

/* Clear @model after a failure too. */
gboolean gt_gguf_model_open (GtGgufModel *model, GFile *file, const GtProgress *progress,
                             GError **error);

/* Accepts a zeroed one. */
void gt_gguf_model_clear (GtGgufModel *model);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtGgufModel, gt_gguf_model_clear)

/* Gives GGUF's name of what transformers calls @name, or NULL. For g_free(). */
typedef char *(*GtGgufRenameFunc) (const char *name);

GtGgufRenameFunc gt_gguf_model_get_rename_func (const GtGgufModel *model);
