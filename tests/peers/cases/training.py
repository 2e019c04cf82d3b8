import numpy as np
import torch
from bridge import from_numpy, to_numpy
from case_table import FLOATS, N, T, by_torch, case, check
from torch.nn import functional


def in_double(function):
    def widen(value):
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        return value.double() if is_float else value

    def reference(x, *args, **named):
        result = function(*map(widen, (x, *args)), **{key: widen(v) for key, v in named.items()})
        return (
            tuple(each.to(x.dtype) for each in result)
            if isinstance(result, tuple)
            else result.to(x.dtype)
        )

    return by_torch(reference)


@in_double
def cross_entropy(x, target, weight=None, ignore_index=-100, reduction="mean"):
    target = target if target.is_floating_point() else target.long()
    return functional.cross_entropy(
        x, target, weight, ignore_index=ignore_index, reduction=reduction
    )


@in_double
def binary_cross_entropy(x, target, pos_weight=None, reduction="mean"):
    return functional.binary_cross_entropy_with_logits(
        x, target.double(), pos_weight=pos_weight, reduction=reduction
    )


@in_double
def batch_norm(x, weight=None, bias=None, epsilon=1e-5):
    variance, mean = torch.var_mean(x, [0, *range(2, x.ndim)], correction=0)
    return functional.batch_norm(x, None, None, weight, bias, True, eps=epsilon), mean, variance


def classes(*sizes, dtype="int64"):
    return T(*sizes, low=0, high=4, dtype=dtype)


mse = in_double(lambda x, target, reduction: functional.mse_loss(x, target, reduction=reduction))
BINARY = "binary_cross_entropy_with_logits"

for reduction in ("mean", "sum", "none"):
    for args in (
        (T(N, 5), classes(N), None, -100),
        (T(6, 5, 3), classes(6, 3), T(5, low=1), 2),
        (T(4, 5, 3), T(4, 5, 3, low=0, high=1), T(5, low=1), -100),
    ):
        case("cross_entropy", cross_entropy, *args, reduction, dtypes=FLOATS)
    case(
        BINARY,
        binary_cross_entropy,
        T(N, 7),
        T(N, 7, low=0, high=1),
        None,
        reduction,
        dtypes=FLOATS,
    )
    case("mse_loss", mse, T(N, 7), T(N, 7), reduction, dtypes=FLOATS)
case("cross_entropy", cross_entropy, T(5), classes(dtype="uint8"), dtypes=FLOATS)
case(
    "cross_entropy",
    cross_entropy,
    T(20, 5, low=-500, high=500),
    classes(20),
    None,
    1,
    dtypes=FLOATS,
)
case(
    BINARY,
    binary_cross_entropy,
    T(4, 7, low=-500, high=500),
    T(4, 7, dtype="bool"),
    T(7, low=1),
    dtypes=FLOATS,
)

for sizes in ((30, 3), (4, 3, 5), (2, 3, 4, 5)):
    case(
        "batch_norm_training",
        batch_norm,
        T(*sizes),
        T(3),
        T(3),
        dtypes=["float32", "float64"],
        slack=4,
    )
case("batch_norm_training", batch_norm, T(9, 2), None, None, 0.5, dtypes=["float32", "float64"])
case("batch_norm_training", batch_norm, T(30, 17, 20, 9), dtypes=["float32"], slack=4)


@check("cross_entropy")
def a_small_loss_keeps_its_digits():
    loss = from_numpy(np.float32([[0, -18, -18]])).cross_entropy(from_numpy(np.int64([0])))
    np.testing.assert_allclose(to_numpy(loss), np.log1p(2 * np.exp(-18)), rtol=1e-6)
