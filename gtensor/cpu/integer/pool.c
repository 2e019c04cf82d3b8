#include "gtensor/cpu/integer/pool.h"

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/images.h"

typedef struct
{
  const GtTensor *input, *output;
  const GtResampling *pooling;
  GtByteScale from, to;
} Job;

static void
pool_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  const GtBytePoolKernel *kernel = GT_ISA_SELECT (gt_kernel_byte_pool);
  const GtTensor *input = job->input;

  for (gint64 pixel = begin; pixel < end; pixel++)
    {
      GtBytePatch patch = { gt_tensor_data (input), { 1, 1, 1 },   .channels = input->sizes[1],
                            .from = job->from,      .to = job->to, .divisor = 1 };
      gint64 rest = pixel;

      for (int dim = input->rank - 1; dim >= 2; rest /= job->output->sizes[dim--])
        {
          const GtTaps *taps = &job->pooling->taps[dim];
          gint64 place = rest % job->output->sizes[dim];
          GtTapRange range = taps->ranges != NULL ? taps->ranges[place] : (GtTapRange){ place, 1 };

          patch.input += range.first * input->strides[dim];
          patch.counts[dim + 3 - input->rank] = range.count;
          patch.steps[dim + 3 - input->rank] = taps->step * input->strides[dim];
          if (taps->weights != NULL)
            patch.divisor *= (float) taps->weights[place];
        }
      patch.input += rest * input->strides[0];
      patch.output = (guint8 *) gt_tensor_data (job->output) + pixel * patch.channels;
      (job->pooling->kind == GT_RESAMPLE_MAX ? kernel->max : kernel->mean) (&patch);
    }
}

GtTensor *
gt_bytes_pool (GtTensor *input, const GtResampling *pooling, GtInts sizes,
               const GtByteScale *scales, GError **error)
{
  g_autoptr (GtTensor) images = gt_images_from (input, input->dtype, error);
  g_autoptr (GtTensor) output =
      images != NULL ? gt_images_new (gt_byte_scale_dtype (scales[1]), sizes, error) : NULL;

  return output != NULL
                 && gt_monitored_for (
                     output->numel / sizes.values[1], gt_threads_for (input->numel, GT_GRAIN),
                     pool_range, &(Job){ images, output, pooling, scales[0], scales[1] }, error)
             ? g_steal_pointer (&output)
             : NULL;
}
