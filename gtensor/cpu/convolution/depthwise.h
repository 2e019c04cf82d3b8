/* Convolution with one or a few filters for each channel, or with groups of a few. */
#pragma once

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/layer.h"

typedef struct
{
  /* One line of the output, counted through the batch, before the stages. */
  void (*run_line) (const GtLayerJob *job, gint64 line);
} GtDepthwiseKernel;

GT_ISA_DECLARE (GtDepthwiseKernel, gt_kernel_depthwise);

static inline void
gt_depthwise_run_lines (const GtLayerJob *job, gint64 begin, gint64 end)
{
  gint64 width = job->output.sizes[GT_WIDTH];

  for (gint64 line = begin; line < end; line++)
    {
      GT_ISA_SELECT (gt_kernel_depthwise)->run_line (job, line);
      gt_layer_job_activate (job, line * width, width, 0, 1);
    }
}

static inline void
gt_depthwise_run_range (gint64 begin, gint64 end, int thread, gpointer job)
{
  gt_depthwise_run_lines (job, begin, end);
}

static inline gboolean
gt_depthwise_run (GtLayerJob *job, GError **error)
{
  gint64 numel = gt_images_n_pixels (&job->output) * job->output.channels;

  return gt_monitored_for (job->output.batch * job->output.sizes[GT_HEIGHT],
                           gt_threads_for (numel * job->layer->weights->n_channels, GT_GRAIN / 4),
                           gt_depthwise_run_range, job, error);
}
