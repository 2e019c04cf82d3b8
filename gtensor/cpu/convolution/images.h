/* Tensors in the layout of the layer kernels: dense, with dimension 1 innermost. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

GtTensor *gt_images_new (GtDType dtype, GtInts sizes, GError **error);

/* @tensor itself if it is that already, or else a copy. */
GtTensor *gt_images_from (GtTensor *tensor, GtDType dtype, GError **error);

/* The same in float32, with the padding written out as zeros. It may rearrange the pixels, and
 * change the stride and dilation of @window to match. */
GtTensor *gt_images_pad (GtTensor *input, GtWindow *window, GtInts result_sizes, GError **error);
