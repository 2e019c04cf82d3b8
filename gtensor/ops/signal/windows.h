#pragma once

#include "gtensor/core/tensor.h"

/* A cosine-sum window of float64: @weights[0] + @weights[1] cos θ + @weights[2] cos 2θ, where θ
 * takes @length points for a turn, or one fewer unless @is_periodic. */
GtTensor *gt_cosine_window (gint64 length, gboolean is_periodic, const double *weights,
                            GError **error);
