/* What the top-k kernel needs from its caller. Its lanes are the values, the indices, the input. */
#pragma once

#include "gtensor/cpu/kernel.h"

/* The kernel's scratch memory is one of these for each result. */
typedef struct
{
  guint64 key;
  gint64 index;
} GtCandidate;

/* Its data points to a gboolean: whether the largest values win. */
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_topk);
