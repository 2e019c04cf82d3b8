"""Training against PyTorch, and the example that trains the bundled network."""

import re
import sys

import numpy as np
import onnxruntime
import pytest
import reference_training
import torch
from bridge import GTensor, from_numpy, to_numpy
from fashion_network import make_network
from fashion_onnx import write_onnx
from gi.repository.GTensor import (
    Apply,
    BatchNorm,
    Conv,
    Embedding,
    GroupNorm,
    LayerNorm,
    Linear,
    Optimizer,
    Sequential,
)
from programs import SOURCE, run
from safetensors.torch import load_file, save_file
from torch import nn

import gtensor


def make_mlp():
    return Sequential(
        Linear(784, 256), Apply("relu"), Linear(256, 128), Apply("relu"), Linear(128, 10)
    )


def make_other_layers():
    return Sequential(
        *(
            Embedding(9, 12),
            LayerNorm(12),
            Conv(5, 6, [3], 2, 2, 2),
            GroupNorm(2, 6),
            Apply("tanh"),
        ),
        *(BatchNorm(6, 1e-3, 0.3), Apply("flatten", 1), Linear(36, 10, bias=False)),
    )


def make_their_other_layers():
    return nn.Sequential(
        *(
            nn.Embedding(9, 12),
            nn.LayerNorm(12),
            nn.Conv1d(5, 6, 3, 2, 2, 2),
            nn.GroupNorm(2, 6),
            nn.Tanh(),
        ),
        *(nn.BatchNorm1d(6, 1e-3, 0.3), nn.Flatten(), nn.Linear(36, 10, bias=False)),
    )


NETWORKS = {
    "mlp": (make_mlp, reference_training.make_mlp, lambda: torch.randn(16, 784)),
    "fashion": (
        make_network,
        reference_training.make_fashion_network,
        lambda: torch.randn(8, 1, 56, 56),
    ),
    "others": (make_other_layers, make_their_other_layers, lambda: torch.randint(9, (16, 5))),
}
OPTIMIZERS = {
    "sgd": (
        lambda module: Optimizer.new_sgd(module, 0.002, 0.9, 0.01),
        lambda parameters: torch.optim.SGD(parameters, 0.002, 0.9, weight_decay=0.01),
    ),
    "adamw": (
        lambda module: Optimizer.new_adamw(module, 2e-4),
        lambda parameters: torch.optim.AdamW(parameters, 2e-4),
    ),
}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
    GTensor.Generator.get_default().reseed(0)


@pytest.mark.parametrize("rule", OPTIMIZERS)
@pytest.mark.parametrize("name", NETWORKS)
def test_twenty_steps_follow_pytorch(name, rule, tmp_path):
    make_ours, make_theirs, make_input = NETWORKS[name]
    ours, theirs = make_ours(), make_theirs()
    save_file(theirs.state_dict(), tmp_path / "start.safetensors")
    ours.load_state(GTensor.Archive.new_from_file(tmp_path / "start.safetensors"))
    assert ours.get_parameter_names() == [name for name, _ in theirs.named_parameters()]
    our_rule, their_rule = OPTIMIZERS[rule][0](ours), OPTIMIZERS[rule][1](theirs.parameters())

    batches = [(x, torch.randint(10, (len(x),))) for x in (make_input(), make_input())]
    losses = []
    for x, classes in batches * 10:
        pair = (
            ours(from_numpy(x)).cross_entropy(from_numpy(classes)),
            nn.functional.cross_entropy(theirs(x), classes),
        )
        for loss, optimizer in zip(pair, (our_rule, their_rule), strict=True):
            optimizer.zero_grad()
            loss.backward()
        norm = nn.utils.clip_grad_norm_(theirs.parameters(), 2)
        assert our_rule.clip_grad_norm(2) == pytest.approx(norm.item(), rel=0.02)
        our_rule.step()
        their_rule.step()
        losses.append([loss.item() for loss in pair])
    losses = np.array(losses)
    np.testing.assert_allclose(losses[:, 0], losses[:, 1], rtol=0, atol=1e-3)
    assert losses[-2, 1] < losses[0, 1] - 0.02

    gtensor.save(tmp_path / "end.safetensors", ours.state_dict())
    loaded = make_theirs()
    loaded.load_state_dict(load_file(tmp_path / "end.safetensors"))
    torch.testing.assert_close(loaded.state_dict(), theirs.state_dict(), rtol=1e-2, atol=2e-3)
    expected = loaded.eval()(x).detach()
    np.testing.assert_allclose(to_numpy(ours.eval()(from_numpy(x))), expected, atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rule", OPTIMIZERS)
def test_updates_of_a_large_strided_parameter(rule, dtype):
    theirs = torch.randn(301, 257, dtype=getattr(torch, dtype), requires_grad=True)
    holder = GTensor.Module()
    holder.set_parameter("p", from_numpy(theirs.detach().T).mT)
    our_rule, their_rule = OPTIMIZERS[rule][0](holder), OPTIMIZERS[rule][1]([theirs])
    for _ in range(3):
        theirs.grad = torch.randn_like(theirs)
        holder.p.set_grad(from_numpy(theirs.grad))
        our_rule.step()
        their_rule.step()
    np.testing.assert_allclose(
        to_numpy(holder.p), theirs.detach(), rtol=8 * np.finfo(dtype).eps, atol=np.finfo(dtype).eps
    )


@pytest.mark.parametrize("sizes", [(700, 3), (40, 17, 13, 9), (5, 200, 3)])
def test_batch_norm_gradients_with_a_large_mean(sizes):
    x, weight, gradient = 1000 + torch.randn(sizes), torch.randn(sizes[1]), torch.randn(sizes)
    theirs = [each.double().requires_grad_() for each in (x, weight, weight)]
    ours = [from_numpy(each) for each in (x, weight, weight)]
    for each in ours:
        each.set_requires_grad(True)
    expected = nn.functional.batch_norm(theirs[0], None, None, *theirs[1:], training=True)
    actual = ours[0].batch_norm_training(*ours[1:])[0]
    np.testing.assert_allclose(to_numpy(actual), expected.detach(), atol=1e-5)

    expected.backward(gradient.double())
    actual.backward(from_numpy(gradient))
    for our, their in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(
            to_numpy(our.get_grad()), their.grad, atol=1e-4 * their.grad.abs().max().item()
        )


def test_initial_weights_are_spread_as_pytorchs():
    for ours, theirs in (
        (Linear(100, 2000), nn.Linear(100, 2000)),
        (Conv(8, 2000, (3, 2), groups=2), nn.Conv2d(8, 2000, (3, 2), groups=2)),
        (Embedding(300, 300), nn.Embedding(300, 300)),
    ):
        for name, parameter in theirs.named_parameters():
            quantiles = [0.05, 0.25, 0.75, 0.95]
            expected = np.quantile(parameter.detach(), quantiles)
            actual = np.quantile(to_numpy(ours.get_parameter(name)), quantiles)
            np.testing.assert_allclose(actual, expected, atol=0.15 * expected[-1])


def test_the_onnx_file_computes_what_the_network_does(tmp_path):
    network, x = make_network(), torch.randn(4, 1, 56, 56).numpy()
    network(from_numpy(x))
    write_onnx(network, tmp_path / "model.onnx")
    (expected,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        ["logits"], {"images": x}
    )
    np.testing.assert_allclose(to_numpy(network.eval()(from_numpy(x))), expected, atol=1e-5)


def test_the_example_learns(tmp_path):
    script, path = SOURCE / "examples/python/train_fashion.py", tmp_path / "modèle 1.onnx"
    process = run(sys.executable, script, path, "--steps=40", "--test-images=200")
    assert process.returncode == 0, process.stderr
    assert "100%" in process.stderr
    assert float(re.fullmatch(r"test accuracy: (.*)%\n", process.stdout)[1]) > 40
    assert GTensor.Model.new_from_file(path).get_inputs()[0].get_name() == "images"
