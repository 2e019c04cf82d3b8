/* A convolution as one matrix product whose rows are read where they lie in the image. */
#pragma once

#include "gtensor/cpu/layer.h"

/* The filters are panels, and the input holds its own padding. */
gboolean gt_direct_run (const GtLayerJob *job, GError **error);
