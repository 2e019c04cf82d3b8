/* Values are combined pairwise: a range is halved until it is short, so the rounding error of a
 * float sum grows with the logarithm of its length. Threads take whole subtrees.
 *
 * Where the reduced values lie side by side, a short range is folded into one result. Where the
 * results do, a strip of them is combined with one row of values after another. */
#include "gtensor/cpu/reduce.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/iterator.h"

#define STRIP_BYTES 16384
#define FOLD_BYTES 16384
#define LEAF_ROWS 64
/* Fewer elements than this do not fill the vector registers. */
#define MIN_RUN 16
#define TASKS_PER_THREAD 4

enum
{
  INPUT,
  OUTPUT
};

typedef struct
{
  GtFold fold;
  GtLoop combine;
  GtDType dtype;
  GtIter results;
  GtIter strips;
  GtIter values;
  gint64 strip_width; /* 1 when folding */
  gint64 leaf_length;
  /* Each strip is shared out as 2^split_depth subtrees, whose results go to partials. */
  int split_depth;
  char *partials;
  /* For each thread, a buffer to gather into and a strip for each level of the tree. */
  char *scratch;
  gint64 scratch_bytes;
  gint64 strip_bytes;
} Plan;

/* One thread's work on one strip of results. */
typedef struct
{
  const Plan *plan;
  gint64 offset;
  gint64 width;
  char *gathered;
} Strip;

static void
combine (const Plan *plan, char *results, char *a, char *b, gint64 width)
{
  gint64 size = gt_dtype_size (plan->dtype);

  plan->combine ((char *[]){ results, a, b }, (gint64[]){ size, size, size }, width);
}

static void
fold_leaf (const Strip *strip, gint64 begin, gint64 end, char *result)
{
  const Plan *plan = strip->plan;
  const GtIter *values = &plan->values;
  GtCursor cursor;

  for (gint64 position = begin; position < end;)
    {
      gt_iter_seek (values, position, &cursor);
      GtTile run = gt_iter_tile (values, INPUT, strip->offset + cursor.offsets[INPUT]);
      gint64 columns = MIN (end - position, values->sizes[0] - cursor.index[0]);

      if (columns == end - begin && gt_tile_has_plain_rows (&run, plan->dtype))
        {
          plan->fold (result, run.data, columns);
          return;
        }

      gint64 rows = columns < values->sizes[0]
                        ? 1
                        : MIN ((end - position) / columns, values->sizes[1] - cursor.index[1]);
      GtTile gathered = gt_tile_packed (
          strip->gathered + (position - begin) * gt_dtype_size (plan->dtype), plan->dtype, columns);
      gt_tile_copy (&gathered, &run, columns, rows);
      position += columns * rows;
    }
  plan->fold (result, strip->gathered, end - begin);
}

static void
combine_leaf (const Strip *strip, gint64 begin, gint64 end, char *results)
{
  const Plan *plan = strip->plan;
  GtCursor cursor;

  gt_iter_seek (&plan->values, begin, &cursor);
  for (gint64 position = begin; position < end; position++, gt_iter_next (&plan->values, &cursor))
    {
      GtTile row = gt_iter_tile (&plan->results, INPUT, strip->offset + cursor.offsets[INPUT]);

      if (position == begin || !gt_tile_has_plain_rows (&row, plan->dtype))
        {
          GtTile packed = gt_tile_packed (position == begin ? results : strip->gathered,
                                          plan->dtype, strip->width);

          gt_tile_copy (&packed, &row, strip->width, 1);
          row = packed;
        }
      if (position > begin)
        combine (plan, results, results, row.data, strip->width);
    }
}

/* Whole leaves go to the left, which keeps the runs of a long array aligned. */
static gint64
middle_of (const Plan *plan, gint64 begin, gint64 end)
{
  return begin + gt_ceil_div (end - begin, plan->leaf_length) / 2 * plan->leaf_length;
}

/* The strips that follow @results hold the right halves on the way down. */
static void
reduce_range (const Strip *strip, gint64 begin, gint64 end, char *results)
{
  const Plan *plan = strip->plan;

  if (end - begin <= plan->leaf_length)
    {
      (plan->strip_width == 1 ? fold_leaf : combine_leaf) (strip, begin, end, results);
      return;
    }

  gint64 middle = middle_of (plan, begin, end);
  char *right = results + plan->strip_bytes;
  reduce_range (strip, begin, middle, results);
  reduce_range (strip, middle, end, right);
  combine (plan, results, results, right, strip->width);
}

static gint64
strip_width_at (const Plan *plan, const GtCursor *cursor)
{
  return MIN (plan->strip_width, plan->results.sizes[0] - cursor->index[0] * plan->strip_width);
}

static void
store_strip (const Plan *plan, const GtCursor *cursor, char *results)
{
  gint64 width = strip_width_at (plan, cursor);
  GtTile packed = gt_tile_packed (results, plan->dtype, width);
  GtTile output = gt_iter_tile (&plan->results, OUTPUT, cursor->offsets[OUTPUT]);

  gt_tile_copy (&output, &packed, width, 1);
}

static void
run_tasks (gint64 first_task, gint64 end_task, int thread, gpointer data)
{
  const Plan *plan = data;
  char *gathered = plan->scratch + thread * plan->scratch_bytes;
  char *results = gathered + MAX (FOLD_BYTES, STRIP_BYTES);
  gint64 last_subtree = ((gint64) 1 << plan->split_depth) - 1;
  GtCursor cursor;

  gt_iter_seek (&plan->strips, first_task >> plan->split_depth, &cursor);
  for (gint64 task = first_task; task < end_task; task++)
    {
      Strip strip = { plan, cursor.offsets[INPUT], strip_width_at (plan, &cursor), gathered };
      gint64 begin = 0;
      gint64 end = plan->values.count;

      for (int level = plan->split_depth - 1; level >= 0; level--)
        *(task >> level & 1 ? &begin : &end) = middle_of (plan, begin, end);
      reduce_range (&strip, begin, end, results);

      if (plan->split_depth == 0)
        store_strip (plan, &cursor, results);
      else
        memcpy (plan->partials + task * plan->strip_bytes, results,
                strip.width * gt_dtype_size (plan->dtype));
      if ((task & last_subtree) == last_subtree)
        gt_iter_next (&plan->strips, &cursor);
    }
}

static void
join_subtrees (const Plan *plan)
{
  gint64 n_subtrees = (gint64) 1 << plan->split_depth;

  for (gint64 strip = 0; strip < plan->strips.count; strip++)
    {
      char *partials = plan->partials + strip * n_subtrees * plan->strip_bytes;
      GtCursor cursor;

      gt_iter_seek (&plan->strips, strip, &cursor);
      for (gint64 gap = 1; gap < n_subtrees; gap *= 2)
        for (gint64 i = 0; i < n_subtrees; i += 2 * gap)
          {
            char *left = partials + i * plan->strip_bytes;

            combine (plan, left, left, left + gap * plan->strip_bytes,
                     strip_width_at (plan, &cursor));
          }
      store_strip (plan, &cursor, partials);
    }
}

static gboolean
prefers_strips (const Plan *plan)
{
  gint64 result_stride = ABS (plan->results.operands[INPUT].strides[0]);
  gint64 value_stride = ABS (plan->values.operands[INPUT].strides[0]);

  if (plan->results.sizes[0] < MIN_RUN)
    return plan->values.count < plan->results.sizes[0];
  return plan->values.count < MIN_RUN || result_stride < value_stride;
}

static void
plan_work (Plan *plan, int n_threads)
{
  gint64 size = gt_dtype_size (plan->dtype);

  plan->strip_width = prefers_strips (plan) ? MIN (plan->results.sizes[0], STRIP_BYTES / size) : 1;
  plan->strip_bytes = gt_round_up (plan->strip_width * size, GT_ALIGNMENT);
  plan->leaf_length = plan->strip_width == 1 ? FOLD_BYTES / size : LEAF_ROWS;
  plan->strips = plan->results;
  gt_iter_coarsen (&plan->strips, 0, plan->strip_width);

  gint64 n_leaves = gt_ceil_div (plan->values.count, plan->leaf_length);
  plan->scratch_bytes =
      MAX (FOLD_BYTES, STRIP_BYTES) + (g_bit_storage (n_leaves) + 1) * plan->strip_bytes;
  plan->split_depth = 0;
  while (n_threads > 1
         && plan->strips.count << plan->split_depth < (gint64) n_threads * TASKS_PER_THREAD
         && n_leaves >> plan->split_depth > 1)
    plan->split_depth++;
}

gboolean
gt_reduce_run (const GtReductionKernel *kernel, GtTensor *output, GtTensor *input, GtDimSet dims,
               GError **error)
{
  if (input->numel == 0)
    {
      gt_cpu_fill_int (output, kernel->identity);
      return TRUE;
    }

  GtTensor *operands[] = { [INPUT] = input, [OUTPUT] = output };
  int n_threads = gt_threads_for (input->numel, GT_GRAIN);
  Plan plan;

  plan.dtype = gt_dtype_for_compute (output->dtype);
  plan.fold = kernel->folds[plan.dtype];
  plan.combine = kernel->combine->loops[plan.dtype];
  gt_iter_init (&plan.results, gt_tensor_sizes (input), ~dims, operands, 2);
  gt_iter_init (&plan.values, gt_tensor_sizes (input), dims, operands, 1);
  plan_work (&plan, n_threads);

  gint64 n_tasks = plan.strips.count << plan.split_depth;
  gint64 partials_bytes = plan.split_depth > 0 ? n_tasks * plan.strip_bytes : 0;
  gt_autofree char *memory = gt_alloc (partials_bytes + n_threads * plan.scratch_bytes, error);
  if (memory == NULL)
    return FALSE;

  plan.partials = memory;
  plan.scratch = memory + partials_bytes;
  gt_parallel_for (n_tasks, n_threads, run_tasks, &plan);
  if (plan.split_depth > 0)
    join_subtrees (&plan);
  return TRUE;
}
