"""Recorded passes against PyTorch's, for what the differences in test_operators.py cannot show:
float32 kernels, zeros, and whole training steps."""

import numpy as np
import pytest
import torch
from bridge import GLib, GTensor, from_numpy, to_numpy
from gi.repository.GTensor import Apply, Conv, GroupNorm, LayerNorm, Linear, Optimizer, Sequential
from test_gradients import CONVOLUTIONS, INDEX, KINKY, LAYOUTS, OTHER, POOLS, lay_out, normal
from torch import nn
from torch.nn import functional


def differentiate(total, leaves):
    if isinstance(total, torch.Tensor):
        return torch.autograd.grad(total, leaves, create_graph=True, materialize_grads=True)
    return total.compute_gradients(leaves, create_graph=True)


def compare(ours, theirs, arrays, tolerance=1e-9):
    """The gradients of a sum of squares, and those of a weighted sum of these."""
    outcomes = []
    for function, make in (ours, from_numpy), (theirs, torch.tensor):
        rng = np.random.default_rng(0)
        leaves = [make(array) for array in arrays]
        for leaf in leaves:
            leaf.requires_grad = True
        firsts = differentiate((function(*leaves) + 0.5).square().sum(), leaves)
        weights = [make(rng.uniform(-1, 1, each.shape).astype(each.dtype)) for each in arrays]
        total = sum((a * b).sum() for a, b in zip(firsts, weights, strict=True))
        outcomes.append([each.detach() for each in (*firsts, *differentiate(total, leaves))])
    for actual, expected in zip(*outcomes, strict=True):
        scale = expected.abs().max().item()
        np.testing.assert_allclose(to_numpy(actual), expected, rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", CONVOLUTIONS + POOLS, ids=lambda case: case[0])
def test_windows(case, layout):
    op, *args = case
    sizes = [each for each in args if isinstance(each, tuple)]
    args = args[len(sizes) :]
    if "conv" in op:
        sizes.append(sizes[1][1] * args[3] if "transpose" in op else sizes[1][0])
    compare(
        lambda x, *rest: getattr(lay_out(x, layout), op)(*rest, *args).tanh(),
        lambda *tensors: getattr(functional, op)(*tensors, *args).tanh(),
        [each / 4 for each in normal(*sizes)],
        tolerance=1e-4,
    )


@pytest.mark.parametrize(
    "op", ["relu", "leaky_relu", "sigmoid", "tanh", "silu", "gelu", "elu", "selu", "softplus"]
)
def test_saturated_activation(op):
    points = np.array([-800, -30, -1.5, 0.5, 30, 800.0])
    compare(getattr(GTensor.Tensor, op), getattr(functional, op), [points])


def multiply_out(x):
    """Cumulative products as plain multiplications, whose derivatives have no special case."""
    columns = [x[:, 0]]
    for i in range(1, x.shape[1]):
        columns.append(columns[-1] * x[:, i])
    return torch.stack(columns, 1)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda x: x.cumprod(1), multiply_out),
        (lambda x: x.prod([1]), lambda x: multiply_out(x)[:, -1]),
        (lambda x: x[:2, :2].prod(), lambda x: x[0, 0] * x[0, 1] * x[1, 0] * x[1, 1]),
        (lambda x: x**2 + x**3 + x**1 + x**0, lambda x: x * x + x * x * x + x + 1),
        (lambda x: (x.abs() + 2) ** x.flip([1]), lambda x: (x.flip(1) * (x.abs() + 2).log()).exp()),
        (lambda x: x.atan2(x.flip([1]) + 5), lambda x: x.atan2(x.flip(1) + 5)),
        (lambda x: x[:3].vector_norm([1], False, 4), lambda x: (x[:3] ** 4).sum(1) ** 0.25),
    ],
)
def test_zeros_hide_no_derivative(ours, theirs):
    compare(ours, theirs, [KINKY])


def test_a_scattered_product_with_zeros_says_so():
    x = from_numpy(KINKY)
    x.requires_grad = True
    total = x.scatter(1, from_numpy(INDEX), from_numpy(OTHER), "multiply").sum()
    with pytest.raises(GLib.Error, match="scatter: higher derivatives"):
        total.compute_gradients([x], create_graph=True)


def test_attention_with_a_query_that_sees_nothing():
    seen = np.tril(np.ones((4, 6), bool), -1)

    def theirs(q, k, v):
        scores = (q @ k.mT / 8**0.5).masked_fill(~torch.tensor(seen), -1e30)
        return (scores.softmax(-1) * torch.tensor(seen)) @ v

    arrays = [each.astype(float) for each in normal((2, 4, 8), (2, 6, 8), (2, 6, 5))]
    for mask in seen, np.where(seen, 0, -np.inf):
        compare(lambda q, k, v, mask=mask: q.attention(k, v, from_numpy(mask)), theirs, arrays)


CRITICS = {
    "mlp": lambda: (
        Sequential(
            *(Apply("flatten", 1), Linear(192, 32), Apply("tanh"), LayerNorm(32)),
            *(Linear(32, 16), Apply("relu"), Linear(16, 1)),
        ),
        nn.Sequential(
            *(nn.Flatten(), nn.Linear(192, 32), nn.Tanh(), nn.LayerNorm(32)),
            *(nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 1)),
        ),
    ),
    "convolutional": lambda: (
        Sequential(
            *(Conv(3, 16, [3, 3], 1, 1), Apply("leaky_relu", 0.2), Apply("max_pool2d", 2)),
            *(Conv(16, 16, [4, 4], 2, 1), GroupNorm(4, 16), Apply("gelu")),
            *(Apply("flatten", 1), Linear(64, 1)),
        ),
        nn.Sequential(
            *(nn.Conv2d(3, 16, 3, 1, 1), nn.LeakyReLU(0.2), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 16, 4, 2, 1), nn.GroupNorm(4, 16), nn.GELU()),
            *(nn.Flatten(), nn.Linear(64, 1)),
        ),
    ),
}


def step_with_penalty(critic, optimizer, real, fake, mixed):
    """A step of a Wasserstein critic. Returns its loss and its penalty."""
    mixed.requires_grad = True
    [slopes] = differentiate(critic(mixed).sum(), [mixed])
    penalty = (slopes.flatten(1).square().sum(1).sqrt() - 1).square().mean()
    loss = critic(fake).mean() - critic(real).mean() + 10 * penalty
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item(), penalty.item()


@pytest.mark.parametrize("name", CRITICS)
def test_gradient_penalty(name):
    torch.manual_seed(0)
    ours, theirs = CRITICS[name]()
    ours.load_state_dict({key: value.numpy() for key, value in theirs.state_dict().items()})
    our_sgd = Optimizer.new_sgd(ours, 0.002, 0.5)
    their_sgd = torch.optim.SGD(theirs.parameters(), 0.002, 0.5)

    for _ in range(25):
        real, fake = torch.randn(8, 3, 8, 8) + 0.5, torch.randn(8, 3, 8, 8)
        batch = real, fake, torch.lerp(real, fake, torch.rand(8, 1, 1, 1))
        actual = step_with_penalty(ours, our_sgd, *(from_numpy(each.numpy()) for each in batch))
        expected = step_with_penalty(theirs, their_sgd, *batch)
        assert actual == pytest.approx(expected, rel=1e-3, abs=1e-4)
    for key, weight in theirs.state_dict().items():
        np.testing.assert_allclose(to_numpy(ours.get_parameter(key)), weight, atol=1e-4)
