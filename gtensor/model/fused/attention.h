/* softmax (scale × queries × keys + mask) × values as one node. */
#pragma once

#include "gtensor/model/step.h"

/* Its inputs are those four, with the keys transposed and the mask optional. It has the attributes
 * and the opset of the Softmax, and a "scale". */
extern const GtNodeOp gt_fused_attention;
