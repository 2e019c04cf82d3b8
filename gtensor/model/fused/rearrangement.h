/* A chain of Reshape and Transpose nodes, as in a channel shuffle or a partition into patches. It
 * copies once at most, and keeps the innermost dimension innermost. */
#pragma once

#include "gtensor/model/step.h"

/* Its inputs are the tensor, and the sizes for each Reshape. The attribute "steps" has a code for
 * each node: one of those below, or the length of a Transpose's order and then that order. */
extern const GtNodeOp gt_fused_rearrangement;

enum
{
  GT_RESHAPE = -1,
  GT_RESHAPE_ALLOWING_ZERO = -2,
};
