#include "gtensor/model/run.h"

#include "gtensor/base/allocator.h"
#include "gtensor/model/model.h"
#include "gtensor/model/plans.h"

#include <time.h>

/* A subgraph with fewer planned tasks gets no plan, which would evict a more useful one. */
#define MIN_PLANNED_SUBGRAPH_TASKS 32

/* One run of one graph. */
typedef struct
{
  GtRun *run;
  /* Indexed by edge. A value that the plan holds stays None here, unless this run computed a
   * different one. */
  GtValues values;
  /* The running node's inputs and outputs. They are stored at the end of the values. */
  GtValue *operands;
  /* The plan that this run follows, or the one that it records. At most one is set. */
  GtPlan *plan;
  GtPlan *pending;
  gboolean has_left_plan;
} Frame;

static void
frame_clear (Frame *frame)
{
  gt_values_clear (&frame->values);
  gt_unref (frame->plan);
  gt_unref (frame->pending);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Frame, frame_clear)

gboolean
gt_values_init (GtValues *values, gsize length, GError **error)
{
  values->items = gt_alloc (length * sizeof (GtValue), error);
  values->length = values->items != NULL ? length : 0;
  for (gsize i = 0; i < values->length; i++)
    values->items[i] = GT_NONE;
  return values->items != NULL;
}

void
gt_values_clear (GtValues *values)
{
  for (gsize i = 0; i < values->length; i++)
    if (values->items[i].tag != GT_TAG_NONE)
      gt_value_clear (&values->items[i]);
  gt_free (values->items);
}

static GtValue
fetch (Frame *frame, const GtUse *use)
{
  if (use->edge == NULL)
    return GT_NONE;
  if (gt_edge_is_constant (use->edge))
    return gt_value_copy (&use->edge->constant);

  GtValue *value = &frame->values.items[use->edge->index];
  if (frame->plan != NULL && use->plan_slot >= 0 && value->tag == GT_TAG_NONE)
    return gt_value_take (GT_TAG_TENSOR, gt_ref (frame->plan->slots[use->plan_slot]));
  return use->is_last ? gt_value_move (value) : gt_value_copy (value);
}

/* Moves @value into the frame, or frees it if nothing will read it from there. */
static void
store (Frame *frame, const GtTask *task, const GtUse *use, GtValue *value)
{
  gboolean is_needed = !use->is_last;

  if (use->plan_slot >= 0 && frame->pending != NULL
      && !gt_plan_record (frame->pending, use->plan_slot, value))
    g_clear_pointer (&frame->pending, gt_unref);
  if (is_needed && task->kind == GT_TASK_GUARD && frame->plan != NULL)
    {
      is_needed = !gt_plan_matches (frame->plan, use->plan_slot, value);
      frame->has_left_plan |= is_needed;
    }
  if (is_needed)
    frame->values.items[use->edge->index] = gt_value_move (value);
  else
    gt_value_clear (value);
}

static gboolean
plan_skips (const Frame *frame, const GtTask *task)
{
  if (task->kind != GT_TASK_PLANNED || frame->plan == NULL)
    return FALSE;
  for (int i = 0; frame->has_left_plan && i < task->node->n_inputs; i++)
    if (task->inputs[i].edge != NULL
        && frame->values.items[task->inputs[i].edge->index].tag != GT_TAG_NONE)
      return FALSE;
  return TRUE;
}

static gint64
get_nanoseconds (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * G_GINT64_CONSTANT (1000000000) + now.tv_nsec;
}

static GtProfileEntry *
get_profile_entry (GtRun *run, const GtNode *node)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (run->profiled, node));

  if (place == 0)
    {
      g_array_append_val (run->profile, ((GtProfileEntry){ node->name, node->op->name }));
      place = run->profile->len;
      g_hash_table_insert (run->profiled, (gpointer) node, GUINT_TO_POINTER (place));
    }
  return &g_array_index (run->profile, GtProfileEntry, place - 1);
}

static gboolean
run_with_profile (GtStep *step, GError **error)
{
  GtRun *run = step->run;
  gint64 before = run->profiled_nanoseconds, start = get_nanoseconds ();

  if (!gt_step_run (step, error))
    return FALSE;

  gint64 own = get_nanoseconds () - start - (run->profiled_nanoseconds - before);
  GtProfileEntry *entry = get_profile_entry (run, step->node);
  entry->nanoseconds += own;
  run->profiled_nanoseconds += own;
  entry->shape.rank = -1;
  if (step->node->n_outputs > 0 && step->outputs[0].tag == GT_TAG_TENSOR)
    gt_shape_init (&entry->shape, gt_tensor_sizes (step->outputs[0].tensor));
  return TRUE;
}

static gboolean
run_task (Frame *frame, const GtTask *task, GError **error)
{
  const GtNode *node = task->node;
  GtRun *run = frame->run;
  GtStep step = {
    .node = node, .inputs = frame->operands, .outputs = frame->operands + node->n_inputs, .run = run
  };

  for (int i = 0; i < node->n_inputs; i++)
    step.inputs[i] = fetch (frame, &task->inputs[i]);
  gboolean has_run = (run->profile != NULL ? run_with_profile : gt_step_run) (&step, error);
  /* After a cancel, a node's results and errors are both meaningless. */
  if (gt_monitor_is_cancelled (run->monitor))
    {
      g_clear_error (error);
      return gt_monitor_check (run->monitor, error);
    }
  if (!has_run)
    return FALSE;
  for (int i = 0; i < node->n_inputs; i++)
    gt_value_clear (&step.inputs[i]);
  for (int i = 0; i < node->n_outputs; i++)
    store (frame, task, &task->outputs[i], &step.outputs[i]);
  return TRUE;
}

static gboolean
run_tasks (Frame *frame, const GtTask *task, GtProgressRange range, GError **error)
{
  GtRun *run = frame->run;

  for (; task->node != NULL; task++)
    {
      gboolean is_spared = plan_skips (frame, task);

      if (run->depth == 1)
        ++*(is_spared ? &run->n_nodes_skipped : &run->n_nodes_run);
      if (is_spared)
        continue;
      run->range = gt_progress_range_part (range, task->start, task[1].start);
      if (!gt_monitor_step (run->monitor, run->range.start, run->range.end, error)
          || !run_task (frame, task, error))
        return FALSE;
    }
  /* Without this, a loop over an empty body could not be cancelled. */
  return gt_monitor_step (run->monitor, range.end, range.end, error);
}

gboolean
gt_run_graph (GtRun *run, const GtGraph *graph, GtValue *inputs, GtValue *outputs,
              GtProgressRange range, GError **error)
{
  const GtSchedule *schedule = gt_graph_get_schedule (graph);
  g_auto (Frame) frame = { .run = run };
  GtProgressRange node_range = run->range;

  if (!gt_values_init (&frame.values, graph->edges->len + schedule->max_operands, error))
    return FALSE;
  frame.operands = frame.values.items + graph->edges->len;
  if (run->plans != NULL
      && schedule->n_planned_tasks >= (run->depth == 0 ? 1 : MIN_PLANNED_SUBGRAPH_TASKS))
    frame.plan = gt_plan_cache_find (run->plans, graph, inputs, &frame.pending);
  for (guint i = 0; i < graph->inputs->len; i++)
    frame.values.items[((GtEdge *) graph->inputs->pdata[i])->index] = gt_value_move (&inputs[i]);

  run->depth++;
  gboolean ok = run_tasks (&frame, schedule->tasks,
                           gt_progress_range_part (node_range, range.start, range.end), error);
  run->depth--;
  run->range = node_range;
  if (!ok)
    return FALSE;

  for (guint i = 0; i < graph->outputs->len; i++)
    outputs[i] = fetch (&frame, &schedule->tasks[graph->nodes->len].inputs[i]);
  if (frame.pending != NULL)
    gt_plan_cache_add (run->plans, frame.pending);
  return TRUE;
}
