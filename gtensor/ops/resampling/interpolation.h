/* What interpolation shares with its gradient. */
#pragma once

#include "gtensor/cpu/resample/resample.h"
#include "gtensor/ops/operators.h"

/* Fills the zeroed @resampling, for arguments that have been checked. Reads only sizes of @self. */
gboolean gt_interpolation_plan (GtResampling *resampling, const GtTensor *self, GtInts sizes,
                                GtInterpolation mode, gboolean antialias, gboolean align_corners,
                                GError **error);
