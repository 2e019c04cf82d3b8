import numpy as np
from case_table import (
    COMPLEXES,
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

for sizes in ([(N, 70), (N, 70)], [(N, 1, 5), (40, 5)], [(N, 70), ()], [(), (N, 70)], [(), ()]):
    a, b = (T(*each) for each in sizes)
    case("add", np.add, a, b)
    case("sub", np.subtract, a, b, dtypes=NUMBERS)
    case("mul", np.multiply, a, b)
    case("div", inexact(np.divide), a, b)

X = T(N, 70)
case("add", np.add, X, T(70, dtype="int8"), dtypes=["uint8", "int32", "float32"])
case("reciprocal", inexact(np.reciprocal), X)
case("square", np.square, X, dtypes=NUMBERS)
case("sqrt", inexact(np.sqrt), X)
case("rsqrt", inexact(lambda a: 1 / np.sqrt(a)), X)
case("positive", np.positive, X, dtypes=NUMBERS)
case("neg", np.negative, X, dtypes=NUMBERS)
case("abs", np.abs, X)
case("sign", np.sign, X, dtypes=NUMBERS)
case("conj", np.conj, X, dtypes=NUMBERS)
case("real", np.real, X)
case("imag", np.imag, X)
for a, b in ((X, X), (X, T()), (T(), X)):
    case("hypot", inexact(np.hypot), a, b, dtypes=REALS)
    case("copysign", inexact(np.copysign), a, b, dtypes=REALS)

WITH_COMPLEXES = REAL_FLOATS + COMPLEXES
for op, reference in {"add": np.add, "sub": np.subtract, "mul": np.multiply}.items():
    check(op)(special_check(op, reference, INTEGERS + REAL_FLOATS, 2))
for op, reference in {"div": np.divide, "hypot": np.hypot, "copysign": np.copysign}.items():
    check(op)(special_check(op, reference, REAL_FLOATS, 2))
for op, reference in {
    "abs": np.abs,
    "neg": np.negative,
    "conj": np.conj,
    "real": np.real,
    "imag": np.imag,
}.items():
    check(op)(special_check(op, reference, INTEGERS + WITH_COMPLEXES))
check("sqrt")(special_check("sqrt", np.sqrt, WITH_COMPLEXES))
check("reciprocal")(special_check("reciprocal", np.reciprocal, REAL_FLOATS))
check("square")(special_check("square", np.square, INTEGERS + REAL_FLOATS))
check("sign")(special_check("sign", np.sign, INTEGERS + REAL_FLOATS))


@check("sign")
def complex_signs():
    nan, inf, huge = np.nan, np.inf, np.finfo("float64").max
    values = np.array([0, complex(nan, inf), complex(1, nan), complex(-inf, 2), huge - huge * 1j])
    expected = [0, complex(nan, nan), complex(nan, nan), -1, (1 - 1j) / np.sqrt(2)]
    assert_same(run("sign", values), np.array(expected))


@check("copysign")
def sign_of_nan():
    for dtype in REAL_FLOATS:
        result = run("copysign", np.array(np.nan, dtype), np.array([-0.0, 0.0, -np.nan], dtype))
        assert np.signbit(result).tolist() == [True, False, True]
