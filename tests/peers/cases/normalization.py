import numpy as np
import torch
from bridge import from_numpy, to_numpy
from case_table import FLOATS, N, T, by_torch, case, check
from torch.nn import functional

SINGLE_AND_DOUBLE = ["float32", "float64"]


def in_double(function):
    """PyTorch's own float32 results are less accurate than the tests allow."""

    def widen(value):
        return value.double() if isinstance(value, torch.Tensor) else value

    return by_torch(lambda x, *args: function(*map(widen, (x, *args))).to(x.dtype))


@in_double
def layer_norm(x, sizes=None, weight=None, bias=None, epsilon=1e-5):
    return functional.layer_norm(x, sizes or x.shape[-1:], weight, bias, epsilon)


@in_double
def rms_norm(x, sizes=None, weight=None, bias=None, epsilon=1e-5):
    scaled = functional.rms_norm(x, sizes or x.shape[-1:], weight, epsilon)
    return scaled if bias is None else scaled + bias


@in_double
def group_norm(x, groups, weight=None, bias=None):
    weight = torch.ones(x.shape[1], dtype=x.dtype) if weight is None else weight
    return functional.group_norm(x, groups, weight, bias)


@in_double
def instance_norm(x, weight=None, bias=None):
    return functional.instance_norm(x, None, None, weight, bias) if x.numel() else x


batch_norm = by_torch(functional.batch_norm)

for sizes in ((N, 17), (N, 17, 5), (N, 17, 5, 6)):
    statistics = T(17), T(17, low=1)
    case("batch_norm", batch_norm, T(*sizes), *statistics, T(17), T(17), dtypes=FLOATS)
    case("batch_norm", batch_norm, T(*sizes), *statistics, dtypes=FLOATS)
    case("batch_norm", batch_norm, T(*sizes), *statistics, None, T(17), dtypes=FLOATS)
case("batch_norm", batch_norm, T(N, 600), T(600), T(600, low=1), T(600), dtypes=["float32"])

for op, reference in (("layer_norm", layer_norm), ("rms_norm", rms_norm)):
    case(op, reference, T(N, 5, 77), dtypes=FLOATS)
    case(op, reference, T(N, 5, 77), [77], T(77), T(77), dtypes=FLOATS)
    case(op, reference, T(N, 2, 3), [2, 3], T(2, 3), None, 0.5, dtypes=FLOATS)
    case(op, reference, T(70_001), [], None, T(70_001), dtypes=["float32"])

case("group_norm", group_norm, T(N, 6, 5, 7), 2, T(6), T(6), dtypes=FLOATS)
case("group_norm", group_norm, T(N, 40), 4, None, T(40), dtypes=FLOATS)
case("group_norm", group_norm, T(N, 6, 9), 3, dtypes=FLOATS)
case("group_norm", group_norm, T(1, 9, 12_001), 3, T(9), T(9), dtypes=["float32"])
case("instance_norm", instance_norm, T(N, 6, 5, 7), T(6), T(6), dtypes=FLOATS)
case("instance_norm", instance_norm, T(N, 2, 50, 50), dtypes=FLOATS)


@check("layer_norm")
def a_large_mean_costs_no_accuracy():
    for length in (100, 5000, 100_000):
        x = (1e6 + np.random.default_rng(0).normal(size=(1, length))).astype(np.float32)
        actual = to_numpy(from_numpy(x).layer_norm([], None, None, 1e-5))
        np.testing.assert_allclose(actual, layer_norm(x), rtol=0, atol=2e-6)


for op in ("softmax", "log_softmax"):
    reference = in_double(getattr(torch, op))
    for dim in (0, 1, -1):
        case(op, reference, T(N, 20, 70), dim, dtypes=FLOATS)
    case(op, reference, T(), 0, dtypes=["float32"])
    case(op, reference, T(N, 5000, low=-200, high=200), 1, dtypes=FLOATS)
    case(op, reference, T(1, 70_001), 1, dtypes=SINGLE_AND_DOUBLE)
    case(op, reference, T(9, 2100), 0, dtypes=SINGLE_AND_DOUBLE)

    @check(op)
    def special_values_spread_as_in_pytorch(op=op, reference=reference):
        for length in (3, 50, 70_001):
            x = np.zeros((20, length), np.float32)
            x[0, 1], x[1, -1], x[2, :-1], x[3] = np.nan, np.inf, -np.inf, -np.inf
            for values, dim in ((x, 1), (x.T.copy(), 0), *((row, 0) for row in x[:4])):
                actual = to_numpy(getattr(from_numpy(values), op)(dim))
                np.testing.assert_allclose(actual, reference(values, dim), rtol=1e-6)


@check("log_softmax")
def a_near_certain_class_keeps_its_digits():
    """In short and long lanes and in columns, with the peak alone and tied."""
    for dtype, gap in (("float32", 18), ("float32", 60), ("float64", 60)):
        for length, n_peaks in ((3, 1), (50, 1), (70_001, 1), (5000, 2)):
            x = np.full((20, length), 1 - gap, dtype)
            x[:, -1] = x[:, : n_peaks - 1] = 1
            expected = -np.log1p(n_peaks - 1 + (length - n_peaks) * np.exp(-gap))
            for values, dim in ((x, 1), (x.T.copy(), 0), (x[0], 0)):
                actual = to_numpy(from_numpy(values).log_softmax(dim)).take(-1, dim)
                np.testing.assert_allclose(actual, expected, rtol=2e-6)
