/* Operators whose gradients are still to be written. A backward pass through one fails. */
#include "gtensor/ops/gradient.h"

static gboolean
refuse (const GtBackward *back, GError **error)
{
  return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("the gradient is not written yet"));
}

GT_GRADIENT_FROM (relu, refuse);
GT_GRADIENT_FROM (leaky_relu, refuse);
GT_GRADIENT_FROM (prelu, refuse);
GT_GRADIENT_FROM (elu, refuse);
GT_GRADIENT_FROM (selu, refuse);
GT_GRADIENT_FROM (gelu, refuse);
GT_GRADIENT_FROM (sigmoid, refuse);
GT_GRADIENT_FROM (silu, refuse);
GT_GRADIENT_FROM (softplus, refuse);
GT_GRADIENT_FROM (mish, refuse);
GT_GRADIENT_FROM (hardsigmoid, refuse);
GT_GRADIENT_FROM (hardswish, refuse);

GT_GRADIENT_FROM (attention, refuse);

GT_GRADIENT_FROM (maximum, refuse);
GT_GRADIENT_FROM (minimum, refuse);
GT_GRADIENT_FROM (clip, refuse);
GT_GRADIENT_FROM (where, refuse);

GT_GRADIENT_FROM (cumsum, refuse);
GT_GRADIENT_FROM (cumprod, refuse);

GT_GRADIENT_FROM (sub, refuse);
GT_GRADIENT_FROM (div, refuse);
GT_GRADIENT_FROM (reciprocal, refuse);
GT_GRADIENT_FROM (square, refuse);
GT_GRADIENT_FROM (sqrt, refuse);
GT_GRADIENT_FROM (rsqrt, refuse);
GT_GRADIENT_FROM (hypot, refuse);
GT_GRADIENT_FROM (positive, refuse);
GT_GRADIENT_FROM (neg, refuse);
GT_GRADIENT_FROM (abs, refuse);
GT_GRADIENT_FROM (sign, refuse);
GT_GRADIENT_FROM (copysign, refuse);
GT_GRADIENT_FROM (conj, refuse);
GT_GRADIENT_FROM (real, refuse);
GT_GRADIENT_FROM (imag, refuse);

GT_GRADIENT_FROM (exp, refuse);
GT_GRADIENT_FROM (log, refuse);
GT_GRADIENT_FROM (expm1, refuse);
GT_GRADIENT_FROM (log1p, refuse);
GT_GRADIENT_FROM (log2, refuse);
GT_GRADIENT_FROM (log10, refuse);
GT_GRADIENT_FROM (logaddexp, refuse);
GT_GRADIENT_FROM (pow, refuse);
GT_GRADIENT_FROM (erf, refuse);

GT_GRADIENT_FROM (meshgrid, refuse);
GT_GRADIENT_FROM (tril, refuse);
GT_GRADIENT_FROM (triu, refuse);

GT_GRADIENT_FROM (index, refuse);
GT_GRADIENT_FROM (index_select, refuse);
GT_GRADIENT_FROM (index_add, refuse);
GT_GRADIENT_FROM (gather, refuse);
GT_GRADIENT_FROM (scatter, refuse);
GT_GRADIENT_FROM (masked_fill, refuse);
GT_GRADIENT_FROM (embedding, refuse);

GT_GRADIENT_FROM (interpolate, refuse);

GT_GRADIENT_FROM (conv1d, refuse);
GT_GRADIENT_FROM (conv2d, refuse);
GT_GRADIENT_FROM (conv3d, refuse);
GT_GRADIENT_FROM (conv_transpose1d, refuse);
GT_GRADIENT_FROM (conv_transpose2d, refuse);
GT_GRADIENT_FROM (conv_transpose3d, refuse);
GT_GRADIENT_FROM (linear, refuse);

GT_GRADIENT_FROM (cat, refuse);
GT_GRADIENT_FROM (stack, refuse);
GT_GRADIENT_FROM (roll, refuse);
GT_GRADIENT_FROM (tile, refuse);
GT_GRADIENT_FROM (repeat_interleave, refuse);
GT_GRADIENT_FROM (pad, refuse);

GT_GRADIENT_FROM (batch_norm, refuse);
GT_GRADIENT_FROM (layer_norm, refuse);
GT_GRADIENT_FROM (rms_norm, refuse);
GT_GRADIENT_FROM (group_norm, refuse);
GT_GRADIENT_FROM (instance_norm, refuse);
GT_GRADIENT_FROM (softmax, refuse);
GT_GRADIENT_FROM (log_softmax, refuse);

GT_GRADIENT_FROM (max_pool1d, refuse);
GT_GRADIENT_FROM (max_pool2d, refuse);
GT_GRADIENT_FROM (max_pool3d, refuse);
GT_GRADIENT_FROM (avg_pool1d, refuse);
GT_GRADIENT_FROM (avg_pool2d, refuse);
GT_GRADIENT_FROM (avg_pool3d, refuse);
GT_GRADIENT_FROM (adaptive_avg_pool, refuse);
GT_GRADIENT_FROM (adaptive_max_pool, refuse);

GT_GRADIENT_FROM (matmul, refuse);

GT_GRADIENT_FROM (mean, refuse);
GT_GRADIENT_FROM (prod, refuse);
GT_GRADIENT_FROM (max, refuse);
GT_GRADIENT_FROM (min, refuse);
GT_GRADIENT_FROM (var, refuse);
GT_GRADIENT_FROM (std, refuse);
GT_GRADIENT_FROM (logsumexp, refuse);
GT_GRADIENT_FROM (vector_norm, refuse);

GT_GRADIENT_FROM (floor, refuse);
GT_GRADIENT_FROM (ceil, refuse);
GT_GRADIENT_FROM (trunc, refuse);
GT_GRADIENT_FROM (round, refuse);
GT_GRADIENT_FROM (floor_divide, refuse);
GT_GRADIENT_FROM (remainder, refuse);
GT_GRADIENT_FROM (fmod, refuse);
GT_GRADIENT_FROM (nextafter, refuse);

GT_GRADIENT_FROM (bincount, refuse);

GT_GRADIENT_FROM (sort, refuse);
GT_GRADIENT_FROM (topk, refuse);

GT_GRADIENT_FROM (sin, refuse);
GT_GRADIENT_FROM (cos, refuse);
GT_GRADIENT_FROM (tan, refuse);
GT_GRADIENT_FROM (asin, refuse);
GT_GRADIENT_FROM (acos, refuse);
GT_GRADIENT_FROM (atan, refuse);
GT_GRADIENT_FROM (atan2, refuse);
GT_GRADIENT_FROM (sinh, refuse);
GT_GRADIENT_FROM (cosh, refuse);
GT_GRADIENT_FROM (tanh, refuse);
GT_GRADIENT_FROM (asinh, refuse);
GT_GRADIENT_FROM (acosh, refuse);
GT_GRADIENT_FROM (atanh, refuse);
