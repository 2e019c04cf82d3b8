/* Operators that exporters decompose into arithmetic, each fused back into one node whose state is
 * from original.h. */
#pragma once

#include "gtensor/model/step.h"

/* With the attributes of ONNX's, and "highest": a result above it overflows in the original. */
extern const GtNodeOp gt_fused_gelu;

/* Over the last dimension. It takes a vector each of scales and shifts, and has an "epsilon". */
extern const GtNodeOp gt_fused_layer_norm;
