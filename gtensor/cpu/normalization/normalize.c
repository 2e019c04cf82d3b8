/* A row's moments are computed, and it is then normalised while still in the cache. If there are
 * only a few long rows, threads split each one into blocks, with the same arithmetic in the same
 * order. */
#include "gtensor/cpu/normalization/normalize.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/map.h"
#include "gtensor/cpu/normalization/rows.h"

#include <math.h>

/* A shorter run does not fill a vector. */
#define MIN_RUN 16
/* Up to this, a row alone is mostly waiting for its sums and their square root. */
#define MAX_SHORT_ROW 512

typedef struct
{
  const GtNormSteps *steps;
  GtNorm norm;
  gint64 item_size;
  /* For one contiguous range that threads split. */
  char *out;
  const char *in;
  gint64 length;
  GtMoments *moments;
  GtAffine affine;
} Job;

static Job
make_job (GtDType dtype, GtNorm norm)
{
  return (Job){ &GT_ISA_SELECT (gt_kernel_norm)->steps[dtype], norm, gt_dtype_size (dtype) };
}

static GtMoments
measure_block (const Job *job, const char *in, gint64 length, gint64 block)
{
  gint64 begin = block * GT_NORM_BLOCK;

  return job->steps->measure (in + begin * job->item_size, MIN (GT_NORM_BLOCK, length - begin),
                              job->norm.centers);
}

/* @lanes and @lengths are those of the output, the input, the weight and the bias. */
static GtAffine
make_affine (const Job *job, GtMoments moments, char *const *lanes, const gint64 *lengths)
{
  double scale = 1 / sqrt (moments.squares / moments.count + job->norm.epsilon);

  return (GtAffine){ .mean = moments.mean,
                     .scale = scale,
                     .weight = lanes[2],
                     .bias = lanes[3],
                     .run = lengths[1] / lengths[2],
                     .n_channels = lengths[2] };
}

static void
normalize_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const Job *job = data;
  GtMoments moments = measure_block (job, lanes[1], lengths[1], 0);

  for (gint64 block = 1; block * GT_NORM_BLOCK < lengths[1]; block++)
    moments = gt_moments_merge (moments, measure_block (job, lanes[1], lengths[1], block));

  GtAffine affine = make_affine (job, moments, lanes, lengths);
  job->steps->apply (lanes[0], lanes[1], 0, lengths[1], &affine);
}

static void
measure_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 block = begin; block < end; block++)
    job->moments[block] = measure_block (job, job->in, job->length, block);
}

static void
apply_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  job->steps->apply (job->out, job->in, begin, end, &job->affine);
}

/* For contiguous operands. */
static gboolean
normalize_long_rows (Job *job, GtTensor *const *operands, GError **error)
{
  gint64 n_blocks = gt_ceil_div (job->length, GT_NORM_BLOCK);
  int n_threads = gt_threads_for (job->length, GT_GRAIN / 2);
  gt_autofree GtMoments *moments = job->moments = gt_alloc (n_blocks * sizeof *moments, error);
  if (moments == NULL)
    return FALSE;

  for (gint64 row = 0; row < operands[0]->numel / job->length; row++)
    {
      char *lanes[GT_MAX_OPERANDS];
      gint64 lengths[GT_MAX_OPERANDS];

      for (int i = 0; i < 4; i++)
        {
          lengths[i] = operands[i]->sizes[operands[i]->rank - 1];
          lanes[i] = (char *) gt_tensor_data (operands[i])
                     + row * lengths[i] % operands[i]->numel * job->item_size;
        }
      job->out = lanes[0];
      job->in = lanes[1];
      if (!gt_monitored_for (n_blocks, n_threads, measure_blocks, job, error))
        return FALSE;
      for (gint64 block = 1; block < n_blocks; block++)
        moments[0] = gt_moments_merge (moments[0], moments[block]);
      job->affine = make_affine (job, moments[0], lanes, lengths);
      gt_skippable_for (job->length, n_threads, apply_range, job);
    }
  return TRUE;
}

gboolean
gt_normalize_rows (GtTensor *output, GtTensor *input, GtTensor *weight, GtTensor *bias, GtNorm norm,
                   GError **error)
{
  GtDType dtype = weight->dtype;
  Job job = make_job (dtype, norm);
  GtLanes lanes = {
    .func = normalize_lane,
    .data = &job,
    .dim = input->rank - 1,
    .n_outputs = 1,
    .n_operands = 4,
    .operands = { output, input, weight, bias },
    .dtypes = { dtype, dtype, dtype, dtype },
  };

  job.length = input->sizes[lanes.dim];
  if (dtype == GT_FLOAT32 && job.length <= MAX_SHORT_ROW
      && gt_size_from_end (weight, 1) == job.length)
    {
      lanes.batch_func = GT_ISA_SELECT (gt_kernel_norm)->normalize_short_rows;
      lanes.data = &norm;
    }
  else if (input->numel > 0 && input->dtype == dtype && gt_have_same_layout (output, input)
           && gt_rows_are_too_few (input->numel / job.length, job.length))
    return normalize_long_rows (&job, lanes.operands, error);
  return gt_lanes_run (&lanes, error);
}

void
gt_scale_channels (GtTensor *output, GtTensor *input, GtTensor *weight, GtTensor *bias)
{
  GtDType dtype = weight->dtype;
  gint64 run = weight->numel > 1 ? output->strides[1] : output->numel;

  if (input->dtype == dtype && gt_have_same_layout (output, input)
      && (run > 1 ? run : weight->numel) >= MIN_RUN)
    {
      Job job = make_job (dtype, (GtNorm){ 0 });

      job.out = gt_tensor_data (output);
      job.in = gt_tensor_data (input);
      job.affine = (GtAffine){ .mean = 0,
                               .scale = 1,
                               .weight = gt_tensor_data (weight),
                               .bias = gt_tensor_data (bias),
                               .run = run,
                               .n_channels = weight->numel };
      gt_skippable_for (output->numel, gt_threads_for (output->numel, GT_GRAIN), apply_range, &job);
      return;
    }

  gt_map_run (&(GtMap){
      .loop = GT_ISA_SELECT (gt_kernel_scale_and_shift)->loops[dtype],
      .n_operands = 4,
      .operands = { output, input, weight, bias },
      .dtypes = { dtype, dtype, dtype, dtype },
  });
}
