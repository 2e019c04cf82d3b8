/* A transposed convolution with constant weights. Each phase of its stride is an ordinary
 * convolution, so all are one layer, whose outputs are then interleaved. */
#pragma once

#include "gtensor/model/fused/layer.h"

/* @weight has sizes (channels, filters, window…) in one or two dimensions, and @strides divide the
 * window. @bias may be NULL. */
GtLayerState *gt_upsampling_state_new (GtTensor *weight, GtTensor *bias, GtInts strides,
                                       GError **error);
