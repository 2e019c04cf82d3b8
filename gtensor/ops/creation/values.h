/* The rule for values that an operator writes into a tensor of a settled dtype. */
#pragma once

#include "gtensor/core/tensor.h"

/* @values as @dtype. Fails unless they broadcast to @sizes, or if they are a weak integer scalar
 * that the dtype cannot hold. As in NumPy, leading dimensions of size 1 beyond those of @sizes are
 * dropped. */
GtTensor *gt_values_prepare (GtTensor *values, GtDType dtype, GtInts sizes, GError **error);
