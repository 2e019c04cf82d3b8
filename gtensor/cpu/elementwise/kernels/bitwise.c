/* Logic on bools and on the bits of integers. */
#include "gtensor/cpu/simd/loops.h"

GT_BOOLS (GT_SYMMETRIC_LOOP, bit_and, MIN (a, b))
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP, bit_and, (a & b))
GT_KERNEL (logical_and, GT_USE (bit_and, GT_BOOLS));
GT_KERNEL (bitwise_and, GT_USE (bit_and, GT_BOOLS) GT_USE_SIGNLESS (bit_and));

GT_BOOLS (GT_SYMMETRIC_LOOP, bit_or, a | b)
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP, bit_or, a | b)
GT_KERNEL (logical_or, GT_USE (bit_or, GT_BOOLS));
GT_KERNEL (bitwise_or, GT_USE (bit_or, GT_BOOLS) GT_USE_SIGNLESS (bit_or));

GT_BOOLS (GT_SYMMETRIC_LOOP, bit_xor, !a != !b)
GT_UNSIGNED_INTEGERS (GT_SYMMETRIC_LOOP, bit_xor, a ^ b)
GT_KERNEL (logical_xor, GT_USE (bit_xor, GT_BOOLS));
GT_KERNEL (bitwise_xor, GT_USE (bit_xor, GT_BOOLS) GT_USE_SIGNLESS (bit_xor));

GT_BOOLS (GT_UNARY_LOOP, bit_not, !a)
GT_UNSIGNED_INTEGERS (GT_UNARY_LOOP, bit_not, ~a)
GT_KERNEL (logical_not, GT_USE (bit_not, GT_BOOLS));
GT_KERNEL (bitwise_not, GT_USE (bit_not, GT_BOOLS) GT_USE_SIGNLESS (bit_not));

/* A count that is negative, or past the last bit, shifts every bit out. */
#define LAST_BIT ((T) (8 * sizeof (T) - 1))
#define IS_SHORT(b) (((b) & ~LAST_BIT) == 0)

GT_UNSIGNED_INTEGERS (GT_BINARY_LOOP, left, IS_SHORT (b) ? a << (b & LAST_BIT) : 0)
GT_KERNEL (bitwise_left_shift, GT_USE_SIGNLESS (left));

GT_SIGNED_INTEGERS (GT_BINARY_LOOP, right, a >> (IS_SHORT (b) ? b : LAST_BIT))
GT_UNSIGNED_INTEGERS (GT_BINARY_LOOP, right, IS_SHORT (b) ? a >> (b & LAST_BIT) : 0)
GT_KERNEL (bitwise_right_shift, GT_USE (right, GT_INTEGERS));
