/* Rotary position embedding. */
#pragma once

#include "gtensor/cpu/kernel.h"

/* The lanes are the output, the input, the cosines and the sines. The data is a gboolean: whether
 * the pairs are interleaved. */
GT_ISA_DECLARE (GtLaneKernel, gt_kernel_rotate);
