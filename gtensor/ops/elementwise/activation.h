/* What the activations share with their gradients. */
#pragma once

#include "gtensor/core/tensor.h"

/* Gives @weight sizes that broadcast to @self. */
GtTensor *gt_prelu_align_slopes (const GtTensor *self, GtTensor *weight, GError **error);
