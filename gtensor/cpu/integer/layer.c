/* A task gathers the windows of a block of pixels, and takes some panels over them. The copy costs
 * little beside the products, and gives every kernel its own dtype with no padding left to handle.
 */
#include "gtensor/cpu/integer/layer.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/convolution/depthwise.h"
#include "gtensor/cpu/integer/winograd.h"
#include "gtensor/cpu/product/gemm.h"

#include <string.h>

/* As in direct.c: short blocks stay in L1, and long ones repay weights that come from memory. */
#define SHORT_BLOCK_ROWS 48
#define SHORT_BLOCK_BYTES (12 << 10)
#define MAX_BLOCK_ROWS 192
#define CACHED_WEIGHT_BYTES (160 << 10)
#define MAX_BLOCK_BYTES (256 << 10)
#define TASKS_PER_THREAD 8

/* One thread's gathered block. */
typedef struct
{
  gint64 block, group;
  GtRowScale scales[MAX_BLOCK_ROWS];
  _Alignas(GT_ALIGNMENT) char rows[];
} Scratch;

typedef struct
{
  const GtLayerJob *job;
  const GtPackedWeights *weights;
  gint64 n_rows, block_rows, n_chunks, chunk_panels;
  gint64 row_bytes, row_offsets[MAX_BLOCK_ROWS];
  char *memory;
  gint64 thread_bytes;
} Plan;

GtPanel
gt_integer_job_panel (const GtLayerJob *job, gint64 index, gint64 first_pixel)
{
  const GtPackedWeights *weights = job->layer->weights;
  gint64 column = gt_packed_weights_first_output (weights, index), at = index * weights->width;
  gint64 start = first_pixel * job->output.channels;
  GtPanel panel = gt_layer_gives_bytes (job->layer)
                      ? gt_layer_job_panel (job, index, 0, 0)
                      : gt_layer_job_panel (job, index, column, first_pixel);

  panel.n_columns = (int) (gt_packed_weights_first_output (weights, index + 1) - column);
  panel.starts = job->starts + at;
  panel.scales = job->multipliers + at;
  panel.zero_points = weights->zero_points != NULL ? weights->zero_points + at : NULL;
  panel.bytes = job->output.bytes + start + column;
  panel.byte_scale = job->output_scale;
  return panel;
}

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtPackedWeights *weights = plan->weights;
  Scratch *scratch = (Scratch *) (plan->memory + thread * plan->thread_bytes);
  gint64 block = task / plan->n_chunks, first_row = block * plan->block_rows;
  gint64 first = task % plan->n_chunks * plan->chunk_panels;
  gint64 end = MIN (first + plan->chunk_panels, weights->total_panels);
  gboolean gives_bytes = gt_layer_gives_bytes (plan->job->layer);
  GtPanelRows rows = {
    .data = scratch->rows,
    .n_rows = MIN (plan->block_rows, plan->n_rows - first_row),
    .n_runs = 1,
    .run_length = plan->row_bytes / (gint64) sizeof (gint32),
    .row_offsets = plan->row_offsets,
    .scales = scratch->scales,
  };

  for (gint64 index = first; index < end; index++)
    {
      gint64 group = weights->groups > 1 ? index / weights->n_panels : 0;

      if (scratch->block != block || scratch->group != group)
        GT_ISA_SELECT (gt_kernel_gather_windows)
            ->gather (plan->job,
                      &(GtGather){ first_row, rows.n_rows, group, weights->kernel->activations,
                                   scratch->rows, plan->row_bytes,
                                   weights->zero_points != NULL ? scratch->scales : NULL });
      scratch->block = block;
      scratch->group = group;

      GtPanel panel = gt_integer_job_panel (plan->job, index, first_row);
      (gives_bytes ? weights->kernel->requantize : weights->kernel->multiply) (&rows, &panel);
    }
  if (!gives_bytes)
    gt_layer_job_activate (plan->job, first_row, rows.n_rows, first, end);
}

static gboolean
run_product (const GtLayerJob *job, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;
  gint64 n_panels = weights->total_panels, strip = GT_ISA_SELECT (gt_kernel_strip_shape)->rows;
  Plan plan = { job, weights, gt_images_n_pixels (&job->output),
                .row_bytes = weights->panel_rows * gt_dtype_size (weights->kernel->activations) };
  int n_threads = gt_gemm_threads_for (
      1, gt_gemm_cost (plan.n_rows, job->output.channels, weights->panel_rows));
  gint64 max_rows =
      n_panels * weights->panel_bytes <= CACHED_WEIGHT_BYTES
          ? CLAMP (SHORT_BLOCK_BYTES / plan.row_bytes, SHORT_BLOCK_ROWS, MAX_BLOCK_ROWS)
          : CLAMP (MAX_BLOCK_BYTES / plan.row_bytes, strip, MAX_BLOCK_ROWS);
  gint64 n_blocks = gt_ceil_div (plan.n_rows, max_rows);

  /* Each thread then finds the pixels that it wrote in the layer before. */
  if (n_blocks > 1)
    n_blocks = gt_round_up (n_blocks, n_threads);

  plan.block_rows = gt_ceil_div (plan.n_rows, n_blocks);
  n_blocks = gt_ceil_div (plan.n_rows, plan.block_rows);
  gint64 n_chunks =
      n_threads == 1 ? 1 : gt_ceil_div ((gint64) n_threads * TASKS_PER_THREAD, n_blocks);
  plan.chunk_panels = MAX (n_panels / n_chunks, 1);
  plan.n_chunks = gt_ceil_div (n_panels, plan.chunk_panels);
  for (gint64 row = 0; row < plan.block_rows; row++)
    plan.row_offsets[row] = row * plan.row_bytes;
  plan.thread_bytes = gt_round_up (
      (gint64) sizeof (Scratch) + plan.block_rows * plan.row_bytes + GT_GATHER_SLACK, GT_ALIGNMENT);

  gt_autofree char *memory = plan.memory = gt_alloc_n (n_threads, plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;
  for (int thread = 0; thread < n_threads; thread++)
    ((Scratch *) (memory + thread * plan.thread_bytes))->block = -1;
  return gt_monitored_tasks (n_blocks * plan.n_chunks, n_threads, run_task, &plan, error);
}

/* The zero point of the rows that the kernel multiplies. */
static gint32
get_row_zero_point (const GtLayerJob *job)
{
  const GtPackedWeights *weights = job->layer->weights;

  if (weights->is_depthwise || weights->kernel->activations == GT_INT16)
    return 0;
  return job->input_scale.zero_point + (weights->kernel->activations == GT_INT8 ? G_MININT8 : 0);
}

gboolean
gt_integer_layer_run (const GtLayerJob *job, GtDType input_dtype, GError **error)
{
  GtLayer layer = *job->layer;
  const GtIntegerLayer *integer = layer.integer;
  const GtPackedWeights *weights = layer.weights;
  gt_autofree guint32 *starts =
      gt_packed_weights_spread (weights, integer->offsets, GT_INT32, error);
  gt_autofree float *multipliers =
      starts != NULL ? gt_packed_weights_spread (weights, integer->multipliers, GT_FLOAT32, error)
                     : NULL;
  GtLayerJob own = *job;

  if (multipliers == NULL)
    return FALSE;
  own.layer = &layer;
  own.input_scale = gt_byte_scale (input_dtype, 1, integer->input_zero_point);
  own.output_scale = gt_byte_scale (integer->output_dtype, 1, integer->output_zero_point);
  own.starts = (const gint32 *) starts;
  own.multipliers = multipliers;

  guint32 zero_point = get_row_zero_point (&own);
  for (gint64 i = 0; i < weights->total_panels * weights->width && zero_point != 0; i++)
    starts[i] -= zero_point * weights->sums[i];
  if (gt_layer_gives_bytes (&layer))
    {
      float lowest = (float) -own.output_scale.zero_point, highest = lowest + G_MAXUINT8;

      layer.activation.lowest = CLAMP (layer.activation.lowest, lowest, highest);
      layer.activation.highest = CLAMP (layer.activation.highest, lowest, highest);
    }
  if (weights->is_depthwise)
    return gt_depthwise_run (&own, error);
  return (gt_integer_winograd_takes (&own) ? gt_integer_winograd_run : run_product) (&own, error);
}
