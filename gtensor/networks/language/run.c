#include "gtensor/base/monitor.h"
#include "gtensor/networks/language/exported.h"
#include "gtensor/networks/language/layers.h"

#include <string.h>

/* Enough to repay reading the weights, and few enough for the activations to stay in the cache. */
#define BATCH_TOKENS 128

static void
pass_clear (GtPass *pass)
{
  gt_unref (pass->positions);
  for (int span = 0; span < GT_N_SPANS; span++)
    {
      gt_unref (pass->cosines[span]);
      gt_unref (pass->sines[span]);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtPass, pass_clear)

static gboolean
place_tokens (GtPass *pass, GError **error)
{
  if (!gt_replace (&pass->positions, gt_tensor_new (GT_INT64, GT_INTS (pass->n_tokens), error)))
    return FALSE;
  for (gint64 i = 0; i < pass->n_tokens; i++)
    ((gint64 *) gt_tensor_data (pass->positions))[i] = pass->cache->length + i;

  g_autoptr (GtTensor) column = gt_reshape (pass->positions, GT_INTS (1, -1, 1), error);
  for (int span = 0; column != NULL && span < (pass->model->window > 0 ? GT_N_SPANS : 1); span++)
    {
      const GtRotary *rotary = &pass->model->rotary[span];

      if (rotary->base > 0
          && !gt_replace (&pass->cosines[span],
                          gt_rotary_tables (column, pass->model->head_width, rotary->base,
                                            rotary->scaling, rotary->factor,
                                            rotary->original_length, rotary->low_turns,
                                            rotary->high_turns, rotary->magnitude, rotary->divisors,
                                            &pass->sines[span], error)))
        return FALSE;
    }
  return column != NULL;
}

/* Gives the logits after the last @n_logits tokens, unless that is 0. */
static gboolean
run_batch (GtKvCache *cache, const gint32 *ids, gint64 n_ids, gint64 n_logits, GtTensor **logits,
           GError **error)
{
  const GtLanguageModel *model = cache->model;
  const GtDecoderClass *klass = model->klass;
  g_auto (GtPass) state = { model, cache, .n_tokens = n_ids };
  g_autoptr (GtTensor) x = gt_tensor_new (GT_INT64, GT_INTS (n_ids), error);
  GtPass *pass = &state;

  if (x == NULL || !place_tokens (pass, error))
    return FALSE;
  for (gint64 i = 0; i < n_ids; i++)
    ((gint64 *) gt_tensor_data (x))[i] = ids[i];
  if (!gt_pass_advance (pass, &x, klass->embed (pass, x), error))
    return FALSE;

  const GtDecoderLayer *last = &model->layers[model->n_layers - 1];
  for (const GtDecoderLayer *layer = model->layers; layer <= last; layer++)
    if (!gt_pass_advance (pass, &x, klass->attend (pass, layer, x), error)
        || (layer < last
            && !gt_pass_advance (pass, &x, klass->feed_forward (pass, layer, x), error)))
      return FALSE;
  if (n_logits == 0)
    return TRUE;

  /* The cache is complete, so only the tokens whose logits are wanted go on. */
  GtTensor *wanted = RUN (narrow, x, 0, n_ids - n_logits, n_logits);
  return gt_pass_advance (pass, logits,
                          klass->predict (pass, klass->feed_forward (pass, last, wanted)), error);
}

static gboolean
check_ids (const GtKvCache *cache, const gint32 *ids, gint64 n_ids, GError **error)
{
  const GtLanguageModelInfo *info = &cache->model->info;

  if (n_ids > info->max_positions - cache->length)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("%" PRId64 " tokens do not fit in the model's context of %" PRId64),
                    cache->length + n_ids, info->max_positions);
  for (gint64 i = 0; i < n_ids; i++)
    if (ids[i] < 0 || ids[i] >= info->vocabulary_size)
      return gt_fail (error, GT_ERROR_INDEX,
                      _ ("the tokenizer gave token %d, but the model knows only %" PRId64), ids[i],
                      info->vocabulary_size);
  return TRUE;
}

GtTensor *
gt_language_model_run (GtKvCache *cache, const gint32 *ids, gint64 n_ids, gint64 n_logits,
                       const GtProgress *progress, GError **error)
{
  gint64 n_words = cache->model->info.vocabulary_size;
  gboolean is_exported = cache->model->exported != NULL;
  g_autoptr (GtTensor) all = NULL;
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, progress);
  if (!check_ids (cache, ids, n_ids, error)
      || !(is_exported || gt_kv_cache_reserve (cache, cache->length + n_ids, error)))
    return NULL;
  for (gint64 first = 0, count; first < n_ids; first += count)
    {
      g_autoptr (GtTensor) logits = NULL;

      count = MIN (n_ids - first,
                   is_exported ? gt_exported_count_batch (cache, BATCH_TOKENS) : BATCH_TOKENS);

      gint64 n_later = n_ids - first - count, n_wanted = CLAMP (n_logits - n_later, 0, count);
      if (!gt_monitor_step (gt_monitor_get (), (double) first / (double) n_ids,
                            (double) (first + count) / (double) n_ids, error)
          || !(is_exported ? gt_exported_run : run_batch) (cache, ids + first, count, n_wanted,
                                                           &logits, error))
        return NULL;

      if (logits != NULL && n_wanted == n_logits)
        all = g_steal_pointer (&logits);
      else if (all == NULL && (logits != NULL || n_later == 0)
               && !gt_replace (&all,
                               gt_tensor_new (GT_FLOAT32, GT_INTS (n_logits, n_words), error)))
        return NULL;
      if (logits != NULL)
        memcpy ((float *) gt_tensor_data (all) + (n_logits - n_later - n_wanted) * n_words,
                gt_tensor_data (logits), gt_tensor_n_bytes (logits));
      cache->length += count;
    }
  return g_steal_pointer (&all);
}

gboolean
gt_language_model_encode (GtKvCache *cache, GtTensor *frames, const GtProgress *progress,
                          GError **error)
{
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, progress);
  cache->length = 0;
  return cache->model->klass->encode (&(GtPass){ cache->model, cache }, frames, error);
}
