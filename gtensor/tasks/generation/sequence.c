#include "gtensor/tasks/generation/sequence.h"

#include "gtensor/base/allocator.h"

static void
dispose (GtObject *object)
{
  GtSequence *self = (GtSequence *) object;

  gt_unref (self->cache);
  g_array_unref (self->ids);
}

GtSequence *
gt_sequence_new (GtLanguageModel *model)
{
  static const GtObjectClass klass = { .dispose = dispose };
  GtSequence *self = gt_object_new0 (&klass, sizeof *self);

  self->cache = gt_kv_cache_new (model);
  self->ids = g_array_new (FALSE, FALSE, sizeof (gint32));
  return self;
}

gint64
gt_sequence_keep_prefix (GtSequence *self, const gint32 *ids, gint64 n_ids)
{
  guint length = 0;

  while (length < MIN (self->ids->len, n_ids)
         && g_array_index (self->ids, gint32, length) == ids[length])
    length++;
  g_array_set_size (self->ids, length);
  gt_kv_cache_truncate (self->cache, length);
  return length;
}

GtTensor *
gt_sequence_extend (GtSequence *self, const gint32 *ids, gint64 n_ids, const GtProgress *progress,
                    GError **error)
{
  if (!gt_check_headroom (self->ids->len + n_ids, 2 * sizeof *ids, error))
    return NULL;

  GtTensor *logits = gt_language_model_run (self->cache, ids, n_ids, 1, progress, error);
  /* A failure may have added some of them. */
  g_array_append_vals (self->ids, ids, gt_kv_cache_get_length (self->cache) - self->ids->len);
  return logits;
}
