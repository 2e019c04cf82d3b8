import itertools

import numpy as np
from case_table import (
    COMPLEXES,
    REALS,
    N,
    T,
    case,
    check,
    inexact,
)
from special_values import REAL_FLOATS, assert_same, run, special_check


def standard_acosh(z):
    """NumPy loses the angle of 0 + NaN i."""
    if z.dtype.kind != "c":
        return np.acosh(z)
    return np.where((z.real == 0) & np.isnan(z.imag), complex(np.nan, np.pi / 2), np.acosh(z))


X = T(N, 70)
for op in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "asinh", "acosh"):
    case(op, inexact(getattr(np, op)), X)
for op in ("asin", "acos", "atanh"):
    case(op, inexact(getattr(np, op)), T(N, 70, low=-2, high=2))
for a, b in ((X, X), (X, T()), (T(), X)):
    case("atan2", inexact(np.atan2), a, b, dtypes=REALS)

for op in ("sin", "cos", "sinh", "cosh", "asin", "acos", "atan", "asinh", "atanh"):
    check(op)(special_check(op, getattr(np, op), REAL_FLOATS + COMPLEXES))
for op in ("tan", "tanh"):
    check(op)(special_check(op, getattr(np, op), REAL_FLOATS + COMPLEXES, signed_zeros=False))
check("acosh")(special_check("acosh", standard_acosh, REAL_FLOATS + COMPLEXES))
check("atan2")(special_check("atan2", np.atan2, REAL_FLOATS, 2))


@check("tanh")
def zeros_at_infinity():
    """NumPy gives these zeros the sign of sin 2y, and the standard that of y."""
    values = np.array([complex(np.inf, 2), complex(np.inf, -2), complex(-np.inf, 2)])
    assert_same(
        run("tanh", values), np.array([complex(1, 0.0), complex(1, -0.0), complex(-1, 0.0)])
    )


@check("cos")
def exactly_one_at_zero():
    for op, dtype in itertools.product(("cos", "cosh", "exp"), REAL_FLOATS):
        assert run(op, np.array([0.0, -0.0], dtype)).tolist() == [1, 1]
