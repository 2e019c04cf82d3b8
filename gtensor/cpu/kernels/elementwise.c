#include "gtensor/cpu/kernels/loops.h"

#include <tgmath.h>

GT_BINARY_KERNEL (add, GT_EVERY_DTYPE, a + b);
GT_BINARY_KERNEL (sub, GT_NUMBERS, a - b);
GT_BINARY_KERNEL (mul, GT_EVERY_DTYPE, (a * b));
GT_BINARY_KERNEL (div, GT_INEXACT, a / b);
GT_UNARY_KERNEL (sqrt, GT_INEXACT, sqrt (a));
GT_UNARY_KERNEL (relu, GT_REALS, a <= 0 ? 0 : a);
GT_TERNARY_KERNEL (multiply_add, GT_FLOATS, (a * b) + c);
