/* Decoders that were exported to ONNX in the hub's layout. Their inputs are input_ids,
 * past_key_values.N.key and .value, and perhaps attention_mask, position_ids, use_cache_branch and
 * num_logits_to_keep. Their outputs are logits, and present.N.key and .value. */
#pragma once

#include "gtensor/networks/language/network.h"

/* How many tokens the next run should take at most, if that is not @usual. */
gint64 gt_exported_count_batch (const GtKvCache *cache, gint64 usual);

/* Adds the tokens to the cache's tensors, but not to its length. Gives the logits after the last
 * @n_logits, unless that is 0. */
gboolean gt_exported_run (GtKvCache *cache, const gint32 *ids, gint64 n_ids, gint64 n_logits,
                          GtTensor **logits, GError **error);
