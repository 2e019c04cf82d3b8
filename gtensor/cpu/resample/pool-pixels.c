#include "gtensor/cpu/resample/pool-pixels.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/images.h"
#include "gtensor/cpu/product/panel.h"

#define MAX_SIDE 3
/* A whole image is summed in blocks of up to so many pixels, which keeps the error small. */
#define BLOCK_PIXELS 256

typedef struct
{
  const GtTensor *input;
  const GtResampling *pooling;
  float *output;
  /* For each image. */
  gint64 n_lines;
} Job;

static gboolean
is_whole_mean (const GtTensor *input, const GtResampling *pooling, GtInts sizes)
{
  for (int dim = 2; dim < 4; dim++)
    if (sizes.values[dim] != 1 || pooling->taps[dim].ranges[0].count != input->sizes[dim])
      return FALSE;
  return pooling->kind == GT_RESAMPLE_MEAN;
}

gboolean
gt_pixels_suit_pool (const GtTensor *input, const GtResampling *pooling, GtInts sizes)
{
  if (input->dtype != GT_FLOAT32 || input->rank != 4 || input->sizes[1] < gt_panel_width () / 2
      || gt_images_get_pitch (input) == 0 || pooling->taps[2].ranges == NULL
      || pooling->taps[3].ranges == NULL || gt_ints_product (sizes) == 0)
    return FALSE;
  for (int dim = 2; dim < 4; dim++)
    for (gint64 i = 0; i < sizes.values[dim]; i++)
      if (pooling->taps[dim].ranges[i].count > MAX_SIDE)
        return is_whole_mean (input, pooling, sizes);
  return TRUE;
}

static GtPoolLine
begin_line (const Job *job, gint64 index, const GtTaps *columns)
{
  const GtTensor *input = job->input;

  return (GtPoolLine){
    .output = job->output + index * columns->n_outputs * input->sizes[1],
    .input = (const float *) gt_tensor_data (input) + index / job->n_lines * input->strides[0],
    .channels = input->sizes[1],
    .pitch = gt_images_get_pitch (input),
    .n_rows = 1,
    .columns = columns,
    .divisor = 1,
  };
}

static void
pool_lines (gint64 begin, gint64 end, int thread, gpointer data)
{
  const GtPixelPoolKernel *kernel = GT_ISA_SELECT (gt_kernel_pixel_pool);
  const Job *job = data;
  const GtTaps *rows = &job->pooling->taps[2];
  gboolean is_mean = job->pooling->kind == GT_RESAMPLE_MEAN;

  for (gint64 index = begin; index < end; index++)
    {
      GtPoolLine line = begin_line (job, index, &job->pooling->taps[3]);
      gint64 y = index % job->n_lines, stride = job->input->sizes[3] * line.pitch;

      line.input += rows->ranges[y].first * stride;
      line.n_rows = rows->ranges[y].count;
      line.row_stride = rows->step * stride;
      line.divisor = is_mean ? (float) rows->weights[y] : 1;
      (is_mean ? kernel->mean : kernel->max) (&line);
    }
}

static void
sum_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  gint64 n_pixels = job->input->sizes[2] * job->input->sizes[3];

  for (gint64 index = begin; index < end; index++)
    {
      gint64 block = index % job->n_lines, length = gt_ceil_div (n_pixels, job->n_lines);
      gint64 first = MIN (block * length, n_pixels);
      GtTaps pixels = { 1, 1, 1, &(GtTapRange){ first, MIN (length, n_pixels - first) },
                        &(double){ 1 } };
      GtPoolLine line = begin_line (job, index, &pixels);

      GT_ISA_SELECT (gt_kernel_pixel_pool)->mean (&line);
    }
}

static gboolean
average_images (Job job, int n_threads, GError **error)
{
  const gint64 *sizes = job.input->sizes;
  double divisor = job.pooling->taps[2].weights[0] * job.pooling->taps[3].weights[0];
  float *means = job.output;

  /* With an even number, two threads each sum the pixels that they wrote. */
  job.n_lines = gt_round_up (gt_ceil_div (sizes[2] * sizes[3], BLOCK_PIXELS), 2);

  gt_autofree float *sums = job.output =
      gt_alloc_n (sizes[0] * job.n_lines, sizes[1] * sizeof (float), error);
  if (sums == NULL
      || !gt_monitored_for (sizes[0] * job.n_lines, n_threads, sum_blocks, &job, error))
    return FALSE;
  for (gint64 image = 0; image < sizes[0]; image++)
    {
      float *blocks = sums + image * job.n_lines * sizes[1];

      for (gint64 left = job.n_lines, half; (half = left / 2) > 0; left -= half)
        for (gint64 i = 0; i < half * sizes[1]; i++)
          blocks[i] += blocks[(left - half) * sizes[1] + i];
      for (gint64 channel = 0; channel < sizes[1]; channel++)
        means[image * sizes[1] + channel] = blocks[channel] / (float) divisor;
    }
  return TRUE;
}

GtTensor *
gt_pixels_pool (const GtTensor *input, const GtResampling *pooling, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) output = gt_images_new (GT_FLOAT32, sizes, error);
  if (output == NULL)
    return NULL;

  Job job = { input, pooling, gt_tensor_data (output), sizes.values[2] };
  int n_threads = gt_threads_for (input->numel, GT_GRAIN / 4);
  gboolean is_done =
      is_whole_mean (input, pooling, sizes)
          ? average_images (job, n_threads, error)
          : gt_monitored_for (sizes.values[0] * job.n_lines, n_threads, pool_lines, &job, error);
  return is_done ? g_steal_pointer (&output) : NULL;
}
