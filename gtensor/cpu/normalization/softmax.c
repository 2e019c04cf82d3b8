/* Threads take whole lanes. Lanes that are adjacent in memory are processed as columns, without a
 * transpose. If there are only a few long lanes, threads split each one into blocks. */
#include "gtensor/cpu/normalization/softmax.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/normalization/rows.h"

#define GRAIN (GT_GRAIN / 4)
/* A cache line of float32, so that no two threads write one. */
#define MIN_COLUMNS 16
/* Strips fit the cache if they can, but narrower ones than this would defeat the prefetcher. */
#define STRIP_ITEMS 32768
#define MIN_STRIP_COLUMNS 256

typedef struct
{
  double maximum;
  GtSoftmaxSum sum;
} Block;

typedef struct
{
  const GtSoftmaxSteps *steps;
  gboolean is_log;
  char *out;
  const char *in;
  gint64 item_size;
  gint64 length;
  /* For columns. */
  gint64 stride;
  gint64 strip_columns;
  /* For one long lane: a result of each block, and those of the whole. */
  Block *blocks;
  double maximum;
  GtSoftmaxSum sum;
} Job;

static void
run_strips (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  gint64 n_strips = gt_ceil_div (job->stride, job->strip_columns);

  for (gint64 strip = begin; strip < end; strip++)
    {
      gint64 column = strip % n_strips * job->strip_columns;
      gint64 offset = (strip / n_strips * job->length * job->stride + column) * job->item_size;

      job->steps->columns (job->out + offset, job->in + offset, job->length, job->stride,
                           MIN (job->strip_columns, job->stride - column), job->is_log);
    }
}

static void
run_columns (Job *job, gint64 n_lanes, int n_threads)
{
  gint64 columns = CLAMP (STRIP_ITEMS / job->length, MIN_STRIP_COLUMNS, GT_SOFTMAX_MAX_COLUMNS);

  columns = MIN (columns, gt_ceil_div (n_lanes, n_threads));
  job->strip_columns =
      gt_round_up (gt_ceil_div (job->stride, gt_ceil_div (job->stride, columns)), MIN_COLUMNS);
  gt_skippable_for (n_lanes / job->stride * gt_ceil_div (job->stride, job->strip_columns),
                    n_threads, run_strips, job);
}

static gint64
block_offset (const Job *job, gint64 block)
{
  return block * GT_SOFTMAX_BLOCK * job->item_size;
}

static gint64
block_length (const Job *job, gint64 block)
{
  return MIN (GT_SOFTMAX_BLOCK, job->length - block * GT_SOFTMAX_BLOCK);
}

static void
find_maxima (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 block = begin; block < end; block++)
    job->blocks[block].maximum =
        job->steps->find_max (job->in + block_offset (job, block), block_length (job, block));
}

static void
exponentiate_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  /* Log-softmax needs only the sums, so it keeps overwriting one block. */
  for (gint64 block = begin; block < end; block++)
    job->blocks[block].sum = job->steps->exponentiate (
        job->out + block_offset (job, job->is_log ? begin : block),
        job->in + block_offset (job, block), block_length (job, block), job->maximum, job->is_log);
}

static void
finish_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 block = begin; block < end; block++)
    job->steps->finish (job->out + block_offset (job, block), job->in + block_offset (job, block),
                        block_length (job, block), job->maximum, job->sum, job->is_log);
}

/* The same arithmetic as the lane kernel's, in the same order. */
static gboolean
run_long_lanes (Job *job, gint64 n_lanes, int n_threads, GError **error)
{
  gint64 n_blocks = gt_ceil_div (job->length, GT_SOFTMAX_BLOCK);
  gt_autofree Block *blocks = job->blocks = gt_alloc (n_blocks * sizeof *blocks, error);
  if (blocks == NULL)
    return FALSE;

  for (gint64 lane = 0; lane < n_lanes; lane++)
    {
      gt_parallel_for (n_blocks, n_threads, find_maxima, job);
      job->maximum = blocks[0].maximum;
      for (gint64 block = 1; block < n_blocks; block++)
        job->maximum = MAX (job->maximum, blocks[block].maximum);

      gt_parallel_for (n_blocks, n_threads, exponentiate_blocks, job);
      job->sum = (GtSoftmaxSum){ 0 };
      for (gint64 block = 0; block < n_blocks; block++)
        gt_softmax_sum_add (&job->sum, blocks[block].sum);

      gt_parallel_for (n_blocks, n_threads, finish_blocks, job);
      job->in += job->length * job->item_size;
      job->out += job->length * job->item_size;
    }
  return TRUE;
}

gboolean
gt_softmax_run (GtTensor *output, GtTensor *input, int dim, gboolean is_log, GError **error)
{
  if (output->numel == 0)
    return TRUE;

  GtDType dtype = gt_dtype_for_compute (output->dtype);
  Job job = {
    .steps = &GT_ISA_SELECT (gt_kernel_softmax_steps)->steps[dtype],
    .is_log = is_log,
    .out = gt_tensor_data (output),
    .in = gt_tensor_data (input),
    .item_size = gt_dtype_size (dtype),
    .length = output->sizes[dim],
    .stride = output->strides[dim],
  };
  gint64 n_lanes = output->numel / job.length;
  int n_threads = gt_threads_for (output->numel, GRAIN);

  if (input->dtype == dtype && gt_have_same_layout (output, input))
    {
      if (job.stride >= MIN_COLUMNS)
        {
          run_columns (&job, n_lanes, n_threads);
          return TRUE;
        }
      if (job.stride == 1 && gt_rows_are_too_few (n_lanes, job.length))
        return run_long_lanes (&job, n_lanes, n_threads, error);
    }

  GtLanes lanes = {
    .func = (is_log ? GT_ISA_SELECT (gt_kernel_log_softmax) : GT_ISA_SELECT (gt_kernel_softmax))
                ->loops[dtype],
    .dim = dim,
    .n_outputs = 1,
    .n_operands = 2,
    .operands = { output, input },
    .dtypes = { dtype, dtype },
  };
  return gt_lanes_run (&lanes, error);
}
