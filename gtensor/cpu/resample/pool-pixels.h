/* Pools of float32 images with the channels innermost, where one pass beats one for each dimension.
 */
#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/cpu/resample/resample.h"

/* Whether the windows are small, or are each a mean of a whole image. */
gboolean gt_pixels_suit_pool (const GtTensor *input, const GtResampling *pooling, GtInts sizes);

/* The result has @sizes, and does not depend on the number of threads. */
GtTensor *gt_pixels_pool (const GtTensor *input, const GtResampling *pooling, GtInts sizes,
                          GError **error);

/* A line of output. The strides count elements. */
typedef struct
{
  float *output;
  /* The first line that the windows cover. */
  const float *input;
  gint64 channels, pitch;
  gint64 n_rows, row_stride;
  const GtTaps *columns;
  /* What a mean is divided by, beside the weight of its column. */
  float divisor;
} GtPoolLine;

typedef struct
{
  /* Both take at least a vector of channels. */
  void (*max) (const GtPoolLine *line);
  void (*mean) (const GtPoolLine *line);
} GtPixelPoolKernel;

GT_ISA_DECLARE (GtPixelPoolKernel, gt_kernel_pixel_pool);
