/* Convolution with one filter for each channel. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

typedef struct
{
  /* One line of the output, counted through the batch, before the activation's loop. */
  void (*run_line) (const GtLayerJob *job, gint64 line);
} GtDepthwiseKernel;

GT_ISA_DECLARE (GtDepthwiseKernel, gt_kernel_depthwise);

static inline void
gt_depthwise_run_lines (const GtLayerJob *job, gint64 begin, gint64 end)
{
  gint64 length = job->output.sizes[GT_WIDTH] * job->output.channels;

  for (gint64 line = begin; line < end; line++)
    {
      GT_ISA_SELECT (gt_kernel_depthwise)->run_line (job, line);
      gt_activation_finish (&job->layer->activation, job->output.data + line * length, length);
    }
}
