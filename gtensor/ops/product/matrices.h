/* The batched matrix product that every contraction comes down to. */
#pragma once

#include "gtensor/core/tensor.h"

/* The contiguous product, of @dtype and @sizes, of strided tensors of rank 2 or more whose sizes
 * the caller has checked. @bias, which may be NULL, broadcasts to @sizes and is added. */
GtTensor *gt_multiply_matrices (GtTensor *a, GtTensor *b, GtTensor *bias, GtDType dtype,
                                GtInts sizes, GError **error);
