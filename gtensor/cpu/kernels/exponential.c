/* Exponentials, logarithms and powers. */
#include "gtensor/cpu/kernels/loops.h"
#include "gtensor/cpu/kernels/scalar-math.h"

#include <tgmath.h>

GT_FLOATS (GT_UNARY_LOOP, exp, gt_exp (a))
GT_COMPLEXES (GT_UNARY_LOOP, exp, exp (a))
GT_KERNEL_TABLE (GtKernel, exp, GT_INEXACT);

GT_UNARY_KERNEL (log, GT_INEXACT, log (a));
