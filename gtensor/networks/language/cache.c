#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/networks/language/network.h"

/* The capacity is a multiple of this. */
#define GROWTH_STEP 256

static void
cache_dispose (GtObject *object)
{
  GtKvCache *cache = (GtKvCache *) object;

  for (gint64 i = 0; i < 4 * cache->model->n_layers; i++)
    gt_unref (cache->tensors[i]);
  g_free (cache->tensors);
  gt_unref (cache->model);
}

GtKvCache *
gt_kv_cache_new (GtLanguageModel *model)
{
  static const GtObjectClass klass = { .dispose = cache_dispose };
  GtKvCache *cache = gt_object_new0 (&klass, sizeof *cache);

  cache->model = gt_ref (model);
  cache->tensors = g_new0 (GtTensor *, 4 * model->n_layers);
  cache->encoded = cache->tensors + 2 * model->n_layers;
  return cache;
}

gint64
gt_kv_cache_get_length (const GtKvCache *cache)
{
  return cache->length;
}

void
gt_kv_cache_truncate (GtKvCache *cache, gint64 length)
{
  cache->length = CLAMP (length, 0, cache->length);
}

static gboolean
copy_tokens (GtTensor *to, GtTensor *from, gint64 length, GError **error)
{
  g_autoptr (GtTensor) source = gt_narrow (from, 2, 0, length, error);
  g_autoptr (GtTensor) target = source != NULL ? gt_narrow (to, 2, 0, length, error) : NULL;

  if (target == NULL)
    return FALSE;
  gt_cpu_copy (target, source);
  /* A cancel may have cut the copy short. */
  return gt_monitor_check (gt_monitor_get (), error);
}

gboolean
gt_kv_cache_reserve (GtKvCache *cache, gint64 length, GError **error)
{
  const GtLanguageModel *model = cache->model;
  /* The spare half takes no memory until it is written. */
  gint64 capacity = MIN (gt_round_up (length + length / 2, GROWTH_STEP), model->info.max_positions);
  /* So that each old tensor goes back to the system before the next one grows. */
  g_auto (GtFrugalScope) frugal = gt_frugal_scope_enter ();

  for (GtTensor **old = cache->tensors; old < cache->tensors + 2 * model->n_layers; old++)
    if (*old == NULL || (*old)->sizes[2] < length)
      {
        g_autoptr (GtTensor) grown =
            gt_tensor_new (model->cache_dtype,
                           GT_INTS (1, model->n_key_heads, capacity, model->head_width), error);

        if (grown == NULL || (*old != NULL && !copy_tokens (grown, *old, cache->length, error)))
          return FALSE;
        gt_replace (old, g_steal_pointer (&grown));
      }
  return TRUE;
}
