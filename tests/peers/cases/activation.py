from functools import partial

import numpy as np
from case_table import (
    FLOATS,
    REALS,
    N,
    T,
    by_torch,
    case,
    check,
    inexact,
)
from special_values import REAL_FLOATS, assert_same, run
from torch.nn import functional

X = T(N, 70)
case("relu", lambda a: np.maximum(a, 0), X, dtypes=REALS)


def reference(op, **named):
    return inexact(by_torch(partial(getattr(functional, op), **named)))


for op in (
    "leaky_relu",
    "elu",
    "selu",
    "gelu",
    "sigmoid",
    "silu",
    "softplus",
    "mish",
    "hardsigmoid",
    "hardswish",
):
    case(op, reference(op), X, dtypes=REALS)

case("leaky_relu", reference("leaky_relu"), X, -0.3, dtypes=FLOATS)
case("elu", reference("elu"), X, 2.5, dtypes=FLOATS)
case("softplus", reference("softplus", threshold=99), X, 3.0, dtypes=FLOATS)
case("gelu", reference("gelu"), X, approximate="tanh", dtypes=FLOATS)
case("prelu", reference("prelu"), T(N, 5, 4, 7), T(5), dtypes=REALS)
case("prelu", reference("prelu"), T(70), T(1), dtypes=FLOATS)
case("prelu", lambda x, w: np.where(x < 0, x * w, x), T(N, 5, 7), T(1, 7), dtypes=FLOATS)


@check("silu")
def limits():
    """What each gives for -inf, inf and NaN."""
    floors = {"relu": 0, "silu": 0, "mish": 0, "hardswish": 0, "selu": -1.7580993408473768}
    for dtype in REAL_FLOATS:
        values = np.array([-np.inf, np.inf, np.nan], dtype)
        for op, floor in floors.items():
            assert_same(
                run(op, values), np.array([floor, np.inf, np.nan], dtype), signed_zeros=False
            )
        for op in ("sigmoid", "hardsigmoid"):
            assert_same(run(op, values), np.array([0, 1, np.nan], dtype))
        assert_same(run("leaky_relu", values, 0.5), values)


def gated(op, **named):
    return lambda gate, other, **_: reference(op, **named)(gate) * other


for gate, other in (X, X), (T(70), T(N, 1)):
    case("swiglu", gated("silu"), gate, other, dtypes=FLOATS)
    case("geglu", gated("gelu"), gate, other, dtypes=FLOATS)
    case("geglu", gated("gelu", approximate="tanh"), gate, other, approximate="tanh", dtypes=FLOATS)
