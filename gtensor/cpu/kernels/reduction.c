#include "gtensor/cpu/kernels/fold.h"

GT_REDUCTION_KERNEL (sum, GT_EVERY_DTYPE, a + b, add, 0);
GT_REDUCTION_KERNEL (prod, GT_ACCUMULATORS, a *b, mul, 1);

/* These two have no identity, and are never asked for it. */
GT_REDUCTION_KERNEL (max, GT_ORDERED, GT_MAXIMUM (a, b), maximum, 0);
GT_REDUCTION_KERNEL (min, GT_ORDERED, GT_MINIMUM (a, b), minimum, 0);

GT_REDUCTION_KERNEL (all, GT_BOOLS, MIN (a, b), minimum, 1);
GT_REDUCTION_KERNEL (any, GT_BOOLS, a | b, maximum, 0);
