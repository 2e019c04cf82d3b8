/* A task is a block of output pixels and some panels. Each panel passes over the whole block while
 * the next one is fetched, so weights that come from memory cost no waiting. */
#include "gtensor/cpu/convolution/direct.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/product/gemm.h"
#include "gtensor/cpu/product/panel.h"
#include "gtensor/cpu/product/precision.h"

#define MAX_BLOCK_ROWS 264
/* Weights up to this size stay in L2, so rereading them is cheap, and blocks are kept short enough
 * for their input and output to stay there too. */
#define CACHED_WEIGHT_BYTES (160 << 10)
#define SHORT_BLOCK_ROWS 144
/* Several for each thread, to balance the load if one is slow. */
#define TASKS_PER_THREAD 4
/* With fewer rows each, threads divide the weights instead. */
#define MIN_THREAD_ROWS 16
/* A block's rounded windows stay in L2. */
#define MAX_ROUNDED_BYTES (384 << 10)
#define MIN_ROUNDED_ROWS 32

/* One thread's rounded windows. */
typedef struct
{
  gint64 first_row, group;
  gint64 row_offsets[MAX_BLOCK_ROWS];
  _Alignas(GT_ALIGNMENT) char values[];
} Rounded;

typedef struct
{
  const GtLayerJob *job;
  const GtPackedWeights *weights;
  const GtPanelKernel *kernel;
  /* NULL, or a float32 panel for each thread, into which it widens the weights. */
  float *widened;
  /* NULL, or the windows of a block in bfloat16, for each thread. */
  char *rounded;
  gint64 rounded_bytes;
  /* In bytes, between neighbouring pixels of the input: along the batch, then each dimension. */
  gint64 strides[1 + GT_MAX_WINDOW_RANK];
  gint64 *run_offsets;
  gint64 n_runs, run_length;
  gint64 n_rows, block_rows, n_chunks, chunk_panels;
  /* NULL, or the offsets of any block's rows from its first, if those lie evenly apart. */
  const gint64 *even_offsets;
} Plan;

/* Where the windows of @count output pixels start in the input. */
static void
locate_rows (const Plan *plan, gint64 first, gint64 count, gint64 *offsets)
{
  const gint64 *sizes = plan->job->output.sizes;
  const gint64 *steps = plan->job->window.stride;
  gint64 step = steps[GT_WIDTH] * plan->strides[1 + GT_WIDTH];

  for (gint64 done = 0; done < count;)
    {
      gint64 rest = first + done, offset = 0;
      gint64 end = MIN (count, done + sizes[GT_WIDTH] - rest % sizes[GT_WIDTH]);

      for (int d = GT_WIDTH; d >= 0; rest /= sizes[d--])
        offset += rest % sizes[d] * steps[d] * plan->strides[1 + d];
      for (offset += rest * plan->strides[0]; done < end; offset += step)
        offsets[done++] = offset;
    }
}

static gint64
count_rounded_row_bytes (const GtPackedWeights *weights)
{
  gint64 n_bytes = weights->panel_rows * (gint64) sizeof (guint16);

  /* An odd number of whole cache lines, so that a tile's rows share no set of the cache. */
  return n_bytes > GT_ALIGNMENT / 2 ? gt_round_up (n_bytes, GT_ALIGNMENT) | GT_ALIGNMENT : n_bytes;
}

static gint64
count_rounded_bytes (const GtPackedWeights *weights, gint64 n_rows)
{
  return gt_round_up ((gint64) sizeof (Rounded) + n_rows * count_rounded_row_bytes (weights)
                          + GT_MAX_PANEL_WIDTH * (gint64) sizeof (guint16),
                      GT_ALIGNMENT);
}

static void
clear_rounded (const Plan *plan, int thread)
{
  Rounded *rounded = (Rounded *) (plan->rounded + thread * plan->rounded_bytes);

  rounded->first_row = -1;
  for (gint64 row = 0; row < MIN (plan->block_rows, plan->n_rows); row++)
    rounded->row_offsets[row] = row * count_rounded_row_bytes (plan->weights);
}

/* The same rows in bfloat16, each as one run. */
static GtPanelRows
round_rows (const Plan *plan, const GtPanelRows *rows, gint64 first_row, gint64 group, int thread)
{
  static const gint64 run_offsets[] = { 0 };
  Rounded *rounded = (Rounded *) (plan->rounded + thread * plan->rounded_bytes);

  if (rounded->first_row != first_row || rounded->group != group)
    plan->kernel->round_rows (rounded->values, count_rounded_row_bytes (plan->weights), rows);
  rounded->first_row = first_row;
  rounded->group = group;
  return (GtPanelRows){ rounded->values,      rows->n_rows, 1, plan->weights->panel_rows / 2,
                        rounded->row_offsets, run_offsets };
}

static void
run_panel (const Plan *plan, GtPanelFunc multiply, GtPanelRows *rows, gint64 first_row,
           gint64 index, int thread)
{
  const GtLayerJob *job = plan->job;
  const GtPackedWeights *weights = plan->weights;
  gint64 column = gt_packed_weights_first_output (plan->weights, index);
  gint64 group = weights->groups > 1 ? index / weights->n_panels : 0;
  GtPanel panel = gt_layer_job_panel (job, index, column, first_row);

  panel.n_columns = (int) (gt_packed_weights_first_output (plan->weights, index + 1) - column);
  rows->data = (const char *) (job->input.data + group * weights->n_channels)
               + (plan->even_offsets != NULL ? first_row * plan->strides[1 + GT_WIDTH] : 0);
  if (plan->widened != NULL)
    panel.weights = (const char *) gt_packed_weights_float_panel (
        weights, index, plan->widened + thread * gt_packed_weights_scratch_floats (weights));
  if (plan->rounded != NULL)
    {
      GtPanelRows rounded = round_rows (plan, rows, first_row, group, thread);

      return multiply (&rounded, &panel);
    }
  multiply (rows, &panel);
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtLayerJob *job = plan->job;
  gint64 n_panels = plan->weights->total_panels;
  gint64 first_row = task / plan->n_chunks * plan->block_rows;
  gint64 first_panel = task % plan->n_chunks * plan->chunk_panels;
  gint64 end_panel = MIN (first_panel + plan->chunk_panels, n_panels);
  gint64 row_offsets[MAX_BLOCK_ROWS];
  GtPanelRows rows = {
    .n_rows = MIN (plan->block_rows, plan->n_rows - first_row),
    .n_runs = plan->n_runs,
    .run_length = plan->run_length,
    .row_offsets = plan->even_offsets ?: row_offsets,
    .run_offsets = plan->run_offsets,
    .scales = job->quantized.scales != NULL ? job->quantized.scales + first_row : NULL,
  };

  if (plan->even_offsets == NULL)
    locate_rows (plan, first_row, rows.n_rows, row_offsets);
  gint64 n_sets = 0;
  if (rows.n_rows == 1 && plan->n_runs == 1 && plan->kernel->multiply_row != NULL
      && plan->widened == NULL && plan->weights->groups == 1)
    n_sets = MAX (MIN (end_panel, job->output.channels / plan->weights->width) - first_panel, 0)
             / GT_ROW_PANELS;
  for (gint64 set = 0; set < n_sets; set++)
    run_panel (plan, plan->kernel->multiply_row, &rows, first_row,
               first_panel + GT_ROW_PANELS * (job->layer->runs_backwards ? n_sets - 1 - set : set),
               thread);
  for (gint64 panel = first_panel + n_sets * GT_ROW_PANELS; panel < end_panel; panel++)
    run_panel (plan, plan->kernel->multiply, &rows, first_row, panel, thread);
  gt_layer_job_activate (job, first_row, rows.n_rows, first_panel, end_panel);
}

/* The taps along the width make one run where their channels follow one another in the input. */
static gboolean
plan_runs (Plan *plan, GError **error)
{
  const GtLayerJob *job = plan->job;
  const GtWindow *window = &job->window;
  gint64 joined = window->dilation[GT_WIDTH] == 1
                          && job->input.pitch * plan->weights->groups == job->input.channels
                      ? window->kernel[GT_WIDTH]
                      : 1;

  plan->n_runs = plan->weights->n_taps / joined;
  plan->run_length = job->input.channels / plan->weights->groups * joined;
  plan->run_offsets = gt_alloc (plan->n_runs * sizeof (gint64), error);
  if (plan->run_offsets == NULL)
    return FALSE;

  for (gint64 run = 0; run < plan->n_runs; run++)
    {
      gint64 tap = run * joined;

      plan->run_offsets[run] = 0;
      for (int d = GT_WIDTH; d >= 0; tap /= window->kernel[d--])
        plan->run_offsets[run] +=
            tap % window->kernel[d] * window->dilation[d] * plan->strides[1 + d];
    }
  return TRUE;
}

/* Whether narrow weights are widened a panel at a time, as their own kernel cannot run or is
 * slower.
 */
static gboolean
wants_widening (const Plan *plan)
{
  gboolean has_odd_runs = plan->n_runs > 1 && plan->run_length % 2 != 0;

  return plan->kernel->widen != NULL
         && (has_odd_runs || plan->n_rows >= plan->kernel->min_widened_rows);
}

static gboolean
plan_widening (Plan *plan, int n_threads, GError **error)
{
  if (!wants_widening (plan))
    return TRUE;
  plan->kernel = GT_ISA_SELECT (gt_kernel_panel_float32);
  plan->widened = gt_alloc_n (
      n_threads, gt_packed_weights_scratch_floats (plan->weights) * sizeof (float), error);
  return plan->widened != NULL;
}

static gboolean
plan_rounding (Plan *plan, int n_threads, GError **error)
{
  if (!plan->job->layer->rounds_input)
    return TRUE;
  plan->rounded_bytes = count_rounded_bytes (plan->weights, plan->block_rows);
  plan->rounded = gt_alloc_n (n_threads, plan->rounded_bytes, error);
  for (int thread = 0; thread < n_threads && plan->rounded != NULL; thread++)
    clear_rounded (plan, thread);
  return plan->rounded != NULL;
}

/* All but the runs and the tasks. */
static Plan
begin_plan (const GtLayerJob *job)
{
  const GtPackedWeights *weights = job->layer->weights;
  Plan plan = {
    .job = job,
    .weights = weights,
    .kernel = job->layer->rounds_input ? gt_get_bfloat16_kernel () : job->kernel ?: weights->kernel,
    .strides[1 + GT_WIDTH] = job->input.pitch * (gint64) sizeof (float),
    .n_rows = gt_images_n_pixels (&job->output),
  };

  for (int d = GT_WIDTH; d >= 0; d--)
    plan.strides[d] = plan.strides[1 + d] * job->input.sizes[d];
  return plan;
}

gint64
gt_direct_scratch_floats (const GtLayer *layer)
{
  return layer->rounds_input
             ? count_rounded_bytes (layer->weights, SHORT_BLOCK_ROWS) / (gint64) sizeof (float)
             : gt_packed_weights_scratch_floats (layer->weights);
}

void
gt_direct_run_pointwise (const GtLayerJob *job, float *scratch)
{
  Plan plan = begin_plan (job);
  gint64 offsets[MAX_BLOCK_ROWS];

  plan.run_offsets = (gint64[]){ 0 };
  plan.n_runs = plan.n_chunks = 1;
  plan.chunk_panels = plan.weights->n_panels;
  plan.run_length = job->input.channels;
  plan.block_rows = SHORT_BLOCK_ROWS;
  if (wants_widening (&plan))
    {
      plan.kernel = GT_ISA_SELECT (gt_kernel_panel_float32);
      plan.widened = scratch;
      plan.block_rows = MAX_BLOCK_ROWS;
    }
  else if (job->layer->rounds_input)
    {
      plan.rounded = (char *) scratch;
      clear_rounded (&plan, 0);
    }
  locate_rows (&plan, 0, MIN (plan.block_rows, plan.n_rows), offsets);
  plan.even_offsets = offsets;
  gt_parallel_tasks (gt_ceil_div (plan.n_rows, plan.block_rows), 1, run_task, &plan);
}

gboolean
gt_direct_run (const GtLayerJob *job, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;
  gint64 n_panels = weights->total_panels;
  Plan plan = begin_plan (job);
  if (plan.n_rows == 0)
    return TRUE;
  if (!plan_runs (&plan, error))
    return FALSE;

  int n_threads = gt_gemm_threads_for (
      1, gt_gemm_cost (plan.n_rows, job->output.channels, weights->n_taps * weights->n_channels));
  gint64 max_rows =
      n_panels * weights->panel_bytes <= CACHED_WEIGHT_BYTES && !wants_widening (&plan)
          ? SHORT_BLOCK_ROWS
          : MAX_BLOCK_ROWS;
  if (job->layer->rounds_input)
    max_rows =
        CLAMP (MAX_ROUNDED_BYTES / count_rounded_row_bytes (weights), MIN_ROUNDED_ROWS, max_rows);
  gint64 n_blocks = gt_ceil_div (plan.n_rows, max_rows);

  /* Each thread then finds the pixels that it wrote in the layer before. */
  if (plan.n_rows >= n_threads * MIN_THREAD_ROWS)
    n_blocks = gt_round_up (n_blocks, n_threads);
  plan.block_rows = gt_ceil_div (plan.n_rows, n_blocks);
  if (n_blocks > n_threads)
    plan.block_rows = gt_round_up (plan.block_rows, GT_ISA_SELECT (gt_kernel_strip_shape)->rows);
  n_blocks = gt_ceil_div (plan.n_rows, plan.block_rows);
  gint64 n_chunks = n_threads == 1 || job->layer->runs_backwards
                        ? gt_ceil_div (n_threads, n_blocks)
                        : gt_ceil_div ((gint64) n_threads * TASKS_PER_THREAD, n_blocks);
  plan.chunk_panels =
      gt_round_up (MAX (n_panels / n_chunks, 1), plan.n_rows == 1 ? GT_ROW_PANELS : 1);
  plan.n_chunks = gt_ceil_div (n_panels, plan.chunk_panels);
  gboolean is_done =
      plan_widening (&plan, n_threads, error) && plan_rounding (&plan, n_threads, error)
      && gt_monitored_tasks (n_blocks * plan.n_chunks, n_threads, run_task, &plan, error);
  gt_free (plan.widened);
  gt_free (plan.rounded);
  gt_free (plan.run_offsets);
  return is_done;
}
