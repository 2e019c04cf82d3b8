/* Runs a reduction over any dimensions of a strided tensor. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/reduce/summary.h"

/* @output has the sizes of @input, but 1 along @dims. @kernel has a fold for the output's compute
 * dtype. The result does not depend on the number of threads. */
gboolean gt_reduce_run (const GtReductionKernel *kernel, GtTensor *output, GtTensor *input,
                        GtDimSet dims, GError **error);

/* A summary kernel, and how to run it. */
typedef struct
{
  const GtSummaryKernel *kernel;
  /* What the input is converted to on the way. The kernel has loops for it. */
  GtDType dtype;
  double parameter;
} GtSummarizer;

/* The same as gt_reduce_run(). Along several @dims, values come in the order of their memory. */
gboolean gt_summarize_run (const GtSummarizer *summarizer, GtTensor *output, GtTensor *input,
                           GtDimSet dims, GError **error);
