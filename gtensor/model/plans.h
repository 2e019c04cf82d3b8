/* Plans: the results of a graph's shape arithmetic, kept for the next run with the same sizes.
 *
 * The key only finds a plan that is likely to fit. Guards check it as the graph runs. */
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

/* The plan for @graph with such @inputs. Without one, @draft may get an empty one to record. */
GtPlan *gt_plan_cache_find (GtPlanCache *cache, const GtGraph *graph, const GtValue *inputs,
                            GtPlan **draft);

/* FALSE if the plan cannot hold @value, and is of no use. */
gboolean gt_plan_record (GtPlan *draft, int slot, const GtValue *value);

gboolean gt_plan_matches (const GtPlan *plan, int slot, const GtValue *value);

/* Pushes out the plans that were used longest ago, if it must. */
void gt_plan_cache_add (GtPlanCache *cache, GtPlan *plan);

void gt_plan_cache_measure (GtPlanCache *cache, guint *n_plans, gsize *n_bytes);
