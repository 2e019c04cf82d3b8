/* Finds elements: the nonzero ones, given ones among sorted ones, and how often each occurs. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/sort/keys.h"

/* The indices of the true elements of a contiguous @mask, as rows in row-major order. */
GtTensor *gt_find_nonzero (const GtTensor *mask, GError **error);

/* Looks up @values in the last dimension of @sorted, whose other dimensions, if any, they share.
 * All three are contiguous, and the two inputs of one dtype from gt_dtype_for_keys(). */
void gt_search_run (GtTensor *results, const GtTensor *sorted, const GtTensor *values,
                    GtSearch search);

/* Adds 1 for each of @indices, or else its weight, to that element of @bins. All are contiguous,
 * the indices int64 and in range, and the weights of the bins' dtype: float64 or a 64-bit integer.
 */
gboolean gt_count_run (GtTensor *bins, const GtTensor *indices, const GtTensor *weights,
                       GError **error);
