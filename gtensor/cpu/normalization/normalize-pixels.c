/* Channels-last group norm. One pass sums each channel's deviations from its first value, and their
 * squares. That value lies within the data's range, so in double precision any cancellation is
 * below float32's precision. The sums are taken in fixed chunks, so the result does not depend on
 * the number of threads. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/normalization/normalize.h"

#include <math.h>
#include <string.h>

#define CHUNK_PIXELS 256

typedef struct
{
  const GtNormKernel *kernel;
  float *out;
  const float *in;
  /* The pixels and the chunks are those of one sample. */
  gint64 n_channels, n_pixels, n_chunks;
  /* Two rows of channels for each chunk, and three for each sample. */
  double *sums;
  float *terms;
} Job;

typedef struct
{
  gint64 sample, offset, n_pixels;
} Chunk;

static Chunk
get_chunk (const Job *job, gint64 index)
{
  gint64 sample = index / job->n_chunks;
  gint64 first = index % job->n_chunks * CHUNK_PIXELS;

  return (Chunk){ sample, (sample * job->n_pixels + first) * job->n_channels,
                  MIN (CHUNK_PIXELS, job->n_pixels - first) };
}

static void
sum_chunks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 index = begin; index < end; index++)
    {
      Chunk chunk = get_chunk (job, index);
      double *sums = job->sums + 2 * index * job->n_channels;

      memset (sums, 0, 2 * job->n_channels * sizeof *sums);
      job->kernel->sum_pixels (sums, job->in + chunk.offset,
                               job->in + chunk.sample * job->n_pixels * job->n_channels,
                               chunk.n_pixels, job->n_channels);
    }
}

static void
apply_to_chunks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;

  for (gint64 index = begin; index < end; index++)
    {
      Chunk chunk = get_chunk (job, index);

      job->kernel->apply_to_pixels (job->out + chunk.offset, job->in + chunk.offset,
                                    job->terms + 3 * chunk.sample * job->n_channels, chunk.n_pixels,
                                    job->n_channels);
    }
}

static void
set_terms (const Job *job, gint64 sample, gint64 group_size, const float *weight, const float *bias,
           double epsilon)
{
  gint64 n = job->n_channels;
  double count = (double) job->n_pixels;
  double *sums = job->sums + 2 * sample * job->n_chunks * n;
  const float *origin = job->in + sample * job->n_pixels * n;
  float *terms = job->terms + 3 * sample * n;

  for (gint64 chunk = 1; chunk < job->n_chunks; chunk++)
    for (gint64 i = 0; i < 2 * n; i++)
      sums[i] += sums[2 * chunk * n + i];
  for (gint64 first = 0; first < n; first += group_size)
    {
      GtMoments group = { 0 };

      for (gint64 c = first; c < first + group_size; c++)
        {
          double squares = sums[n + c] - sums[c] * sums[c] / count;

          group = gt_moments_merge (
              group, (GtMoments){ count, origin[c] + sums[c] / count, squares < 0 ? 0 : squares });
        }

      double scale = 1 / sqrt (group.squares / group.count + epsilon);
      for (gint64 c = first; c < first + group_size; c++)
        {
          terms[c] = (float) group.mean;
          terms[n + c] = (float) (scale * weight[c]);
          terms[2 * n + c] = (float) ((terms[c] - group.mean) * scale * weight[c] + bias[c]);
        }
    }
}

gboolean
gt_normalize_pixels (GtTensor *output, GtTensor *input, gint64 n_groups, GtTensor *weight,
                     GtTensor *bias, double epsilon, GError **error)
{
  gint64 n_samples = input->sizes[0];
  Job job = { GT_ISA_SELECT (gt_kernel_norm), gt_tensor_data (output), gt_tensor_data (input),
              input->sizes[1] };

  job.n_pixels = input->numel / n_samples / job.n_channels;
  job.n_chunks = gt_ceil_div (job.n_pixels, CHUNK_PIXELS);

  gint64 count = n_samples * job.n_chunks;
  gt_autofree double *sums = job.sums = gt_alloc (2 * count * job.n_channels * sizeof *sums, error);
  gt_autofree float *terms = job.terms =
      sums != NULL ? gt_alloc (3 * n_samples * job.n_channels * sizeof *terms, error) : NULL;
  if (terms == NULL)
    return FALSE;

  int n_threads = (int) MIN (gt_threads_for (input->numel, GT_GRAIN), count);
  if (!gt_monitored_for (count, n_threads, sum_chunks, &job, error))
    return FALSE;
  for (gint64 sample = 0; sample < n_samples; sample++)
    set_terms (&job, sample, job.n_channels / n_groups, gt_tensor_data (weight),
               gt_tensor_data (bias), epsilon);
  return gt_monitored_for (count, n_threads, apply_to_chunks, &job, error);
}
