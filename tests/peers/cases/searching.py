import numpy as np
from bridge import GTensor, from_numpy, to_numpy
from case_table import INTEGERS, ORDERED, MayBeEmpty, N, T, case, check

case("nonzero", np.argwhere, T(N, 30, 50, low=0, high=1))
case("nonzero", np.argwhere, T(5000))
case("isin", np.isin, T(N, 70, low=-30, high=30), T(4, N), dtypes=ORDERED)
case("isin", np.isin, T(90), T(N, 5), invert=True, dtypes=ORDERED)


def unique_all(a):
    values, indices, inverse, counts = np.unique(a, True, True, True, equal_nan=False)
    return values, indices, inverse.reshape(a.shape), counts


case("unique", lambda a: unique_all(a)[::3], T(N, 20, 9))
case("unique_all", unique_all, T(N, 20, 9))
case("unique_all", unique_all, T())


def bincount(a, weights=None, minlength=0):
    dtype = np.int64 if weights is None else weights.sum().dtype
    return np.bincount(a.astype(np.int64), weights, minlength).astype(dtype)


case("bincount", bincount, T(MayBeEmpty(300), low=0, high=40), dtypes=["bool", *INTEGERS])
case("bincount", bincount, T(70_000, low=0), minlength=30, dtypes=["int64"])
case("bincount", bincount, T(300, low=0, dtype="int32"), T(300), 4, dtypes=ORDERED)

# One value is in order whatever it is.
for side in ("left", "right"):
    case("searchsorted", np.searchsorted, T(1), T(N, 50), side, dtypes=ORDERED)

SPECIAL = [np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf, 1.5]


def random_array(rng, sizes, dtype):
    values = rng.integers(0, 60, sizes).astype(dtype)
    if values.dtype.kind == "f":
        return np.where(values < 9, rng.choice(SPECIAL, sizes), values - 30).astype(dtype)
    return values - np.array(30, dtype)


@check("searchsorted")
def among_sorted_values():
    rng = np.random.default_rng(0)
    for dtype in ("int8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"):
        for length in (0, 1, 2, 7, 64, 1000):
            unsorted, values = (random_array(rng, (3, n), dtype) for n in (length, 1500))
            lanes = np.sort(unsorted)
            sought = from_numpy(values)
            sorter = from_numpy(np.argsort(unsorted[0]))
            for side in ("left", "right"):
                choice = getattr(GTensor.Side, side.upper())
                actual = from_numpy(lanes).searchsorted(sought, choice, None)
                expected = [
                    np.searchsorted(*pair, side) for pair in zip(lanes, values, strict=True)
                ]
                np.testing.assert_array_equal(to_numpy(actual), expected)
                actual = from_numpy(unsorted[0]).searchsorted(sought, choice, sorter)
                np.testing.assert_array_equal(
                    to_numpy(actual), np.searchsorted(lanes[0], values, side)
                )


@check("searchsorted")
def a_number_takes_the_dtype_of_the_tensor():
    tenths = from_numpy(np.array([0.1, 0.2], "float16"))
    tenth = GTensor.Tensor.new_scalar(0.1)
    assert to_numpy(tenths.searchsorted(tenth, GTensor.Side.LEFT, None)) == 0
    assert to_numpy(tenth.isin(tenths, False))


@check("unique_all")
def nans_differ_and_zeros_do_not():
    rng = np.random.default_rng(0)
    reals = random_array(rng, (2, 400), "float32")
    complexes = rng.choice([np.nan, 0.0, -0.0, 1, 2], (400, 2)).view("complex128")
    for array in (reals, complexes):
        tensor, flat = from_numpy(array), array.ravel()
        values, indices, inverse, counts = map(to_numpy, tensor.unique_all())
        assert values.size == np.unique(array, equal_nan=False).size
        assert values.tobytes() == flat[indices].tobytes() == to_numpy(tensor.unique()[0]).tobytes()
        np.testing.assert_array_equal(values[inverse], array)
        np.testing.assert_array_equal(counts, np.maximum((values[:, None] == flat).sum(1), 1))
    found = from_numpy(reals).isin(from_numpy(np.array([np.nan, -0.0], "float32")), False)
    np.testing.assert_array_equal(to_numpy(found), reals == 0)
