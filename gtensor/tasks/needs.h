/* Which of a repository's files a model needs. */
#pragma once

#include "gtensor/io/hub/fetch.h"

#define GT_SHARD_INDEX "model.safetensors.index.json"

/* The model's file among @names, which are relative to its folder and end in NULL: model.onnx, else
 * onnx/model.onnx, else the only ONNX file. Fails with GT_ERROR_NOT_FOUND if there is none. */
const char *gt_choose_onnx_file (const char *const *names, GError **error);

/* The only GGUF model among @names, or the first part of that. If there is none, it sets no error.
 */
const char *gt_choose_gguf_file (const char *const *names, GError **error);

/* Each is a GtHubNeedsFunc. Only the last has data: a path in the repository. */
gboolean gt_need_model (GtHubFetch *fetch, gconstpointer unused, GError **error);
gboolean gt_need_tokenizer (GtHubFetch *fetch, gconstpointer unused, GError **error);
gboolean gt_need_file (GtHubFetch *fetch, gconstpointer path, GError **error);
