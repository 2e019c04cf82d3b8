from fractions import Fraction

import numpy as np
import torch
from bridge import DType, Tensor, from_numpy, to_numpy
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
from special_values import REAL_FLOATS, assert_same, awkward, run, special_check

X = T(N, 70)
case("floor", np.floor, X, dtypes=REALS)
case("ceil", np.ceil, X, dtypes=REALS)
case("trunc", np.trunc, X, dtypes=REALS)
case("round", np.round, X, dtypes=NUMBERS)

for a, b in ((X, X), (X, T()), (T(), X)):
    case("nextafter", inexact(np.nextafter), a, b, dtypes=[*INTEGERS, "float32", "float64"])

for op in ("floor_divide", "remainder", "fmod"):
    for a, sizes in ((X, X.sizes), (X, ()), (T(), X.sizes)):
        case(op, getattr(np, op), a, T(*sizes), dtypes=[*INTEGERS, "float16", "bfloat16"])
        # With a divisor near 0, the steps would be closer than those of finite differences.
        for low, high in ((0.3, 9), (-9, -0.3)):
            case(
                op, getattr(np, op), a, T(*sizes, low=low, high=high), dtypes=["float32", "float64"]
            )

for op in ("floor", "ceil", "trunc"):
    check(op)(special_check(op, getattr(np, op), REAL_FLOATS))
check("round")(special_check("round", np.rint, REAL_FLOATS + COMPLEXES))
for op in ("remainder", "fmod"):
    check(op)(special_check(op, getattr(np, op), INTEGERS + REAL_FLOATS, 2))


def standard_floor_divide(a, b):
    """At infinities NumPy follows Python, which the standard allows but does not prefer."""
    return np.where(np.isinf(a) | np.isinf(b), np.floor(a / b), a // b)


check("floor_divide")(special_check("floor_divide", np.floor_divide, INTEGERS, 2))
check("floor_divide")(special_check("floor_divide", standard_floor_divide, REAL_FLOATS, 2))


@check("floor_divide")
def quotients_next_to_whole_numbers():
    rng = np.random.default_rng(0)
    for dtype in ("float32", "float64"):
        b = (rng.normal(size=2000) * 10.0 ** rng.integers(-9, 9, 2000)).astype(dtype)
        a = (b * np.round(rng.normal(size=2000) * 10.0 ** rng.integers(0, 13, 2000))).astype(dtype)
        exact = [Fraction(float(x)) // Fraction(float(y)) for x, y in zip(a, b, strict=True)]
        np.testing.assert_array_equal(run("floor_divide", a, b), np.array(exact, dtype))
        np.testing.assert_array_equal(run("remainder", a, b), np.remainder(a, b))
        np.testing.assert_array_equal(run("fmod", a, b), np.fmod(a, b))


@check("floor_divide")
def one_divisor_for_integers_of_every_size():
    rng = np.random.default_rng(0)
    anything = rng.integers(-(2**63), 2**63, 500) >> rng.integers(0, 63, 500)
    for b in [*abs(anything[:100]), *(2**n + step for n in range(1, 63) for step in (-1, 0, 1))]:
        multiples = anything // max(b, 1) * b
        a = np.concatenate([anything, multiples, multiples - 1, awkward("int64")])
        with np.errstate(all="ignore"):
            assert_same(run("floor_divide", a, np.array(b)), a // b)
            assert_same(run("remainder", a, np.array(b)), a % b)


@check("nextafter")
def steps_of_every_16_bit_float():
    every = torch.arange(-(2**15), 2**15, dtype=torch.int16)
    for name in ("float16", "bfloat16"):
        values = every.view(getattr(torch, name))
        for target in (-np.inf, -1.0, -0.0, 0.0, 1.0, np.inf, np.nan):
            pair = values, torch.tensor(target, dtype=values.dtype)
            tensors = (
                from_numpy(x.float().numpy()).cast(getattr(DType, name.upper())) for x in pair
            )
            actual = to_numpy(Tensor.nextafter(*tensors)).astype("float32")
            assert_same(actual, torch.nextafter(*pair).float().numpy())
