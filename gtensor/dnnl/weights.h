/* Weights in the layout that a primitive wants, reordered once and kept with their storage. */
#pragma once

#include "gtensor/dnnl/layout.h"

/* The float32 buffer of @weight in @layout. The layout's sizes are @sizes, which regroup the
 * weight's own without changing the order of its elements. */
GtTensor *gt_dnnl_pack_weights (GtTensor *weight, GtInts sizes, GtDnnlLayout *layout,
                                GError **error);
