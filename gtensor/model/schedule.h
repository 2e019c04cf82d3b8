/* What is worked out once for running a graph: when each value dies, and which ones plans keep. */
#pragma once

#include "gtensor/model/step.h"

typedef enum
{
  GT_TASK_PLAIN,
  /* It reads sizes. Its result tells whether a plan still holds, since sizes can depend on data. */
  GT_TASK_GUARD,
  /* It follows from guards and constants alone, so a plan spares it. */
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
  /* The share of the graph's work that comes before it. */
  double start;
} GtTask;

typedef struct
{
  GtObject object;
  /* One for each node, and one more that has only a start, and the graph's outputs as inputs. */
  GtTask *tasks;
  GtUse *uses;
  /* The most inputs and outputs that a node has together. */
  int max_operands;
  guint n_planned_tasks;
  guint n_plan_slots;
  /* A view of these costs a plan no memory. */
  GHashTable *constant_storages;
  double weight;
} GtSchedule;

/* Schedules @graph and its subgraphs, which must not change afterwards. */
void gt_graph_schedule (GtGraph *graph);

static inline const GtSchedule *
gt_graph_get_schedule (const GtGraph *graph)
{
  return (const GtSchedule *) graph->schedule;
}
