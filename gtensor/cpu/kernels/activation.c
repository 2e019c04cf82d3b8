/* The activations of neural networks. */
#include "gtensor/cpu/kernels/loops.h"

GT_UNARY_KERNEL (relu, GT_REALS, a <= 0 ? 0 : a);
