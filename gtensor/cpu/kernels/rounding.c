/* Rounding, and the divisions that round. */
#include "gtensor/cpu/kernels/loops.h"

#include <tgmath.h>

GT_FLOATS (GT_UNARY_LOOP, floor, floor (a))
GT_KERNEL (floor, GT_USE (floor, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, ceil, ceil (a))
GT_KERNEL (ceil, GT_USE (ceil, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, trunc, trunc (a))
GT_KERNEL (trunc, GT_USE (trunc, GT_FLOATS) GT_USE_COPY (GT_EXACT));

GT_FLOATS (GT_UNARY_LOOP, round, rint (a))
GT_COMPLEXES (GT_UNARY_LOOP, round, GT_COMPLEX (rint (creal (a)), rint (cimag (a))))
GT_KERNEL (round, GT_USE (round, GT_INEXACT) GT_USE_COPY (GT_EXACT));
