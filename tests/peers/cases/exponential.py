import numpy as np
import scipy.special
from case_table import (
    COMPLEXES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    N,
    T,
    case,
    check,
    inexact,
)
from special_values import REAL_FLOATS, assert_same, run, special_check

X = T(N, 70)
case("exp", inexact(np.exp), X)
case("log", inexact(np.log), X)
case("expm1", inexact(np.expm1), X)
case("log1p", inexact(np.log1p), X)
case("log2", inexact(np.log2), X)
case("log10", inexact(np.log10), X)
case("erf", inexact(scipy.special.erf), X, dtypes=REALS)

BASES, EXPONENTS = T(N, 70, low=-3, high=3), T(N, 70, low=0, high=4)
for a, b in ((X, X), (X, T()), (T(), X)):
    case("logaddexp", inexact(np.logaddexp), a, b, dtypes=REALS)
for a, b in ((BASES, EXPONENTS), (T(low=1, high=3), EXPONENTS)):
    case("pow", np.power, a, b, dtypes=NUMBERS)
# A negative base has no derivative along the exponent, so a real one's is an integer.
case("pow", np.power, BASES, T(low=2, high=2), dtypes=INTEGERS + COMPLEXES)
case("pow", np.power, BASES, T(low=2, high=2, dtype="int8"), dtypes=FLOATS)

for op in ("exp", "log", "log2", "log10"):
    check(op)(special_check(op, getattr(np, op), REAL_FLOATS + COMPLEXES))
check("expm1")(special_check("expm1", np.expm1, REAL_FLOATS))
check("log1p")(special_check("log1p", np.log1p, REAL_FLOATS + COMPLEXES))
check("logaddexp")(special_check("logaddexp", np.logaddexp, REAL_FLOATS, 2))
check("pow")(special_check("pow", np.power, REAL_FLOATS, 2))


def wrapping_power(a, b):
    def power(x, n):
        return pow(x, n, 2**64) if n >= 0 else pow(x, n % 2, 2**64) if abs(x) == 1 else 0

    return (
        np.frompyfunc(power, 2, 1)(a.astype(object), b.astype(object))
        .astype("uint64")
        .astype(a.dtype)
    )


check("pow")(special_check("pow", wrapping_power, INTEGERS, 2))


@check("pow")
def whole_powers_of_complex_numbers_are_exact():
    bases = np.array([1j, 1 + 1j, 1 + 1j, 2 - 1j, 0, 0, complex(np.nan, 0)])
    exponents = np.array([2, 10, -2, 3, 0, 2.5, 0], complex)
    assert run("pow", bases, exponents).tolist() == [-1, 32j, -0.5j, 2 - 11j, 1, 0, 1]


@check("expm1")
def complex_expm1():
    """NumPy lacks the standard's special values here."""
    nan, inf = np.nan, np.inf
    pairs = [
        ((-0.0, 0), (0, 0)),
        ((1, inf), (nan, nan)),
        ((0.5, nan), (nan, nan)),
        ((inf, 0), (inf, 0)),
        ((-inf, 1), (-1, 0)),
        ((inf, 2), (-inf, inf)),
        ((-inf, inf), (-1, 0)),
        ((inf, nan), (inf, nan)),
        ((nan, 0), (nan, 0)),
        ((nan, 1), (nan, nan)),
        ((1e-20, 1e-10), (0.5e-20, 1e-10)),
    ]
    for dtype in COMPLEXES:
        values, expected = (
            np.array([complex(*z) for z in side], dtype) for side in zip(*pairs, strict=True)
        )
        assert_same(run("expm1", values), expected)


@check("log1p")
def complex_log1p_near_zero():
    assert_same(run("log1p", np.array(1e-20 + 1e-10j)), np.array(1.5e-20 + 1e-10j))


@check("log10")
def logarithms_of_powers_are_whole():
    for dtype in ("float32", "float64"):
        assert run("log10", np.array([10**n for n in range(11)], dtype)).tolist() == list(range(11))
        assert run("log2", np.exp2(np.arange(-149, 128)).astype(dtype)).tolist() == list(
            range(-149, 128)
        )
