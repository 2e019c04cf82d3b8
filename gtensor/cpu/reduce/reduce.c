/* Values are combined pairwise: a range is halved until it is short, so the rounding error of a
 * float sum grows with the logarithm of its length. Threads take whole subtrees.
 *
 * A strip is a block of adjacent results. In an inner reduction, where the reduced values are
 * adjacent in memory, a short range is folded for each result in turn. In an outer reduction, where
 * the results are, the strip accumulates one row after another. A partial result is an element for
 * a reduction kernel, and a GtSummary for a summary kernel. */
#include "gtensor/cpu/reduce/reduce.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/iterator.h"

#define STRIP_BYTES 16384
#define FOLD_BYTES 16384
#define LEAF_ROWS 64
/* Short folds are batched to amortise a strip's overhead, up to this many values or results. */
#define FOLD_STRIP_VALUES 8192
#define FOLD_STRIP_RESULTS 256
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
  /* Either fold and combine are set, or summarizer and loops. */
  GtFold fold;
  GtLoop combine;
  const GtSummarizer *summarizer;
  const GtSummaryLoops *loops;

  GtDType dtype;
  gint64 partial_size;
  GtIter results;
  GtIter strips;
  GtIter values;
  gboolean takes_rows;
  gint64 strip_width;
  gint64 leaf_length;
  /* Each strip is split into 2^split_depth subtrees, whose results go to partials. */
  int split_depth;
  char *partials;
  /* For each thread, a buffer to gather into and a strip for each level of the tree. */
  char *scratch;
  gint64 scratch_bytes;
  gint64 gather_bytes;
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

/* Extends the partial results for @n_left values by those for the @n_right that follow. */
static void
combine (const Plan *plan, char *left, char *right, gint64 width, gint64 n_left, gint64 n_right)
{
  gint64 size = plan->partial_size;

  if (plan->loops != NULL)
    plan->loops->merge ((GtSummary *) left, (GtSummary *) right, width, n_left, n_right);
  else
    plan->combine ((char *[]){ left, left, right }, (gint64[]){ size, size, size }, width);
}

/* A range of the values that start at @offset: in place if contiguous, or else gathered. */
static const char *
contiguous_run (const Strip *strip, gint64 offset, gint64 begin, gint64 end)
{
  const Plan *plan = strip->plan;
  const GtIter *values = &plan->values;
  GtTile run = gt_iter_tile (values, INPUT, offset);
  GtCursor cursor;

  if (end <= values->sizes[0] && gt_tile_has_plain_rows (&run, plan->dtype))
    return gt_tile_at (&run, begin, 0).data;

  for (gint64 position = begin; position < end;)
    {
      gt_iter_seek (values, position, &cursor);
      run = gt_iter_tile (values, INPUT, offset + cursor.offsets[INPUT]);

      gint64 columns = MIN (end - position, values->sizes[0] - cursor.index[0]);
      if (columns == end - begin && gt_tile_has_plain_rows (&run, plan->dtype))
        return run.data;

      gint64 rows = columns < values->sizes[0]
                        ? 1
                        : MIN ((end - position) / columns, values->sizes[1] - cursor.index[1]);
      GtTile gathered = gt_tile_packed (
          strip->gathered + (position - begin) * gt_dtype_size (plan->dtype), plan->dtype, columns);
      gt_tile_copy (&gathered, &run, columns, rows);
      position += columns * rows;
    }
  return strip->gathered;
}

static void
fold_runs (const Strip *strip, gint64 begin, gint64 end, char *results)
{
  const Plan *plan = strip->plan;
  gint64 stride = plan->results.operands[INPUT].strides[0];

  for (gint64 i = 0; i < strip->width; i++, results += plan->partial_size)
    {
      const char *run = contiguous_run (strip, strip->offset + i * stride, begin, end);

      if (plan->loops != NULL)
        plan->loops->of_run ((GtSummary *) results, run, end - begin, plan->summarizer->parameter);
      else
        plan->fold (results, run, end - begin);
    }
}

/* The row at @cursor: in place if contiguous, or else gathered into @buffer. */
static char *
contiguous_row (const Strip *strip, const GtCursor *cursor, char *buffer)
{
  const Plan *plan = strip->plan;
  GtTile row = gt_iter_tile (&plan->results, INPUT, strip->offset + cursor->offsets[INPUT]);
  GtTile packed = gt_tile_packed (buffer, plan->dtype, strip->width);

  if (gt_tile_has_plain_rows (&row, plan->dtype))
    return row.data;
  gt_tile_copy (&packed, &row, strip->width, 1);
  return buffer;
}

static void
combine_rows (const Strip *strip, gint64 begin, gint64 end, char *results)
{
  const Plan *plan = strip->plan;
  GtCursor cursor;

  gt_iter_seek (&plan->values, begin, &cursor);
  memcpy (results, contiguous_row (strip, &cursor, strip->gathered),
          strip->width * plan->partial_size);
  for (gint64 n_done = 1; n_done < end - begin; n_done++)
    {
      gt_iter_next (&plan->values, &cursor);
      combine (plan, results, contiguous_row (strip, &cursor, strip->gathered), strip->width,
               n_done, 1);
    }
}

static void
summarize_rows (const Strip *strip, gint64 begin, gint64 end, char *results)
{
  const Plan *plan = strip->plan;
  gint64 row_bytes = strip->width * gt_dtype_size (plan->dtype);
  int n_rows = (int) (end - begin);
  const char *rows[GT_SUMMARY_ROWS];
  GtCursor cursor;

  gt_iter_seek (&plan->values, begin, &cursor);
  for (int row = 0; row < n_rows; row++, gt_iter_next (&plan->values, &cursor))
    rows[row] = contiguous_row (strip, &cursor, strip->gathered + row * row_bytes);
  plan->loops->of_columns ((GtSummary *) results, strip->width, rows, n_rows,
                           plan->summarizer->parameter);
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

  if (end - begin > plan->leaf_length)
    {
      gint64 middle = middle_of (plan, begin, end);
      char *right = results + plan->strip_bytes;

      reduce_range (strip, begin, middle, results);
      reduce_range (strip, middle, end, right);
      combine (plan, results, right, strip->width, middle - begin, end - middle);
    }
  else if (!plan->takes_rows)
    fold_runs (strip, begin, end, results);
  else if (plan->loops != NULL)
    summarize_rows (strip, begin, end, results);
  else
    combine_rows (strip, begin, end, results);
}

static gint64
strip_width_at (const Plan *plan, const GtCursor *cursor)
{
  return MIN (plan->strip_width, plan->results.sizes[0] - cursor->index[0] * plan->strip_width);
}

/* Returns the dtype of the results, which are left in the first member of each summary. */
static GtDType
finish_summaries (const GtSummarizer *summarizer, GtSummary *summaries, gint64 width, gint64 count)
{
  if (summarizer->kernel->finish != NULL)
    summarizer->kernel->finish (summaries, width, count, summarizer->parameter);
  return summarizer->kernel->result_dtype;
}

static void
store_strip (const Plan *plan, const GtCursor *cursor, char *results)
{
  gint64 width = strip_width_at (plan, cursor);
  GtTile finished = { results, plan->dtype, plan->partial_size, width * plan->partial_size };
  GtTile output = gt_iter_tile (&plan->results, OUTPUT, cursor->offsets[OUTPUT]);

  if (plan->summarizer != NULL)
    finished.dtype =
        finish_summaries (plan->summarizer, (GtSummary *) results, width, plan->values.count);
  gt_tile_copy (&output, &finished, width, 1);
}

static void
run_tasks (gint64 first_task, gint64 end_task, int thread, gpointer data)
{
  const Plan *plan = data;
  char *gathered = plan->scratch + thread * plan->scratch_bytes;
  char *results = gathered + plan->gather_bytes;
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
                strip.width * plan->partial_size);
      if ((task & last_subtree) == last_subtree)
        gt_iter_next (&plan->strips, &cursor);
    }
}

/* Combines the 2^@depth subtrees of a range into the first. */
static void
join_subtrees (const Plan *plan, char *partials, gint64 width, int depth, gint64 begin, gint64 end)
{
  if (depth == 0)
    return;

  gint64 middle = middle_of (plan, begin, end);
  char *right = partials + (plan->strip_bytes << (depth - 1));
  join_subtrees (plan, partials, width, depth - 1, begin, middle);
  join_subtrees (plan, right, width, depth - 1, middle, end);
  combine (plan, partials, right, width, middle - begin, end - middle);
}

static void
join_strips (const Plan *plan)
{
  for (gint64 strip = 0; strip < plan->strips.count; strip++)
    {
      char *partials = plan->partials + (strip << plan->split_depth) * plan->strip_bytes;
      GtCursor cursor;

      gt_iter_seek (&plan->strips, strip, &cursor);
      join_subtrees (plan, partials, strip_width_at (plan, &cursor), plan->split_depth, 0,
                     plan->values.count);
      store_strip (plan, &cursor, partials);
    }
}

static gboolean
prefers_rows (const Plan *plan)
{
  gint64 result_stride = ABS (plan->results.operands[INPUT].strides[0]);
  gint64 value_stride = ABS (plan->values.operands[INPUT].strides[0]);

  if (plan->results.sizes[0] < MIN_RUN)
    return plan->values.count < plan->results.sizes[0];
  return plan->values.count < MIN_RUN || result_stride < value_stride;
}

static void
plan_leaves (Plan *plan)
{
  const GtSummarizer *summarizer = plan->summarizer;
  gint64 size = gt_dtype_size (plan->dtype);
  gint64 max_width;

  plan->takes_rows = prefers_rows (plan);
  if (plan->takes_rows)
    {
      plan->leaf_length = summarizer != NULL ? GT_SUMMARY_ROWS : LEAF_ROWS;
      max_width = summarizer != NULL ? GT_SUMMARY_COLUMNS : STRIP_BYTES / size;
    }
  else
    {
      plan->leaf_length = (summarizer != NULL ? summarizer->kernel->run_bytes : FOLD_BYTES) / size;
      max_width = CLAMP (FOLD_STRIP_VALUES / plan->values.count, 1, FOLD_STRIP_RESULTS);
    }
  plan->strip_width = MIN (plan->results.sizes[0], max_width);
  plan->strip_bytes = gt_round_up (plan->strip_width * plan->partial_size, GT_ALIGNMENT);

  gint64 leaf_values = MIN (plan->leaf_length, plan->values.count);
  gint64 n_gathered =
      plan->takes_rows ? plan->strip_width * (summarizer != NULL ? leaf_values : 1) : leaf_values;
  plan->gather_bytes = gt_round_up (n_gathered * size, GT_ALIGNMENT);
}

static void
plan_tasks (Plan *plan, int n_threads)
{
  gint64 n_leaves = gt_ceil_div (plan->values.count, plan->leaf_length);

  plan->strips = plan->results;
  gt_iter_coarsen (&plan->strips, 0, plan->strip_width);
  plan->scratch_bytes = plan->gather_bytes + (g_bit_storage (n_leaves) + 1) * plan->strip_bytes;
  plan->split_depth = 0;
  while (n_threads > 1
         && plan->strips.count << plan->split_depth < (gint64) n_threads * TASKS_PER_THREAD
         && n_leaves >> plan->split_depth > 1)
    plan->split_depth++;
}

static gboolean
run_plan (Plan *plan, GtTensor *output, GtTensor *input, GtDimSet dims, GError **error)
{
  GtTensor *operands[] = { [INPUT] = input, [OUTPUT] = output };
  int n_threads = gt_threads_for (input->numel, GT_GRAIN);

  gt_iter_init (&plan->results, gt_tensor_sizes (input), ~dims, operands, 2);
  gt_iter_init (&plan->values, gt_tensor_sizes (input), dims, operands, 1);
  plan_leaves (plan);
  plan_tasks (plan, n_threads);

  gint64 n_tasks = plan->strips.count << plan->split_depth;
  gint64 partials_bytes = plan->split_depth > 0 ? n_tasks * plan->strip_bytes : 0;
  gt_autofree char *memory = gt_alloc (partials_bytes + n_threads * plan->scratch_bytes, error);
  if (memory == NULL)
    return FALSE;

  plan->partials = memory;
  plan->scratch = memory + partials_bytes;
  if (!gt_monitored_for (n_tasks, n_threads, run_tasks, plan, error))
    return FALSE;
  if (plan->split_depth > 0)
    join_strips (plan);
  return TRUE;
}

gboolean
gt_reduce_run (const GtReductionKernel *kernel, GtTensor *output, GtTensor *input, GtDimSet dims,
               GError **error)
{
  Plan plan;

  if (input->numel == 0)
    {
      gt_cpu_fill_int (output, kernel->identity);
      return TRUE;
    }

  plan.dtype = gt_dtype_for_compute (output->dtype);
  plan.partial_size = gt_dtype_size (plan.dtype);
  plan.fold = kernel->folds[plan.dtype];
  plan.combine = kernel->combine->loops[plan.dtype];
  plan.summarizer = NULL;
  plan.loops = NULL;
  return run_plan (&plan, output, input, dims, error);
}

gboolean
gt_summarize_run (const GtSummarizer *summarizer, GtTensor *output, GtTensor *input, GtDimSet dims,
                  GError **error)
{
  Plan plan;

  if (input->numel == 0)
    {
      GtSummary nothing = { .integer = 0, .pivot = 0 };

      gt_cpu_fill (output, &nothing, finish_summaries (summarizer, &nothing, 1, 0));
      return TRUE;
    }

  plan.dtype = summarizer->dtype;
  plan.partial_size = sizeof (GtSummary);
  plan.summarizer = summarizer;
  plan.loops = &summarizer->kernel->loops[plan.dtype];
  return run_plan (&plan, output, input, dims, error);
}
