"""Gradients against PyTorch's: the float32 paths in each layout, and what finite differences cannot
show, which is kinks, ties and zeros."""

import math

import numpy as np
import pytest
import torch
from bridge import GTensor, from_numpy, to_numpy
from torch.nn import functional

LAYOUTS = ["contiguous", "channels_last", *(["dnnl", "blocked"] if GTensor.has_dnnl() else [])]


def lay_out(tensor, layout):
    if layout == "channels_last" and tensor.ndim >= 4:
        return tensor.to_channels_last()
    if layout == "blocked" and tensor.ndim >= 3:
        # A convolution that changes nothing leaves the layout that oneDNN prefers.
        channels, ones = tensor.shape[1], [1] * (tensor.ndim - 2)
        identity = from_numpy(np.eye(channels, dtype="float32").reshape(channels, channels, *ones))
        return getattr(tensor.to_dnnl(), f"conv{len(ones)}d")(identity)
    return tensor.to_dnnl() if layout == "dnnl" else tensor


def compare(ours, theirs, arrays, layout="contiguous", constants=(), tolerance=2e-5):
    """The first input gets the layout, and so does the result's gradient on its way back."""
    leaves = [from_numpy(array) for array in arrays]
    peers = [torch.tensor(array) for array in arrays]
    wanted = [i for i in range(len(arrays)) if i not in constants]
    for i in wanted:
        leaves[i].set_requires_grad(True)
        peers[i].requires_grad_()

    expected = theirs(*peers)
    gradient = np.random.default_rng(1).uniform(-1, 1, expected.shape).astype(arrays[0].dtype)
    expected.backward(torch.tensor(gradient))
    result = lay_out(ours(lay_out(leaves[0], layout), *leaves[1:]), layout)
    result.backward(from_numpy(gradient), False)

    for i in wanted:
        wanted_grad = peers[i].grad.numpy()
        scale = np.abs(wanted_grad[np.isfinite(wanted_grad)]).max(initial=1e-3)
        np.testing.assert_allclose(
            to_numpy(leaves[i].get_grad()),
            wanted_grad,
            rtol=0,
            atol=tolerance * scale,
            err_msg=f"input {i}",
        )


def normal(*all_sizes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(sizes, "float32") for sizes in all_sizes]


def compare_namesakes(op, arrays, args, layout, **options):
    compare(
        lambda *tensors: getattr(GTensor.Tensor, op)(*tensors, *args),
        lambda *tensors: getattr(functional, op)(*tensors, *args),
        arrays,
        layout,
        **options,
    )


CONVOLUTIONS = [
    ("conv1d", (3, 4, 50), (6, 2, 5), [3], [2], [2], 2),
    ("conv1d", (2, 16, 21), (8, 16, 3), [1], [1], [1], 1),
    ("conv2d", (4, 1, 14, 14), (16, 1, 3, 3), [1], [1], [1], 1),
    ("conv2d", (3, 16, 9, 10), (32, 16, 3, 3), [1], [1], [1], 1),
    ("conv2d", (3, 16, 10, 9), (24, 16, 3, 3), [2, 1], [1, 2], [1], 1),
    ("conv2d", (2, 3, 12, 11), (17, 3, 3, 2), [3], [0], [1], 1),
    ("conv2d", (2, 6, 9, 9), (4, 3, 3, 3), [1], [1, 0], [2], 2),
    ("conv2d", (2, 16, 11, 11), (8, 16, 3, 3), [2], [2], [2], 1),
    ("conv2d", (2, 24, 8, 8), (24, 1, 3, 3), [1], [1], [1], 24),
    ("conv2d", (2, 24, 8, 8), (48, 1, 3, 3), [2], [1], [1], 24),
    ("conv2d", (2, 8, 6, 6), (16, 8, 1, 1), [2], [0], [1], 1),
    ("conv2d", (2, 8, 2, 2), (8, 8, 1, 1), [1], [3], [1], 1),
    ("conv3d", (2, 4, 5, 6, 7), (6, 2, 2, 3, 3), [1, 2, 1], [1, 0, 2], [2, 1, 1], 2),
    ("conv3d", (2, 8, 4, 5, 6), (16, 8, 3, 3, 3), [1], [1], [1], 1),
    ("conv_transpose1d", (3, 4, 19), (4, 3, 5), [3], [2], [1], 2, [2]),
    ("conv_transpose2d", (2, 16, 6, 5), (16, 17, 4, 4), [2], [1], [0], 1, [1]),
    ("conv_transpose2d", (2, 8, 6, 5), (8, 1, 3, 2), [2, 3], [0], [1, 2], 8, [1]),
    ("conv_transpose3d", (2, 4, 3, 4, 5), (4, 3, 2, 3, 3), [2, 1, 2], [0, 1, 1], [0], 2, [1]),
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CONVOLUTIONS, ids=lambda case: case[0])
def test_convolution(case, layout):
    op, image, filters, *args = case
    n_outputs = filters[1] * args[3] if "transpose" in op else filters[0]
    for constants in [(), (1,), (0, 2)]:
        compare_namesakes(op, normal(image, filters, n_outputs), args, layout, constants=constants)


POOLS = [
    ("max_pool1d", (2, 9, 17), [3], [2], [1], [1], True),
    ("max_pool2d", (2, 16, 8, 8), [2], [2], [0], [1], False),
    ("max_pool2d", (2, 17, 9, 10), [3], [2], [1], [1], True),
    ("max_pool2d", (2, 8, 7, 7), [2], [2], [0], [1], False),
    ("max_pool2d", (2, 3, 9, 10), [3, 2], [1, 2], [1, 0], [2], False),
    ("max_pool3d", (2, 8, 5, 6, 7), [2, 3, 1], [2, 2, 1], [0, 1, 0], [1], True),
    ("avg_pool1d", (2, 9, 17), [3], [2], [1], True, False),
    ("avg_pool2d", (2, 16, 9, 9), [2], [2], [0], False, True),
    ("avg_pool2d", (2, 17, 9, 10), [3], [2], [1], True, True),
    ("avg_pool2d", (2, 17, 9, 10), [3], [2], [1], True, False),
    ("avg_pool2d", (2, 8, 9, 10), [2], [3], [1], False, True),
    ("avg_pool3d", (2, 8, 5, 6, 7), [2, 3, 2], [2, 2, 1], [0, 1, 1], False, False),
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", POOLS, ids=lambda case: case[0])
def test_pooling_with_ties(case, layout):
    op, sizes, *args = case
    compare_namesakes(op, [normal(sizes)[0].round()], args, layout)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["max", "avg"])
@pytest.mark.parametrize("sizes", [[1, 1], [3, 4], [4, 11]], ids=str)
def test_adaptive_pooling(kind, sizes, layout):
    compare(
        lambda x: getattr(x, f"adaptive_{kind}_pool")(sizes),
        lambda x: getattr(functional, f"adaptive_{kind}_pool2d")(x, sizes),
        normal((2, 9, 6, 8)),
        layout,
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sizes", [(5, 7), (3, 17, 9), (3, 16, 5, 6), (2, 9, 3, 4, 5)], ids=str)
def test_batch_norm(sizes, layout):
    x, mean, variance, weight, bias = normal(sizes, *[sizes[1]] * 4)
    compare(
        GTensor.Tensor.batch_norm,
        functional.batch_norm,
        [x, mean, variance**2 + 0.1, weight, bias],
        layout,
        constants=(1, 2),
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_row_norms(layout):
    x, weight, bias, scale, shift = normal((40, 12, 5, 7), (5, 7), (5, 7), 12, 12)
    compare(
        lambda x, w, b: x.layer_norm([5, 7], w, b, 1e-5),
        lambda x, w, b: functional.layer_norm(x, [5, 7], w, b),
        [x, weight, bias],
        layout,
    )
    compare(
        lambda x, w: x.rms_norm([5, 7], w, None, 1e-5),
        lambda x, w: functional.rms_norm(x, [5, 7], w, 1e-5),
        [x, weight],
        layout,
    )
    compare(
        lambda x, w, b: x.group_norm(3, w, b, 1e-5),
        lambda x, w, b: functional.group_norm(x, 3, w, b),
        [x, scale, shift],
        layout,
    )
    compare(lambda x: x.instance_norm(None, None, 1e-5), functional.instance_norm, [x], layout)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "op", ["relu", "leaky_relu", "sigmoid", "tanh", "silu", "gelu", "softmax", "log_softmax"]
)
def test_activation(op, layout):
    [x] = normal((2, 19, 5, 7))
    x *= 3
    x[0, 0, 0] = [0, 20, -20, 100, -100, 1e-20, 5]
    compare_namesakes(op, [x], [1] if "softmax" in op else [], layout, tolerance=2e-6)


def test_gelu_by_tanh():
    compare(
        lambda x: x.gelu("tanh"),
        lambda x: functional.gelu(x, approximate="tanh"),
        [np.linspace(-30, 30, 601, dtype="float32")],
    )


def test_attention_with_a_query_that_sees_nothing():
    mask = np.tril(np.ones((4, 6), bool), -1)
    compare(
        lambda q, k, v: q.attention(k, v, from_numpy(mask)),
        lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, torch.tensor(mask)),
        normal((2, 3, 4, 8), (2, 3, 6, 8), (2, 3, 6, 5)),
    )


@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(
    ("queries", "keys", "mask"),
    [
        ((2, 3, 300, 8), (2, 3, 700, 8), (2, 1, 1, 700)),
        ((2, 3, 300, 8), (3, 1100, 8), (300, 1100)),
        ((70, 5, 30, 4), (70, 1, 40, 4), (5, 30, 1)),
        ((700, 4), (2, 500, 4), (500,)),
    ],
    ids=str,
)
def test_attention_in_blocks(queries, keys, mask, is_causal):
    def theirs(q, k, v, m):
        scores = q @ k.mT / math.sqrt(q.shape[-1]) + m
        if is_causal:
            scores = scores.masked_fill(torch.ones(scores.shape[-2:]).tril() == 0, -math.inf)
        return scores.softmax(-1) @ v

    arrays = [each.astype(float) for each in normal(queries, keys, (*keys[:-1], 5), mask)]
    compare(lambda q, k, v, m: q.attention(k, v, m, is_causal), theirs, arrays, tolerance=1e-10)


KINKY = np.array([[0, 1, 1, -2, 3], [0, 2, 0, -1, -3], [2, 2, -2, 1, 2], [0, 0, 0, 0, 0]], float)
OTHER = np.array([[0, 1, 2, 0, 3], [2, 0, 1, -1, 2], [2, 0, 3, 1, -1], [1, 0, 3, 2, 2]], float)
INDEX = np.array([[0, 0, 1, 1, 4]] * 4)


@pytest.mark.parametrize(
    "op", ["abs", "relu", "leaky_relu", "elu", "selu", "hardsigmoid", "hardswish"]
)
def test_kink(op):
    compare(getattr(GTensor.Tensor, op), getattr(functional, op, torch.abs), [KINKY])


@pytest.mark.parametrize("op", ["maximum", "minimum", "pow", "copysign"])
def test_tie(op):
    compare(getattr(GTensor.Tensor, op), getattr(torch, op), [KINKY, OTHER])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda x: x.max([1]), lambda x: x.amax(1)),
        (lambda x: x.min(), lambda x: x.amin()),
        (lambda x: x.prod([1]), lambda x: x.prod(1)),
        (lambda x: x.cumprod(1), lambda x: x.cumprod(1)),
        (lambda x: x.std([1], False, 1), lambda x: x.std(1)),
        (lambda x: x.clip(-1, 2), lambda x: x.clip(-1, 2)),
        (lambda x: x.sort(1, True), lambda x: x.sort(dim=1, descending=True, stable=True)[0]),
        (
            lambda x: x.topk(2, 1)[0],
            lambda x: x.sort(dim=1, descending=True, stable=True)[0][:, :2],
        ),
    ],
)
def test_ties_and_zeros_along_a_dimension(ours, theirs):
    compare(ours, theirs, [KINKY])


@pytest.mark.parametrize("order", [0.5, 1, 2, 3, math.inf, -math.inf])
def test_norm_with_zeros(order):
    compare(
        lambda x: x.vector_norm([1], False, order),
        lambda x: torch.linalg.vector_norm(x, order, 1),
        [KINKY],
    )


@pytest.mark.parametrize(
    ("reduce", "name"), [("multiply", "prod"), ("max", "amax"), ("min", "amin")]
)
def test_scatter_with_ties_and_zeros(reduce, name):
    compare(
        lambda x, y: x.scatter(1, from_numpy(INDEX), y, reduce),
        lambda x, y: x.scatter_reduce(1, torch.tensor(INDEX), y, name),
        [KINKY, OTHER],
    )


def test_bfloat16_convolution():
    def rounded(op, cast):
        return lambda x, w: cast(op(cast(x, "bfloat16"), cast(w, "bfloat16")), "float32")

    compare(
        rounded(GTensor.Tensor.conv2d, GTensor.Tensor.cast),
        rounded(functional.conv2d, lambda x, name: x.to(getattr(torch, name))),
        normal((2, 8, 6, 6), (4, 8, 3, 3)),
        tolerance=2e-2,
    )
