#pragma once

#include "gtensor/core/tensor.h"

/* A cosine-sum window of float64: @weights[0] + @weights[1] cos θ + @weights[2] cos 2θ, where θ
 * takes
 * @period points for a turn. */
GtTensor *gt_cosine_window (gint64 length, gint64 period, const double *weights, GError **error);
