/* The activations that are x times a gate: Gelu, HardSwish, Mish and Swish. ONNX defines them by
 * that product, so −∞ gives NaN, where the registry's operators give the limit. */
#pragma once

#include "gtensor/cpu/kernel.h"
#include "gtensor/model/step.h"

/* The kernel of such a @node, or else NULL. Its second input is @parameter. */
const GtKernel *gt_onnx_find_gated_kernel (const GtNode *node, float *parameter);

gboolean gt_onnx_run_gated (GtStep *step, GError **error);
