/* Convolution with any padding on each side, which the public operators cannot ask for. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

/* Takes strided tensors of floats, and gives one of the input's dtype. The caller has fitted the
 * window to the weights and to @sizes, the result's. The channels are checked here. */
GtTensor *gt_convolve (GtTensor *input, GtTensor *weight, GtTensor *bias,
                       const GtConvolution *convolution, GtInts sizes, GError **error);

/* Checks that @input has the rank and the channels that @weights call for, which are at least two
 * sizes. */
gboolean gt_convolution_check_channels (const GtTensor *input, GtInts weights, gint64 groups,
                                        gboolean is_transposed, GError **error);
