/* A long convolution as many short ones, each for a band of its result. oneDNN cannot be
 * interrupted, so this is where a cancel takes effect. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

/* Whether the calling thread has a monitor, and the convolution is long enough to delay a
 * cancel. */
gboolean gt_convolution_needs_bands (const GtTensor *input, const GtTensor *weight,
                                     const GtConvolution *convolution, GtInts sizes);

/* @sizes are all those of the result. */
typedef GtTensor *GtConvolveFunc (GtTensor *input, GtTensor *weight, GtTensor *bias,
                                  const GtConvolution *convolution, GtInts sizes, GError **error);

/* Calls @convolve for each band. The caller has checked the operands. */
GtTensor *gt_convolve_in_bands (GtConvolveFunc *convolve, GtTensor *input, GtTensor *weight,
                                GtTensor *bias, const GtConvolution *convolution, GtInts sizes,
                                GError **error);
