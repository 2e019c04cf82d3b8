/* A convolution as one matrix product whose rows are read where they lie in the image. */
#pragma once

#include "gtensor/cpu/convolution/layer.h"

/* The weights are not depthwise, and the input holds its own padding. */
gboolean gt_direct_run (const GtLayerJob *job, GError **error);

/* One tap and one group, on the calling thread. */
void gt_direct_run_pointwise (const GtLayerJob *job, float *scratch);

/* The length of that scratch. */
gint64 gt_direct_scratch_floats (const GtLayer *layer);
