import itertools
import operator

import numpy as np
from case_table import (
    COMPLEXES,
    INTEGERS,
    NUMBERS,
    ORDERED,
    N,
    T,
    case,
    check,
)
from special_values import REAL_FLOATS, assert_agrees, assert_same, awkward, run, special_check

X = T(N, 70)
for a, b in ((X, X), (X, T()), (T(), X)):
    case("eq", np.equal, a, b)
    case("ne", np.not_equal, a, b)
    case("lt", np.less, a, b, dtypes=ORDERED)
    case("le", np.less_equal, a, b, dtypes=ORDERED)
    case("gt", np.greater, a, b, dtypes=ORDERED)
    case("ge", np.greater_equal, a, b, dtypes=ORDERED)
    case("maximum", np.maximum, a, b, dtypes=ORDERED)
    case("minimum", np.minimum, a, b, dtypes=ORDERED)

case("isclose", np.isclose, X, X, 0.31, 1.7, dtypes=NUMBERS)
case("isnan", np.isnan, X)
case("isinf", np.isinf, X)
case("isfinite", np.isfinite, X)
case("signbit", np.signbit, X, dtypes=ORDERED)

for bounds in ((X, T(70)), (T(high=0), T(low=1)), (X, None), (None, T())):
    case("clip", np.clip, X, *bounds, dtypes=ORDERED)
case("clip", lambda a, *_: a, X, None, None, dtypes=ORDERED)

case("where", np.where, T(N, 70, dtype="bool"), X, X)
case("where", np.where, T(N, 1, low=-1, high=1, dtype="int16"), T(70), T())

COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def exactly(function):
    """Python's own integers have no limits."""
    return lambda a, b: function(a.astype(object), b.astype(object))


def mixed_integers(op):
    def function():
        for dtypes in itertools.product(["int8", "int64", "uint8", "uint32", "uint64"], repeat=2):
            assert_agrees(op, exactly(COMPARISONS[op]), *dtypes)

    return function


for op, reference in COMPARISONS.items():
    check(op)(special_check(op, reference, REAL_FLOATS + COMPLEXES * (op in ("eq", "ne")), 2))
    check(op)(mixed_integers(op))
for op in ("isnan", "isinf", "isfinite"):
    check(op)(special_check(op, getattr(np, op), REAL_FLOATS + COMPLEXES))
check("signbit")(special_check("signbit", np.signbit, INTEGERS + REAL_FLOATS))
for op, arity in {"maximum": 2, "minimum": 2, "clip": 3}.items():
    check(op)(special_check(op, getattr(np, op), INTEGERS + REAL_FLOATS, arity, signed_zeros=False))


@check("isclose")
def special_closeness():
    for dtype, equal_nan in itertools.product(REAL_FLOATS + COMPLEXES, (False, True)):
        a, b = np.meshgrid(awkward(dtype), awkward(dtype))
        with np.errstate(all="ignore"):
            expected = np.isclose(a, b, 0.3, 0.26, equal_nan)
        assert_same(run("isclose", a, b, 0.3, 0.26, equal_nan), expected)
