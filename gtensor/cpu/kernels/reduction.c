#include "gtensor/cpu/kernels/fold.h"

GT_REDUCTION_KERNEL (sum, GT_EVERY_DTYPE, a + b, add, 0);
