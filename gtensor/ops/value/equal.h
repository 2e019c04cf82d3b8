/* Whether two tensors of any kinds have the same sizes and values. */
#pragma once

#include "gtensor/core/tensor.h"

gboolean gt_tensor_equal (GtTensor *a, GtTensor *b, gboolean *is_equal, GError **error);
