#include "gtensor/cpu/attention/attention.h"
#include "gtensor/cpu/attention/kernels/decay.h"

static float
exponentiate (float *scores, gint64 count, float scale)
{
  return exponentiate_row (scores, count, scale, &(float){ 0 });
}

const GtScoresKernel GT_ISA_NAME (gt_kernel_scores) = { exponentiate };
