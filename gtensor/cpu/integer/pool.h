/* Pooling of int8 or uint8. */
#pragma once

#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/cpu/isa.h"
#include "gtensor/cpu/resample/resample.h"

/* @input is not empty, and has 1 to 3 dimensions after its channels, which are innermost in the
 * result. @scales are those of the input and the result, and only a mean reads them. */
GtTensor *gt_bytes_pool (GtTensor *input, const GtResampling *pooling, GtInts sizes,
                         const GtByteScale *scales, GError **error);

/* The window of one pixel. */
typedef struct
{
  const guint8 *input;
  gint64 counts[3], steps[3];
  gint64 channels;
  guint8 *output;
  GtByteScale from, to;
  /* What a sum is divided by. */
  float divisor;
} GtBytePatch;

typedef struct
{
  void (*max) (const GtBytePatch *patch);
  void (*mean) (const GtBytePatch *patch);
} GtBytePoolKernel;

GT_ISA_DECLARE (GtBytePoolKernel, gt_kernel_byte_pool);
