/* Tokens that a model has read, with their keys and values. One thread at a time may use it. */
#pragma once

#include "gtensor/networks/language/language-model.h"

typedef struct
{
  GtObject object;
  GtKvCache *cache;
  /* gint32, as many as the cache has. */
  GArray *ids;
} GtSequence;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtSequence, gt_unref)

GtSequence *gt_sequence_new (GtLanguageModel *model);

/* Keeps only the tokens that @ids starts with too, and returns how many. */
gint64 gt_sequence_keep_prefix (GtSequence *self, const gint32 *ids, gint64 n_ids);

/* Adds tokens, and returns the logits that follow the last. */
GtTensor *gt_sequence_extend (GtSequence *self, const gint32 *ids, gint64 n_ids,
                              const GtProgress *progress, GError **error);
