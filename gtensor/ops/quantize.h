/* What a quantizer does to tensors, composed of the elementwise operators. */
#pragma once

#include "gtensor/core/quantizer.h"
#include "gtensor/core/tensor.h"

/* round (real / scale) + zero point, with ties to even, saturated to the quantizer's dtype. */
GtTensor *gt_quantizer_quantize (const GtQuantizer *quantizer, GtTensor *reals, GError **error);

/* (integer - zero point) * scale, in float32. */
GtTensor *gt_quantizer_dequantize (const GtQuantizer *quantizer, GtTensor *integers,
                                   GError **error);
