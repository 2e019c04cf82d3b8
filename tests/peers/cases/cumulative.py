import numpy as np
from bridge import from_numpy, to_numpy
from case_table import INEXACT, INTEGERS, N, T, case, check


def widely(function):
    def reference(a, dim, include_initial):
        if a.dtype.kind not in "fc":
            return function(a, axis=dim, include_initial=include_initial)
        wide = np.result_type(a, np.longdouble)
        return function(a, axis=dim, dtype=wide, include_initial=include_initial).astype(a.dtype)

    return reference


cumsum, cumprod = widely(np.cumulative_sum), widely(np.cumulative_prod)

for dim, include_initial in ((0, True), (1, False), (-1, False), (2, True)):
    case("cumsum", cumsum, T(N, 20, 35), dim, include_initial)
    case("cumprod", cumprod, T(N, 20, 35), dim, include_initial, dtypes=["bool", *INTEGERS])
    case("cumprod", cumprod, T(N, 6, 9, low=-2, high=2), dim, include_initial, dtypes=INEXACT)
case("cumsum", cumsum, T(70_001), 0, False, dtypes=["int32", "float32", "float64"])


def diff(a, n, dim, **ends):
    return np.diff(a, n, dim, **ends)


for n, dim in ((1, -1), (0, 1), (2, 1), (4, 0)):
    case("diff", diff, T(N, 5, 19), n, dim)
case("diff", diff, T(N, 7), 1, 1, prepend=T(N, 2), append=T(N, 1))
case("diff", diff, T(N, 7), 1, 0, append=T(2, 7))


@check("cumsum")
def special_values():
    for array in ([-0.0] * 9, [1, np.inf, 2, 3, 4, -np.inf, 5, 6, 7], [1, 2, np.nan, 3, 4]):
        for dtype in ("float32", "float64", "complex64"):
            values = np.array(array, dtype)
            actual = to_numpy(from_numpy(values).cumsum(0, False))
            with np.errstate(invalid="ignore"):
                expected = np.cumsum(values)
            np.testing.assert_array_equal(actual, expected)
            assert np.signbit(actual[0].real) == np.signbit(expected[0].real)


@check("cumsum")
def never_falls_on_weights():
    rng = np.random.default_rng(0)
    weights = rng.random(200_000) * (rng.random(200_000) < 0.5)
    steps = np.diff(to_numpy(from_numpy(weights).cumsum(0, True)))
    assert (steps >= 0).all()
    assert np.count_nonzero(steps[weights == 0]) == 0


@check("cumprod")
def an_early_zero_rules_out_overflow():
    values = np.full(100_000, 1e30, "float32")
    values[0] = 0
    assert not to_numpy(from_numpy(values).cumprod(0, False)).any()
