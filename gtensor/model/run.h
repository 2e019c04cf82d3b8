/* The executor. */
#pragma once

#include "gtensor/base/monitor.h"
#include "gtensor/model/step.h"

/* One call of a model. */
struct GtRun
{
  /* These three may be NULL. */
  GtMonitor *monitor;
  struct GtPlanCache *plans;
  GArray *profile; /* of GtProfileEntry */
  /* With a profile: each node's place in it plus 1, and the sum of its times. */
  GHashTable *profiled;
  gint64 profiled_nanoseconds;

  /* The running node's range of the whole call's progress. */
  GtProgressRange range;
  int depth;
  /* In the top graph. */
  guint n_nodes_run;
  guint n_nodes_skipped;
};

/* Runs a scheduled graph, within @range of the running node's work. It moves from @inputs, which
 * include the captures, and sets @outputs, which are None at first, only if it succeeds. */
gboolean gt_run_graph (GtRun *run, const GtGraph *graph, GtValue *inputs, GtValue *outputs,
                       GtProgressRange range, GError **error);

/* Values that start as None, and are cleared at the end of their scope. */
typedef struct
{
  GtValue *items;
  gsize length;
} GtValues;

gboolean gt_values_init (GtValues *values, gsize length, GError **error);
void gt_values_clear (GtValues *values);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtValues, gt_values_clear)
