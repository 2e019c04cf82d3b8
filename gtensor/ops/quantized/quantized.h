/* The forms of linear and embedding for quantized weights. */
#pragma once

#include "gtensor/cpu/quantized/quantized.h"

/* Whether the int8 kernels take these operands of a linear layer. @bias may be NULL. */
gboolean gt_quantized_linear_suits (const GtTensor *input, const GtTensor *weight,
                                    const GtTensor *bias);

/* For operands that do. */
GtTensor *gt_quantized_linear (GtTensor *input, GtTensor *weight, GtTensor *bias, GError **error);

/* @weight is a matrix. */
GtTensor *gt_quantized_embedding (GtTensor *ids, const GtTensor *weight, GError **error);
