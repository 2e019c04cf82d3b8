/* Lanes that are not contiguous are gathered several at a time, because neighbours share cache
 * lines. */
#include "gtensor/cpu/lanes.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/iterator.h"

#define MAX_BATCH_LANES 16
#define MAX_BATCH_ITEMS (1 << 18)

typedef struct
{
  const GtLanes *job;
  GtIter lanes;
  GtIter batches;
  gint64 batch_lanes;
  gint64 lengths[GT_MAX_OPERANDS];
  /* Where in a thread's memory an operand is packed, or -1 if the kernel uses it in place. */
  gint64 packed_at[GT_MAX_OPERANDS];
  char *memory;
  gint64 thread_bytes;
} Plan;

/* A tile whose rows are lanes. */
static GtTile
lanes_at (const Plan *plan, int operand, gint64 offset)
{
  const GtTensor *tensor = plan->job->operands[operand];
  GtTile tile = gt_iter_tile (&plan->lanes, operand, offset);

  tile.row_stride = tile.column_stride;
  tile.column_stride = (plan->lengths[operand] > 1 ? tensor->strides[plan->job->dim] : 1)
                       * gt_dtype_size (tensor->dtype);
  return tile;
}

static void
run_batch (const Plan *plan, const GtCursor *cursor, char *memory)
{
  const GtLanes *job = plan->job;
  gint64 n_lanes =
      MIN (plan->batch_lanes, plan->lanes.sizes[0] - cursor->index[0] * plan->batch_lanes);
  GtTile tiles[GT_MAX_OPERANDS];
  GtTile ready[GT_MAX_OPERANDS];

  for (int i = 0; i < job->n_operands; i++)
    {
      ready[i] = tiles[i] = lanes_at (plan, i, cursor->offsets[i]);
      if (plan->packed_at[i] < 0)
        continue;
      ready[i] = gt_tile_packed (memory + plan->packed_at[i], job->dtypes[i], plan->lengths[i]);
      if (i >= job->n_outputs)
        gt_tile_copy (&ready[i], &tiles[i], plan->lengths[i], n_lanes);
    }

  if (job->batch_func != NULL)
    job->batch_func (ready, plan->lengths, n_lanes, memory, job->data);
  for (gint64 lane = 0; lane < n_lanes && job->batch_func == NULL; lane++)
    {
      char *data[GT_MAX_OPERANDS];

      for (int i = 0; i < job->n_operands; i++)
        data[i] = gt_tile_at (&ready[i], 0, lane).data;
      job->func (data, plan->lengths, memory, job->data);
    }

  for (int i = 0; i < job->n_outputs; i++)
    if (plan->packed_at[i] >= 0)
      gt_tile_copy (&tiles[i], &ready[i], plan->lengths[i], n_lanes);
}

static void
run_batches (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  GtCursor cursor;

  gt_iter_seek (&plan->batches, begin, &cursor);
  for (gint64 batch = begin; batch < end; batch++, gt_iter_next (&plan->batches, &cursor))
    run_batch (plan, &cursor, plan->memory + thread * plan->thread_bytes);
}

static void
plan_memory (Plan *plan)
{
  const GtLanes *job = plan->job;

  plan->thread_bytes = gt_round_up ((gint64) job->scratch_bytes, GT_ALIGNMENT);
  for (int i = 0; i < job->n_operands; i++)
    {
      GtTile tile = lanes_at (plan, i, 0);

      plan->packed_at[i] = gt_tile_has_plain_rows (&tile, job->dtypes[i]) ? -1 : plan->thread_bytes;
      if (plan->packed_at[i] >= 0)
        plan->thread_bytes += gt_round_up (
            plan->batch_lanes * plan->lengths[i] * gt_dtype_size (job->dtypes[i]), GT_ALIGNMENT);
    }
}

gboolean
gt_lanes_run (const GtLanes *job, GError **error)
{
  Plan plan = { .job = job };
  gint64 longest = 0;

  if (job->operands[0]->numel == 0)
    return TRUE;
  for (int i = 0; i < job->n_operands; i++)
    {
      plan.lengths[i] = job->operands[i]->sizes[job->dim];
      longest = MAX (longest, plan.lengths[i]);
    }
  gt_iter_init (&plan.lanes, gt_tensor_sizes (job->operands[0]), ~(1U << job->dim), job->operands,
                job->n_operands);

  int n_threads = gt_threads_for (plan.lanes.count, gt_ceil_div (GT_GRAIN / 4, MAX (longest, 1)));
  gint64 lanes_per_thread = MIN (plan.lanes.sizes[0], plan.lanes.count / n_threads);
  plan.batch_lanes =
      CLAMP (MAX_BATCH_ITEMS / MAX (longest, 1), 1, MIN (lanes_per_thread, MAX_BATCH_LANES));
  plan.batches = plan.lanes;
  gt_iter_coarsen (&plan.batches, 0, plan.batch_lanes);
  plan_memory (&plan);

  gt_autofree char *memory = gt_alloc (n_threads * plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;
  plan.memory = memory;
  return gt_monitored_for (plan.batches.count, n_threads, run_batches, &plan, error);
}

gboolean
gt_lanes_run_fallible (const GtLanes *lanes, GError **first_error, GError **error)
{
  if (!gt_lanes_run (lanes, error))
    {
      g_clear_error (first_error);
      return FALSE;
    }
  if (*first_error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (first_error));
  return FALSE;
}

void
gt_keep_first_error (GError **first_error, GError *error)
{
  if (!g_atomic_pointer_compare_and_exchange (first_error, NULL, error))
    g_error_free (error);
}
