"""Programs of views and writes in place, whose derivatives of three orders must be PyTorch's."""

import random

import numpy as np
import pytest
import torch
from bridge import GLib, GTensor, from_numpy, to_numpy

# What the two libraries spell differently: ours, then PyTorch's.
SPELLINGS = {
    "copy": (lambda a, b: a.copy(b), torch.Tensor.copy_),
    "fill": (lambda a, b: a.fill(b.sum()), lambda a, b: a.fill_(b.sum())),
    "zero": (lambda a, _: a.zero(), lambda a, _: a.zero_()),
    "add": (lambda a, b: a.add_out(b, a), torch.Tensor.add_),
    "mul": (lambda a, b: a.mul_out(b, a), lambda a, b: a.copy_(a.clone() * b)),
    "copy_from": (lambda a, b: a.copy_from(b), torch.Tensor.copy_),
    "stop_gradient": (lambda a, b: b.stop_gradient(a), lambda a, b: a.copy_(b.detach())),
}


def write(name, target, source):
    SPELLINGS[name][isinstance(target, torch.Tensor)](target, source)


def compare(program, *shapes):
    """The program takes leaves and a maker of constants, and returns a list of tensors."""
    outcomes = []
    for make in (from_numpy, torch.tensor):
        rng = np.random.default_rng(0)
        leaves = [make(rng.uniform(-1, 1, shape)) for shape in shapes]
        for leaf in leaves:
            leaf.requires_grad = True

        def weigh(tensors, make=make, rng=rng):
            return sum(
                (each * make(rng.uniform(-1, 1, tuple(each.shape)))).sum() for each in tensors
            )

        results = [*program(*leaves, make), *leaves]
        total = weigh(results)
        total.backward(retain_graph=True)
        found = [total, *(leaf.grad for leaf in leaves)]
        # The square keeps every derivative from being a constant.
        differentiate = (
            GTensor.Tensor.compute_gradients if make is from_numpy else torch.autograd.grad
        )
        for _ in range(3):
            results = differentiate(
                weigh(each.square() for each in results), leaves, create_graph=True
            )
            found += results
        outcomes.append([each.detach() for each in found])
    for ours, theirs in zip(*outcomes, strict=True):
        np.testing.assert_allclose(to_numpy(ours), theirs.numpy(), rtol=1e-9, atol=1e-12)


def random_view(rng, tensor):
    if tensor.ndim == 0:
        return tensor.unsqueeze(0)
    dim, other = rng.randrange(tensor.ndim), rng.randrange(tensor.ndim)
    start = rng.randrange(tensor.shape[dim])
    match rng.randrange(4):
        case 0:
            return tensor.select(dim, start)
        case 1:
            return tensor.narrow(dim, start, rng.randint(1, tensor.shape[dim] - start))
        case 2 if dim != other:
            return tensor.diagonal(0, dim, other)
        case _:
            return tensor.transpose(dim, other)


@pytest.mark.parametrize("seed", range(200))
def test_random_program(seed):
    def program(x, y, make):
        rng = random.Random(seed)
        tensors = [x * y, x.clone(), make(np.ones((3, 4, 3)))]
        for _ in range(25):
            tensor = rng.choice(tensors)
            # Copies, so that no later write reaches what the product saves.
            source = tensor.clone() * rng.choice([*tensors, y]).sum() * 0.1
            match rng.randrange(5):
                case 0 | 1:
                    tensors.append(random_view(rng, tensor))
                case 2:
                    tensors.append(source)
                case _:
                    write(rng.choice([*SPELLINGS]), tensor, source)
        return tensors

    compare(program, (3, 4, 3), (4, 1))


@pytest.mark.parametrize("accumulates", [False, True])
def test_index_put(accumulates):
    def program(x, values, make):
        y = x.clone()
        rows, mask = make(np.array([2, 0])), make(np.arange(12).reshape(4, 3) % 2 == 0)
        for index, value in ((rows, values), (mask, values[0]), ((slice(1, 4, 2), 1), values[:2])):
            if accumulates:
                y[index] += value
            else:
                y[index] = value
        return [y]

    compare(program, (4, 3), (3,))


@pytest.mark.parametrize(("accumulates", "expected"), [(False, [0, 1, 3]), (True, [3, 1, 3])])
def test_a_repeated_index(accumulates, expected):
    values, target = from_numpy(np.ones(3)), from_numpy(np.zeros(3))
    values.requires_grad = True
    target.index_put("?", [from_numpy(np.array([2, 0, 2]))], values, accumulates)
    target.backward(from_numpy(np.array([1.0, 2.0, 3.0])))
    assert values.grad.tolist() == expected


def test_a_write_to_a_result_that_the_operator_made_as_a_view():
    def program(x, y, make):
        heads = x.transpose(1, 2)
        attend = GTensor.Tensor.attention if make is from_numpy else attend_plainly
        result = attend(heads, heads, heads)
        write("mul", result[0, 0], y)
        return [result]

    def attend_plainly(q, k, v):
        return (q @ k.mT / 2).softmax(-1) @ v

    compare(program, (1, 3, 2, 4), (4,))


def test_overlapping_views_follow_a_write():
    def program(x, y, make):
        base = x.clone()
        views = [base.expand(2, 6), base.as_strided([4, 3], [1, 1], 0)]
        write("mul", base[1:4], y)
        return [*views, x[2:].as_strided([2, 2], [1, 1], 3)]

    compare(program, (6,), (3,))


@pytest.mark.skipif(not GTensor.has_dnnl(), reason="built without oneDNN")
def test_layouts_and_dtypes():
    x = from_numpy(np.array([[1.0, 2.0], [3.0, 4.0]]))
    x.requires_grad = True
    opaque = x.cast("float32").to_dnnl()
    square = opaque * opaque
    square += opaque
    square.reshape(4).to_dense().cast("bfloat16").sum().backward()
    assert x.grad.tolist() == [[3, 5], [7, 9]]

    square = opaque * opaque
    opaque.zero()
    with pytest.raises(GLib.Error, match="changed in place"):
        square.sum().backward()
