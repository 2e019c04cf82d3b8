/* The k largest or smallest elements of each lane. */
#pragma once

#include "gtensor/core/tensor.h"

/* Fills each lane of @values with the start of the same lane of @input as gt_sort_run() orders it,
 * and @indices with where those came from. */
gboolean gt_top_k_run (GtTensor *values, GtTensor *indices, GtTensor *input, int dim,
                       gboolean descending, GError **error);
