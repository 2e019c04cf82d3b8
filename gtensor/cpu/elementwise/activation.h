/* The gradient kernels of activations, and the constants that both directions share. */
#pragma once

#include "gtensor/cpu/kernel.h"

#define GT_SELU_SCALE 1.0507009873554804934
#define GT_SELU_ALPHA 1.6732632423543772848

/* Their inputs are the result's gradient and the result. */
GT_ISA_DECLARE (GtKernel, gt_kernel_relu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_sigmoid_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_tanh_backward);

/* Their inputs are the result's gradient and the input; the last takes the negative slope too. */
GT_ISA_DECLARE (GtKernel, gt_kernel_silu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_gelu_tanh_backward);
GT_ISA_DECLARE (GtKernel, gt_kernel_leaky_relu_backward);
