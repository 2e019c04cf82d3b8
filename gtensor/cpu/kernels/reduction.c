#include "gtensor/cpu/kernels/fold.h"

GT_REDUCTION_KERNEL (sum, GT_EVERY_DTYPE, a + b, add, 0);

GT_BINARY_KERNEL (all_pairs, GT_BOOLS, MIN (a, b));
GT_REDUCTION_KERNEL (all, GT_BOOLS, MIN (a, b), all_pairs, 1);
GT_REDUCTION_KERNEL (any, GT_BOOLS, a | b, add, 0);
