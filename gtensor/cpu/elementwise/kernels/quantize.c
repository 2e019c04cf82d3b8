/* Linear quantization of a, with the scale b and the zero point c. */
#include "gtensor/cpu/simd/loops.h"

#include <tgmath.h>

GT_TERNARY_KERNEL (quantize, GT_FLOATS, rint (a / b) + c);
GT_TERNARY_KERNEL (dequantize, GT_FLOATS, (a - c) * b);
