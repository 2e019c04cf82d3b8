import numpy as np
from case_table import (
    INTEGERS,
    N,
    T,
    case,
    check,
)
from special_values import special_check

X = T(N, 70)
SPARSE = T(N, 70, low=-1, high=1)
EXACT = ["bool", *INTEGERS]
SHIFTS = ("bitwise_left_shift", "bitwise_right_shift")

for a, b in ((X, X), (X, T()), (T(), X)):
    for op in ("bitwise_and", "bitwise_or", "bitwise_xor"):
        case(op, getattr(np, op), a, b, dtypes=EXACT)
    for op in SHIFTS:
        case(op, getattr(np, op), a, b, dtypes=INTEGERS)
case("bitwise_not", np.invert, X, dtypes=EXACT)
case("logical_not", np.logical_not, SPARSE)

for op in ("logical_and", "logical_or", "logical_xor"):
    case(op, getattr(np, op), SPARSE, SPARSE)
    case(op, getattr(np, op), T(70, low=0, high=1, dtype="uint64"), T(N, 1))
    check(op)(special_check(op, getattr(np, op), ["int64", "float32", "complex64"], 2))
for op in SHIFTS:
    check(op)(special_check(op, getattr(np, op), INTEGERS, 2))
