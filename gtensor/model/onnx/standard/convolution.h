/* The convolution that Conv and its quantized forms share. */
#pragma once

#include "gtensor/model/onnx/standard/window.h"

#define GT_ONNX_CONV_ATTRIBUTES                                                                    \
  GT_ONNX_WINDOW_ATTRIBUTES, GT_OPTIONAL ("group", INT), GT_OPTIONAL ("kernel_shape", INTS)

/* Of floats, as the attributes of @node ask. @bias may be NULL. */
GtTensor *gt_onnx_convolve (const GtNode *node, GtTensor *input, GtTensor *weight, GtTensor *bias,
                            GError **error);
