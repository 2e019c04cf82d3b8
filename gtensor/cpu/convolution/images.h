/* Tensors in the layout of the layer kernels: dense, with dimension 1 innermost. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/core/window.h"

GtTensor *gt_images_new (GtDType dtype, GtInts sizes, GError **error);

/* @tensor itself if it is that already, or else a copy. */
GtTensor *gt_images_from (GtTensor *tensor, GtDType dtype, GError **error);

/* The same, but its pixels may have gaps between them, as in some channels of such images. */
GtTensor *gt_images_borrow (GtTensor *tensor, GtDType dtype, GError **error);

/* That in float32, with the padding written out as zeros. It may rearrange the pixels, and
 * change the stride and dilation of @window to match. */
GtTensor *gt_images_pad (GtTensor *input, GtWindow *window, GtInts result_sizes, GError **error);

/* The elements from one pixel to the next, or 0 if @tensor is not laid out so. */
gint64 gt_images_get_pitch (const GtTensor *tensor);

/* Fills @whole, which is from gt_images_new() and of float32, with the channels of @pieces. One
 * that is a view of its own place is left as it is. */
gboolean gt_images_join (GtTensor *whole, GtTensor *const *pieces, gsize n_pieces, GError **error);
