/* Our Winograd convolution on oneDNN's layouts. oneDNN has none of its own for AVX2. */
#pragma once

#include "gtensor/dnnl/primitive.h"

/* Whether it can, and should, stand in for @direct: a convolution with one group and a result of
 * @sizes. */
gboolean gt_dnnl_winograd_suits (const GtDnnlPrimitive *direct, GtInts source_sizes, GtInts sizes);

/* Takes and gives buffers in the layouts of @direct. @bias is contiguous float32, or NULL. */
GtTensor *gt_dnnl_winograd_run (const GtDnnlPrimitive *direct, GtTensor *source,
                                GtInts source_sizes, GtTensor *weight, GtTensor *bias, GtInts sizes,
                                GError **error);
