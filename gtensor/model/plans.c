#include "gtensor/model/plans.h"

#include "gtensor/base/threads.h"
#include "gtensor/cpu/product/precision.h"

#include <string.h>

struct GtPlanCache
{
  GtPlan *plans[GT_MAX_PLANS]; /* the last used first */
  int n_plans;
  gsize n_bytes;
  /* A ring of the latest keys that had no plan. */
  guint64 missed_keys[GT_MAX_PLANS];
  guint n_misses;
  guint n_misses_in_a_row;
};

/* One for all models, since it has to be held across fork(). It is never held for long. */
static GMutex mutex;

GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static void
plan_dispose (GtObject *object)
{
  GtPlan *plan = (GtPlan *) object;

  for (guint i = 0; i < plan->schedule->n_plan_slots; i++)
    gt_unref (plan->slots[i]);
}

static const GtObjectClass plan_class = { .dispose = plan_dispose };

static GtPlan *
plan_new (const GtSchedule *schedule, guint64 key)
{
  gsize slot_bytes = schedule->n_plan_slots * sizeof (GtTensor *);
  GtPlan *plan = gt_object_new (&plan_class, sizeof *plan + slot_bytes);

  plan->schedule = schedule;
  plan->key = key;
  plan->n_bytes = sizeof *plan + slot_bytes;
  memset (plan->slots, 0, slot_bytes);
  return plan;
}

gboolean
gt_plan_record (GtPlan *pending, int slot, const GtValue *value)
{
  GtTensor *tensor = gt_value_peek_tensor (value);

  if (tensor == NULL || !gt_tensor_has_storage (tensor))
    return FALSE;
  pending->slots[slot] = gt_ref (tensor);
  pending->n_bytes += sizeof (GtTensor) + sizeof (GtStorage);
  if (!g_hash_table_contains (pending->schedule->constant_storages, tensor->storage))
    pending->n_bytes += tensor->storage->n_bytes;
  return pending->n_bytes <= GT_MAX_PLAN_BYTES;
}

gboolean
gt_plan_matches (const GtPlan *plan, int slot, const GtValue *value)
{
  const GtTensor *kept = plan->slots[slot], *tensor = gt_value_peek_tensor (value);

  return tensor != NULL && tensor->dtype == kept->dtype && tensor->is_contiguous
         && kept->is_contiguous && gt_ints_equal (gt_tensor_sizes (tensor), gt_tensor_sizes (kept))
         && memcmp (gt_tensor_data (tensor), gt_tensor_data (kept), gt_tensor_n_bytes (kept)) == 0;
}

GtPlanCache *
gt_plan_cache_new (void)
{
  return g_new0 (GtPlanCache, 1);
}

void
gt_plan_cache_free (GtPlanCache *cache)
{
  for (int i = 0; i < cache->n_plans; i++)
    gt_unref (cache->plans[i]);
  g_free (cache);
}

static guint64
mix (guint64 hash, guint64 number)
{
  hash = (hash ^ number) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  return hash ^ hash >> 32;
}

static guint64
make_key (const GtGraph *graph, const GtValue *inputs)
{
  /* A plan may hold the results of layers. */
  guint64 key = mix ((guintptr) graph, gt_precision_get ());

  for (guint i = 0; i < graph->inputs->len; i++)
    {
      const GtTensor *tensor = gt_value_peek_tensor (&inputs[i]);

      key = mix (key, tensor != NULL ? tensor->rank : -1);
      for (int d = 0; tensor != NULL && d < tensor->rank; d++)
        key = mix (key, tensor->sizes[d]);
    }
  return key;
}

static int
find_locked (const GtPlanCache *cache, const GtSchedule *schedule, guint64 key)
{
  for (int i = 0; i < cache->n_plans; i++)
    if (cache->plans[i]->key == key && cache->plans[i]->schedule == schedule)
      return i;
  return -1;
}

/* Moves the plans before index @from down by one, and puts @plan first. */
static void
put_first_locked (GtPlanCache *cache, GtPlan *plan, int from)
{
  memmove (&cache->plans[1], &cache->plans[0], from * sizeof (GtPlan *));
  cache->plans[0] = plan;
}

/* Whether a plan for @key is worth recording. A decoder never sees the same sizes twice. */
static gboolean
note_miss_locked (GtPlanCache *cache, guint64 key)
{
  for (int i = 0; i < GT_MAX_PLANS; i++)
    if (cache->missed_keys[i] == key)
      return TRUE;
  cache->missed_keys[cache->n_misses++ % GT_MAX_PLANS] = key;
  if (cache->n_misses_in_a_row == GT_MAX_PLAN_MISSES)
    return FALSE;
  cache->n_misses_in_a_row++;
  return TRUE;
}

GtPlan *
gt_plan_cache_find (GtPlanCache *cache, const GtGraph *graph, const GtValue *inputs,
                    GtPlan **pending)
{
  const GtSchedule *schedule = gt_graph_get_schedule (graph);
  guint64 key = make_key (graph, inputs);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  int place = find_locked (cache, schedule, key);

  *pending = place < 0 && note_miss_locked (cache, key) ? plan_new (schedule, key) : NULL;
  if (place < 0)
    return NULL;
  cache->n_misses_in_a_row = 0;
  put_first_locked (cache, cache->plans[place], place);
  return gt_ref (cache->plans[0]);
}

void
gt_plan_cache_add (GtPlanCache *cache, GtPlan *plan)
{
  GtPlan *dropped[GT_MAX_PLANS];
  int n_dropped = 0;

  g_mutex_lock (&mutex);
  /* Another thread may have added the same plan meanwhile. */
  if (find_locked (cache, plan->schedule, plan->key) < 0)
    {
      while (cache->n_plans == GT_MAX_PLANS
             || (cache->n_plans > 0 && cache->n_bytes + plan->n_bytes > GT_MAX_PLAN_BYTES))
        {
          dropped[n_dropped] = cache->plans[--cache->n_plans];
          cache->n_bytes -= dropped[n_dropped++]->n_bytes;
        }
      put_first_locked (cache, gt_ref (plan), cache->n_plans++);
      cache->n_bytes += plan->n_bytes;
    }
  g_mutex_unlock (&mutex);

  /* Outside the mutex, since freeing takes the allocator's lock. */
  for (int i = 0; i < n_dropped; i++)
    gt_unref (dropped[i]);
}

void
gt_plan_cache_measure (GtPlanCache *cache, guint *n_plans, gsize *n_bytes)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  *n_plans = cache->n_plans;
  *n_bytes = cache->n_bytes;
}
