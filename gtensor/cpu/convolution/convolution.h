/* Convolution and its transpose on our own kernels. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

/* Adds the convolution of @input to @output. The tensors are contiguous and not empty, all float32
 * or all float64, and the caller has checked their shapes. */
gboolean gt_cpu_convolve (GtTensor *output, GtTensor *input, GtTensor *weight,
                          const GtConvolution *convolution, GError **error);
