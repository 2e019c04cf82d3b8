import numpy as np
from bridge import from_numpy, to_numpy
from case_table import ORDERED, N, T, case, check


def argsort(a, dim, descending):
    if not descending:
        return np.argsort(a, dim, kind="stable")
    return a.shape[dim] - 1 - np.flip(np.argsort(np.flip(a, dim), dim, kind="stable"), dim)


def sort(a, dim, descending):
    return np.take_along_axis(a, argsort(a, dim, descending), dim)


def topk(a, k, dim, largest):
    indices = np.take(argsort(a, dim, largest), range(k), dim)
    return np.take_along_axis(a, indices, dim), indices


for dim, descending in ((-1, False), (1, True), (0, False)):
    case("sort", sort, T(N, 12, 70), dim, descending, dtypes=ORDERED)
    case("argsort", argsort, T(N, 12, 70), dim, descending, dtypes=ORDERED)
for k, dim, largest in ((5, -1, True), (40, 1, False), (0, 1, True), (1, 2, False)):
    case("topk", topk, T(N, 40, 70), k, dim, largest, dtypes=ORDERED)


def awkward_arrays(length):
    """Data that crowds buckets, fills its dtype, or has equal values of different bits."""
    rng = np.random.default_rng(length)
    normal = rng.normal(size=length)
    special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e-44, -1e-44, 3e38, -3e38]
    for dtype in ("float32", "float64"):
        yield normal.astype(dtype)
        yield np.exp(12 * normal).astype(dtype)
        yield np.round(normal).astype(dtype)
        yield np.where(rng.random(length) < 0.3, rng.choice(special, length), normal).astype(dtype)
    yield np.arange(length, dtype="float32")
    yield np.full(length, 7, "int32")
    for dtype in ("int8", "uint16", "int32", "uint32", "int64", "uint64"):
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, length, dtype, endpoint=True)
        values[::3] >>= limits.bits - 4
        values[:2] = limits.min, limits.max
        yield values


def assert_same_bits(tensor, expected):
    assert to_numpy(tensor).tobytes() == expected.tobytes(), (expected.dtype, expected.shape)


@check("sort")
def awkward_data():
    for length in (7, 1000, 200_001):
        for i, array in enumerate(awkward_arrays(length)):
            tensor = from_numpy(array)
            for descending in (False, True) if length <= 1000 else (i % 2 == 0,):
                order = argsort(array, 0, descending)
                assert_same_bits(tensor.argsort(0, descending), order)
                assert_same_bits(tensor.sort(0, descending), array[order])
                for k in (1, length // 50, length // 6, length):
                    values, indices = tensor.topk(k, 0, descending)
                    assert_same_bits(indices, order[:k])
                    assert_same_bits(values, array[order[:k]])
