/* Runs a reduction over any dimensions of a strided tensor. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/kernel.h"

/* @output has the sizes of @input, but 1 along @dims. @kernel has a fold for the dtype that
 * computes the output's. The result does not depend on the number of threads. */
gboolean gt_reduce_run (const GtReductionKernel *kernel, GtTensor *output, GtTensor *input,
                        GtDimSet dims, GError **error);
