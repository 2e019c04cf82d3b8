/* The loops that prepare the input of a layer with quantized filters. */
#pragma once

#include "gtensor/cpu/isa.h"

typedef struct
{
  /* Widens @range, the lowest and the highest value, to hold @values. It passes over NaN. */
  void (*widen_range) (float *range, const float *values, gint64 count);
  /* The nearest integers to @values / @scale, from @lowest to @highest. Returns their sum. */
  gint32 (*quantize) (gint16 *steps, const float *values, gint64 count, float scale, float lowest,
                      float highest);
} GtQuantizeKernel;

GT_ISA_DECLARE (GtQuantizeKernel, gt_kernel_quantize_rows);
