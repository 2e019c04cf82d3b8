/* Convolution with one filter for each channel. */
#pragma once

#include "gtensor/cpu/layer.h"

typedef struct
{
  /* One line of the output, counted through the batch, before the activation's loop. */
  void (*run_line) (const GtLayerJob *job, gint64 line);
} GtDepthwiseKernel;

GT_ISA_DECLARE (GtDepthwiseKernel, gt_kernel_depthwise);
