/* The executor. */
#pragma once

#include "gtensor/base/monitor.h"
#include "gtensor/model/step.h"

/* A part of some work, between two fractions. */
typedef struct
{
  double start, end;
} GtShare;

#define GT_WHOLE_SHARE ((GtShare){ 0, 1 })

static inline double
gt_share_at (GtShare share, double fraction)
{
  /* Rounding must not make progress go back. */
  return fraction >= 1 ? share.end
                       : MIN (share.start + fraction * (share.end - share.start), share.end);
}

/* One call of a model. */
struct GtRun
{
  /* These three may be NULL. */
  GtMonitor *monitor;
  struct GtPlanCache *plans;
  GArray *profile; /* of GtProfileEntry, for the top graph */

  /* The part of the whole call that the running node stands for. */
  GtShare share;
  int depth;
  /* In the top graph. */
  guint n_nodes_run;
  guint n_nodes_skipped;
};

/* Runs a scheduled graph, as @share of the running node's work. It moves from @inputs, which
 * include the captures, and sets @outputs, which are None at first, only if it succeeds. */
gboolean gt_run_graph (GtRun *run, const GtGraph *graph, GtValue *inputs, GtValue *outputs,
                       GtShare share, GError **error);

/* Values that start as None, and are cleared at the end of their scope. */
typedef struct
{
  GtValue *items;
  gsize length;
} GtValues;

gboolean gt_values_init (GtValues *values, gsize length, GError **error);
void gt_values_clear (GtValues *values);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtValues, gt_values_clear)
