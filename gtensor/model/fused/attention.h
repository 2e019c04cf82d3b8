/* softmax (scale × queries × keys + mask) × values as one node. */
#pragma once

#include "gtensor/model/step.h"

/* Its inputs are those four, with the keys transposed and the mask optional, and its state is from
 * original.h. Its attributes are the Softmax's "axis", "scale", and "zeroes_nan" if the original
 * replaces NaN weights with 0, and "is_widened" in a float16 network.
 *
 * Where heads are grouped, the keys and values are the Expand nodes' that repeat them, and the
 * sizes that each is then reshaped to come before the mask. */
extern const GtNodeOp gt_fused_attention;
