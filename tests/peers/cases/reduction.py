import numpy as np
import scipy.special
from bridge import from_numpy, to_numpy
from case_table import FLOATS, INEXACT, ORDERED, N, T, case, check, inexact


def over_dims(function):
    return lambda a, dims, keepdim: function(a, tuple(dims) or None, keepdims=keepdim)


def in_doubles(function):
    """A statistic from double precision, in the real dtype that we give it."""

    def reference(a, dims, keepdim, *parameters):
        wide = a.astype(np.result_type(a, np.float64))
        result = function(wide, tuple(dims) or None, keepdim, *parameters)
        return np.asarray(result, a.real.dtype if a.dtype.kind in "fc" else np.float32)

    return reference


@in_doubles
def var(a, dims, keepdim, correction):
    """Shifting by the first value gives equal values a variance of exactly 0."""
    reduced = [d % a.ndim for d in dims or range(a.ndim)]
    first = a[tuple(slice(1 if d in reduced else None) for d in range(a.ndim))]
    return np.var(a - first, dims, keepdims=keepdim, ddof=correction)


@in_doubles
def std(a, dims, keepdim, correction):
    return np.std(a, dims, keepdims=keepdim, ddof=correction)


@in_doubles
def logsumexp(a, dims, keepdim):
    if a.size == 0:
        return np.log(np.sum(a, dims, keepdims=keepdim))
    return scipy.special.logsumexp(a, dims, keepdims=keepdim)


@in_doubles
def vector_norm(a, dims, keepdim, order):
    return np.linalg.vector_norm(a, axis=dims, keepdims=keepdim, ord=order)


def over_one_dim(function):
    return lambda a, dims, keepdim: function(a, *dims or [None], keepdims=keepdim)


for dims, keepdim in (([], False), ([0], True), ([-1], False), ([0, 2], False), ([1], False)):
    case("sum", over_dims(np.sum), T(N, 70, 90, low=0), dims, keepdim)
    case("mean", inexact(over_dims(np.mean)), T(N, 70, 90, low=0), dims, keepdim)
case("sum", np.sum, T())

for dims, keepdim in (([], False), ([1], True), ([-1], False)):
    # The extremes of no elements are an error.
    filled = T(N if dims else 3, 40, 75, low=-99, high=99)
    for name in ("max", "min"):
        case(name, over_dims(getattr(np, name)), filled, dims, keepdim, dtypes=ORDERED)
    for name in ("argmax", "argmin"):
        case(name, over_one_dim(getattr(np, name)), filled, dims, keepdim, dtypes=ORDERED)
    case(
        "prod",
        over_dims(np.prod),
        T(N, 2, 6, low=1, high=2),
        dims,
        keepdim,
        slack=4,
        dtypes=INEXACT,
    )
    case("prod", over_dims(np.prod), T(N, 20, 45), dims, keepdim, dtypes=ORDERED[:9])
    case("count_nonzero", over_dims(np.count_nonzero), T(N, 40, 75), dims, keepdim)
    case("var", var, T(N, 40, 75), dims, keepdim, 1)
    case("logsumexp", logsumexp, T(N, 40, 75, low=-120, high=120), dims, keepdim, dtypes=ORDERED)
    case("vector_norm", vector_norm, T(N, 40, 75), dims, keepdim, 2)
case(
    "argmax",
    lambda a, *_: a.transpose(1, 0, 2).reshape(5, -1).argmax(1),
    T(4, 5, 6),
    [2, 0],
    dtypes=ORDERED,
)
case("std", std, T(N, 40, 75), [0, 2], False, 0)
case("std", std, T(N, 40, 75), [1], True, 1.5)
for order in (0, 1, np.inf, -np.inf, 3, -1.5):
    for dim in (1, 2):
        case("vector_norm", vector_norm, T(2, 40, 35), [dim], False, order, dtypes=FLOATS)

for dims in ([], [0], [-1], [0, 2]):
    case("all", over_dims(np.all), T(N, 70, 5, low=0), dims, False)
    case("any", over_dims(np.any), T(N, 70, 2, low=0, high=1), dims, True)


@check("max")
def special_values_anywhere():
    """Puts a few in long rows and in long columns, so that they meet the merging of parts."""
    rng = np.random.default_rng(0)
    references = {
        name: over_one_dim(getattr(np, name)) for name in ("max", "min", "argmax", "argmin", "all")
    }
    references["logsumexp"] = logsumexp
    for dtype in ("float32", "float64"):
        for sizes, dim in (((24, 40_000), 1), ((300, 24), 0), ((24, 77), 1)):
            array = rng.normal(size=sizes).astype(dtype)
            lanes = np.moveaxis(array, dim, 1)
            lanes[:3] = -np.inf
            for lane in lanes[1:]:
                lane[rng.integers(0, lane.size, 3)] = rng.choice([np.nan, np.inf, -np.inf, 9, 0], 3)
            tensor = from_numpy(array)
            for name, reference in references.items():
                actual = to_numpy(getattr(tensor, name)([dim], False))
                with np.errstate(all="ignore"):
                    expected = reference(array, [dim], False)
                np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=name)


@check("var")
def far_from_zero():
    noise = np.random.default_rng(0).normal(size=(3000, 20))
    for dtype, offset in (("float32", 1e5), ("float64", 1e9)):
        array = (noise + offset).astype(dtype)
        for dims in ([], [0], [1]):
            actual = to_numpy(from_numpy(array).var(dims, False, 0))
            np.testing.assert_allclose(actual, var(array - offset, dims, False, 0), rtol=3e-7)
    assert to_numpy(from_numpy(np.full(9999, 0.1)).var([], False, 1)) == 0


@check("mean")
def complex_parts_stay_apart():
    mean = to_numpy(from_numpy([complex(np.nan, 1), 3j]).mean([], False))
    assert np.isnan(mean.real)
    assert mean.imag == 2
