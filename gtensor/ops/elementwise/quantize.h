/* Linear quantization, by tensors of parameters or by a quantizer. */
#pragma once

#include "gtensor/core/quantizer.h"
#include "gtensor/core/tensor.h"

/* It owns its tensors, which are strided, real, and broadcast with the input. The zero points are
 * integers within the range of the quantized dtype. */
typedef struct
{
  GtTensor *scales;
  GtTensor *zero_points;
  /* Of the arithmetic: float32 or float64. */
  GtDType precision;
} GtScaling;

static inline void
gt_scaling_clear (GtScaling *scaling)
{
  gt_unref (scaling->scales);
  gt_unref (scaling->zero_points);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtScaling, gt_scaling_clear)

/* round (real / scale) + zero point, with ties to even, saturated to @dtype. */
GtTensor *gt_quantize_linear (GtTensor *reals, const GtScaling *scaling, GtDType dtype,
                              GError **error);

/* (integer - zero point) * scale. */
GtTensor *gt_dequantize_linear (GtTensor *integers, const GtScaling *scaling, GtDType dtype,
                                GError **error);

/* The same for tensors of any layout, to the quantizer's dtype and to float32. */
GtTensor *gt_quantizer_quantize (const GtQuantizer *quantizer, GtTensor *reals, GError **error);
GtTensor *gt_quantizer_dequantize (const GtQuantizer *quantizer, GtTensor *integers,
                                   GError **error);
