/* A plan caches the results of a graph's shape arithmetic (Shape nodes and what is computed from
 * them), so that the next run with the same input sizes can skip those nodes.
 *
 * The key is a hash of the input sizes and the precision, so it only finds a plan that is likely to
 * fit. Guards (see schedule.h) check the plan as the graph runs. */
#pragma once

#include "gtensor/model/schedule.h"

/* For each model. */
#define GT_MAX_PLANS 32
#define GT_MAX_PLAN_BYTES ((gsize) 32 << 20)
/* After so many new shapes in a row, only a shape that comes back gets a plan. */
#define GT_MAX_PLAN_MISSES 8

/* It does not change once it is in a cache. */
typedef struct
{
  GtObject object;
  const GtSchedule *schedule;
  guint64 key;
  gsize n_bytes;
  GtTensor *slots[];
} GtPlan;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtPlan, gt_unref)

typedef struct GtPlanCache GtPlanCache;

GtPlanCache *gt_plan_cache_new (void);
void gt_plan_cache_free (GtPlanCache *cache);

/* The cached plan for the sizes of @inputs, or NULL. On a miss, @pending may get an empty plan for
 * this run to record into. */
GtPlan *gt_plan_cache_find (GtPlanCache *cache, const GtGraph *graph, const GtValue *inputs,
                            GtPlan **pending);

/* FALSE if the plan cannot hold @value, and must be dropped. */
gboolean gt_plan_record (GtPlan *pending, int slot, const GtValue *value);

gboolean gt_plan_matches (const GtPlan *plan, int slot, const GtValue *value);

/* Evicts the least recently used plans if the cache is full. */
void gt_plan_cache_add (GtPlanCache *cache, GtPlan *plan);

void gt_plan_cache_measure (GtPlanCache *cache, guint *n_plans, gsize *n_bytes);
