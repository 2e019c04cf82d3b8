import numpy as np
from bridge import from_numpy, to_numpy
from case_table import FLOATS, ORDERED, N, T, by_torch, case, check
from torch.nn import functional

INPUTS = {1: T(N, 17, 40), 2: T(N, 17, 11, 10), 3: T(N, 3, 7, 6, 9)}


def in_double(name):
    """PyTorch pools few dtypes."""
    function = by_torch(getattr(functional, name))
    return lambda x, *args: function(x.astype(float), *args).astype(x.dtype)


for rank, x in INPUTS.items():
    maximum, mean = f"max_pool{rank}d", f"avg_pool{rank}d"
    uneven = [[3, 2, 1][:rank], [2, 3, 2][:rank], [0, 1, 0][:rank]]
    case(maximum, in_double(maximum), x, [3], [2], [1], dtypes=ORDERED)
    case(mean, in_double(mean), x, [3], [2], [1], dtypes=FLOATS)
    for window in ([[2], [], [0]], [[3], [2], [1]], uneven):
        for ceil_mode in (False, True):
            for dilation in ([1], [2]):
                options = *window, dilation, ceil_mode
                case(maximum, in_double(maximum), x, *options, dtypes=["float32"])
            for counts_padding in (False, True):
                options = *window, ceil_mode, counts_padding
                case(mean, in_double(mean), x, *options, dtypes=["float32"])

for sizes in ([1], [7], [50], [1, 1], [4, 5], [11, 2], [13, 3], [1, 1, 1], [3, 3, 4]):
    for op, dtypes in (("adaptive_avg_pool", FLOATS), ("adaptive_max_pool", ["float32", "int8"])):
        reference = in_double(f"{op}{len(sizes)}d")
        case(op, reference, INPUTS[len(sizes)], sizes, dtypes=dtypes, slack=2 * (dtypes is FLOATS))


@check("max_pool2d")
def nan_and_infinity_survive():
    x = np.random.default_rng(0).normal(size=(2, 3, 40, 70)).astype(np.float32)
    x[x > 2], x[1, 1] = np.nan, -np.inf
    for kernel in ([3], [1, 70]):
        actual = to_numpy(from_numpy(x).max_pool2d(kernel, [2], [0], [1], False))
        np.testing.assert_array_equal(actual, in_double("max_pool2d")(x, kernel, [2]))


@check("max_pool1d")
def wide_integers_are_exact():
    for dtype in (np.int32, np.uint32, np.int64, np.uint64):
        limits = np.iinfo(dtype)
        x = np.random.default_rng(0).integers(limits.min, limits.max, (2, 9, 20), dtype)
        actual = to_numpy(from_numpy(x).max_pool1d([2], [], [0], [1], False))
        np.testing.assert_array_equal(actual, np.maximum(x[..., ::2], x[..., 1::2]), strict=True)


@check("adaptive_avg_pool")
def long_windows_add_up():
    x = from_numpy(np.full(1 << 21, 0.1, np.float32))
    for strides in ([0, 1 << 17, 1], [0, 1, 16]):
        means = x.as_strided([1, 16, 1 << 17], strides, 0).adaptive_avg_pool([1])
        np.testing.assert_allclose(to_numpy(means), 0.1, rtol=1e-5)
