#include "gtensor/cpu/integer/winograd.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/integer/layer.h"
#include "gtensor/cpu/product/gemm.h"

#include <string.h>

/* With fewer, the transforms cost what it saves. */
#define MIN_CHANNELS 32
/* Four times any sum fits 32 bits: 4 × 255² × 9 × 896. */
#define MAX_CHANNELS 896
/* A block's transformed inputs stay in L2, but repay transforming the weights. */
#define BLOCK_BYTES (200 << 10)
#define MIN_BLOCK_TILES 24
#define MAX_BLOCK_TILES 72
#define TASKS_PER_THREAD 8

gboolean
gt_integer_winograd_suits (GtInts sizes)
{
  gint64 width = gt_panel_width ();
  /* ARM's product of 16-bit numbers keeps only 16 bits. */
  gboolean has_wide_products = GT_IF_X86 (TRUE ||) FALSE;

  return has_wide_products && sizes.length == 4 && sizes.values[2] == 3 && sizes.values[3] == 3
         && sizes.values[0] % width == 0 && sizes.values[1] % width == 0
         && sizes.values[0] >= MIN_CHANNELS && sizes.values[1] >= MIN_CHANNELS
         && sizes.values[1] <= MAX_CHANNELS;
}

gboolean
gt_integer_winograd_takes (const GtLayerJob *job)
{
  const GtPackedWeights *weights = job->layer->weights;

  for (int d = GT_HEIGHT; d <= GT_WIDTH; d++)
    if (job->window.stride[d] != 1 || job->window.dilation[d] != 1 || job->output.sizes[d] < 2)
      return FALSE;
  return weights->groups == 1 && weights->kernel->activations == GT_INT16
         && gt_integer_winograd_suits (gt_shape_sizes (&weights->shape));
}

typedef struct
{
  const GtLayerJob *job;
  gint64 n_tiles, block_tiles, n_chunks, chunk_panels;
  /* Of one place. */
  gint64 input_bytes, weight_bytes;
  guint8 padding[MAX_CHANNELS];
  /* For each thread: the block that it has transformed, and then its arrays. */
  char *memory;
  gint64 thread_bytes;
} Plan;

static void
run_task (gint64 task, int thread, gpointer data)
{
  const Plan *plan = data;
  const GtIntegerWinogradKernel *kernel = GT_ISA_SELECT (gt_kernel_integer_winograd);
  char *memory = plan->memory + thread * plan->thread_bytes, *inputs = memory + GT_ALIGNMENT;
  char *weights = inputs + GT_TILE_PLACES * plan->input_bytes;
  gint64 block = task / plan->n_chunks, first = task % plan->n_chunks * plan->chunk_panels;
  GtIntegerTiles tiles = {
    .job = plan->job,
    .first = block * plan->block_tiles,
    .count = MIN (plan->block_tiles, plan->n_tiles - block * plan->block_tiles),
    .padding = plan->padding,
    .inputs = (gint16 *) inputs,
    .input_stride = plan->input_bytes / (gint64) sizeof (gint16),
    .weights = weights,
    .weight_stride = plan->weight_bytes,
    .sums = (gint32 *) (weights + GT_TILE_PLACES * plan->weight_bytes),
  };

  if (*(gint64 *) memory != block)
    kernel->transform_inputs (&tiles);
  *(gint64 *) memory = block;
  for (gint64 index = first;
       index < MIN (first + plan->chunk_panels, plan->job->layer->weights->n_panels); index++)
    {
      GtPanel panel = gt_integer_job_panel (plan->job, index, 0);

      kernel->run_panel (&tiles, &panel);
    }
}

/* A stride of an odd number of cache lines avoids conflict misses. */
static gint64
stagger (gint64 n_bytes)
{
  return gt_round_up (n_bytes, GT_ALIGNMENT) | GT_ALIGNMENT;
}

gboolean
gt_integer_winograd_run (const GtLayerJob *job, GError **error)
{
  const GtPackedWeights *weights = job->layer->weights;
  const gint64 *sizes = job->output.sizes;
  gint64 row_bytes = weights->n_channels * (gint64) sizeof (gint16);
  Plan plan = { job, job->output.batch * gt_ceil_div (sizes[GT_HEIGHT], 2)
                         * gt_ceil_div (sizes[GT_WIDTH], 2) };
  int n_threads = gt_gemm_threads_for (
      GT_TILE_PLACES, gt_gemm_cost (plan.n_tiles, weights->n_outputs, weights->n_channels));
  gint64 n_blocks =
      MAX (plan.n_tiles
               / CLAMP (BLOCK_BYTES / GT_TILE_PLACES / row_bytes, MIN_BLOCK_TILES, MAX_BLOCK_TILES),
           1);

  plan.block_tiles = gt_ceil_div (plan.n_tiles, n_blocks);
  n_blocks = gt_ceil_div (plan.n_tiles, plan.block_tiles);
  plan.chunk_panels =
      MAX (weights->n_panels / gt_ceil_div ((gint64) n_threads * TASKS_PER_THREAD, n_blocks), 1);
  plan.n_chunks = gt_ceil_div (weights->n_panels, plan.chunk_panels);
  plan.input_bytes = stagger (plan.block_tiles * row_bytes);
  plan.weight_bytes = stagger (weights->width * row_bytes);
  plan.thread_bytes = GT_ALIGNMENT
                      + GT_TILE_PLACES
                            * (plan.input_bytes + plan.weight_bytes
                               + plan.block_tiles * weights->width * (gint64) sizeof (gint32));
  memset (plan.padding, job->input_scale.zero_point ^ job->input_scale.flip, sizeof plan.padding);

  gt_autofree char *memory = plan.memory = gt_alloc_n (n_threads, plan.thread_bytes, error);
  if (memory == NULL)
    return FALSE;
  for (int thread = 0; thread < n_threads; thread++)
    *(gint64 *) (memory + thread * plan.thread_bytes) = -1;
  if (!gt_monitored_tasks (n_blocks * plan.n_chunks, n_threads, run_task, &plan, error))
    return FALSE;
  gt_layer_job_activate_all (job);
  return TRUE;
}
