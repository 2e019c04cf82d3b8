/* What is worked out once for running a graph: the last use of each value, and which values a plan
 * (see plans.h) caches. */
#pragma once

#include "gtensor/model/step.h"

typedef enum
{
  GT_TASK_PLAIN,
  /* Shape or Size. It always runs, and its result is compared with the plan's, since sizes can
   * depend on data. */
  GT_TASK_GUARD,
  /* It depends only on guards and constants, so it is skipped while the plan holds. */
  GT_TASK_PLANNED,
} GtTaskKind;

/* An input or an output of a node, or an output of the graph. */
typedef struct
{
  /* NULL for one that is left out. */
  const GtEdge *edge;
  /* Where a plan keeps the value, or -1. */
  int plan_slot;
  /* Whether nothing reads the value after this. */
  gboolean is_last;
} GtUse;

typedef struct
{
  const GtNode *node;
  GtTaskKind kind;
  GtUse *inputs;
  GtUse *outputs;
  /* The estimated fraction of the graph's work that comes before it, for progress. */
  double start;
} GtTask;

typedef struct
{
  GtObject object;
  /* One for each node, then a last one with no node, whose inputs are the graph's outputs. */
  GtTask *tasks;
  GtUse *uses;
  /* The most inputs and outputs that a node has together. */
  int max_operands;
  guint n_planned_tasks;
  guint n_plan_slots;
  /* A view of these costs a plan no memory. */
  GHashTable *constant_storages;
  /* An estimate of the graph's work, for progress. */
  double cost;
} GtSchedule;

/* Schedules @graph and its subgraphs, which must not change afterwards. */
void gt_graph_schedule (GtGraph *graph);

static inline const GtSchedule *
gt_graph_get_schedule (const GtGraph *graph)
{
  return (const GtSchedule *) graph->schedule;
}
