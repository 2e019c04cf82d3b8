/* Sums are of deviations from an estimate of each channel's mean, so a large mean causes no
 * cancellation. They are taken in fixed parts, so the result does not depend on the number of
 * threads. */
#include "gtensor/cpu/normalization/batch-norm.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#include <math.h>
#include <string.h>

/* With few channels, a row holds several pixels, so that it fills several vectors. */
#define MIN_WIDTH 128
#define MIN_PART_ROWS 32
#define MAX_PARTS 32
#define ESTIMATE_ROWS 8

typedef struct
{
  const GtBatchNormSteps *steps;
  GtBatchRows rows;
  GtDType dtype;
  gint64 n_elements, n_channels, part_length, n_parts;
  int n_threads;
  /* Two rows for each part. */
  double *sums;
  gpointer terms;
} Job;

static void
job_clear (Job *job)
{
  gt_free (job->sums);
  gt_free (job->terms);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

static gboolean
job_init (Job *job, const GtTensor *input, const GtTensor *gradient, GError **error)
{
  gint64 width = gt_round_up (MIN_WIDTH, input->sizes[1]);
  gint64 n_rows = gt_ceil_div (input->numel, width);

  job->steps = &GT_ISA_SELECT (gt_kernel_batch_norm)->steps[input->dtype];
  job->dtype = input->dtype;
  job->n_elements = input->numel;
  job->n_channels = input->sizes[1];
  job->part_length = width * gt_round_up (gt_ceil_div (n_rows, MAX_PARTS), MIN_PART_ROWS);
  job->n_parts = gt_ceil_div (input->numel, job->part_length);
  job->n_threads = (int) MIN (gt_threads_for (input->numel, GT_GRAIN), job->n_parts);
  job->sums = gt_alloc (2 * job->n_parts * width * sizeof (double), error);
  if (job->sums != NULL)
    job->terms = gt_alloc (GT_N_TERMS * width * gt_dtype_size (input->dtype), error);
  job->rows =
      (GtBatchRows){ NULL, gt_tensor_data (input),
                     gradient != NULL ? gt_tensor_data (gradient) : NULL, job->terms, width };
  return job->terms != NULL;
}

static double
load (const Job *job, gconstpointer values, gint64 i)
{
  return job->dtype == GT_FLOAT32 ? ((const float *) values)[i] : ((const double *) values)[i];
}

static void
store (const Job *job, gpointer values, gint64 i, double value)
{
  if (job->dtype == GT_FLOAT32)
    ((float *) values)[i] = (float) value;
  else
    ((double *) values)[i] = value;
}

static double
load_or (const Job *job, const GtTensor *vector, gint64 channel, double fallback)
{
  return vector != NULL ? load (job, gt_tensor_data (vector), channel) : fallback;
}

static void
set_term (const Job *job, int term, gint64 channel, double value)
{
  for (gint64 i = channel; i < job->rows.width; i += job->n_channels)
    store (job, job->terms, term * job->rows.width + i, value);
}

static double
get_center (const Job *job, gint64 channel)
{
  return load (job, job->terms, GT_TERM_CENTER * job->rows.width + channel);
}

static void
sum_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 part = begin; part < end; part++)
    {
      double *sums = job->sums + 2 * part * job->rows.width;

      memset (sums, 0, 2 * job->rows.width * sizeof *sums);
      job->steps->sum (&job->rows, part * job->part_length,
                       MIN ((part + 1) * job->part_length, job->n_elements), sums);
    }
}

/* Leaves each channel's two sums at the start of the first two rows. */
static void
sum_channels (Job *job)
{
  gint64 width = job->rows.width;

  gt_parallel_for (job->n_parts, job->n_threads, sum_parts, job);
  for (gint64 part = 1; part < job->n_parts; part++)
    for (gint64 i = 0; i < 2 * width; i++)
      job->sums[i] += job->sums[2 * part * width + i];
  for (gint64 first = job->n_channels; first < width; first += job->n_channels)
    for (gint64 c = 0; c < job->n_channels; c++)
      {
        job->sums[c] += job->sums[first + c];
        job->sums[width + c] += job->sums[width + first + c];
      }
}

static void
apply_to_parts (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  job->steps->apply (&job->rows, begin * job->part_length,
                     MIN (end * job->part_length, job->n_elements));
}

static void
apply (Job *job, GtTensor *output)
{
  job->rows.output = gt_tensor_data (output);
  gt_parallel_for (job->n_parts, job->n_threads, apply_to_parts, job);
}

static double
count_per_channel (const Job *job)
{
  return (double) job->n_elements / (double) job->n_channels;
}

/* Centres on the mean of the first few rows. */
static void
estimate_means (const Job *job)
{
  Job start = *job;

  start.n_elements = MIN (job->n_elements, ESTIMATE_ROWS * job->rows.width);
  start.n_parts = start.n_threads = 1;
  for (gint64 c = 0; c < job->n_channels; c++)
    set_term (job, GT_TERM_CENTER, c, load (job, job->rows.input, c));
  sum_channels (&start);
  for (gint64 c = 0; c < job->n_channels; c++)
    set_term (job, GT_TERM_CENTER, c,
              get_center (job, c) + job->sums[c] / count_per_channel (&start));
}

gboolean
gt_batch_norm_forward (const GtBatchNorm *norm, GtTensor *bias, GtTensor *output, GError **error)
{
  g_auto (Job) job = { 0 };
  if (!job_init (&job, norm->input, NULL, error))
    return FALSE;

  double count = count_per_channel (&job);
  estimate_means (&job);
  sum_channels (&job);
  for (gint64 c = 0; c < job.n_channels; c++)
    {
      double excess = job.sums[c] / count;
      double spread = job.sums[job.rows.width + c] / count - excess * excess;
      double variance = spread < 0 ? 0 : spread;
      double scale = load_or (&job, norm->weight, c, 1) / sqrt (variance + norm->epsilon);

      store (&job, gt_tensor_data (norm->mean), c, get_center (&job, c) + excess);
      store (&job, gt_tensor_data (norm->variance), c, variance);
      set_term (&job, GT_TERM_SCALE, c, scale);
      set_term (&job, GT_TERM_SHIFT, c, load_or (&job, bias, c, 0) - excess * scale);
    }
  apply (&job, output);
  return TRUE;
}

gboolean
gt_batch_norm_backward (const GtBatchNorm *norm, const GtBatchNormGradients *gradients,
                        GError **error)
{
  g_auto (Job) job = { 0 };
  if (!job_init (&job, norm->input, gradients->output, error))
    return FALSE;

  double count = count_per_channel (&job);
  for (gint64 c = 0; c < job.n_channels; c++)
    set_term (&job, GT_TERM_CENTER, c, load_or (&job, norm->mean, c, 0));
  sum_channels (&job);
  for (gint64 c = 0; c < job.n_channels; c++)
    {
      double precision = 1 / (load_or (&job, norm->variance, c, 0) + norm->epsilon);
      double scale = load_or (&job, norm->weight, c, 1) * sqrt (precision);
      double sum = job.sums[c], products = job.sums[job.rows.width + c];
      double by_mean = load_or (&job, gradients->mean, c, 0) - scale * sum;
      double by_variance =
          load_or (&job, gradients->variance, c, 0) - scale * precision * products / 2;

      store (&job, gt_tensor_data (gradients->weight), c, products * sqrt (precision));
      store (&job, gt_tensor_data (gradients->bias), c, sum);
      set_term (&job, GT_TERM_GRADIENT_SCALE, c, scale);
      set_term (&job, GT_TERM_SCALE, c, 2 * by_variance / count);
      set_term (&job, GT_TERM_SHIFT, c, by_mean / count);
    }
  if (gradients->input != NULL)
    apply (&job, gradients->input);
  return TRUE;
}
