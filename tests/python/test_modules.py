"""Modules, layers and optimisers as Python has them."""

import gc

import numpy as np
import pytest
from bridge import GTensor, Tensor
from gi.repository import GObject
from gi.repository.GTensor import (
    Apply,
    Archive,
    BatchNorm,
    Conv,
    Dropout,
    Generator,
    Linear,
    Module,
    Optimizer,
    Sequential,
)

import gtensor


class Scaled(Module):
    def __init__(self):
        super().__init__()
        self.inner = Linear(2, 2, bias=False)
        scale = Tensor([2.0])
        scale.set_requires_grad(True)
        self.scale = scale
        self.set_buffer("offset", Tensor([1.0]))

    def forward(self, x, extra=0):
        self.last = self.inner(x) * self.scale
        return self.last + self.offset + extra


def values(module):
    return {name: tensor.tolist() for name, tensor in module.state_dict().items()}


def test_attributes_become_members():
    module = Scaled()
    module.inner.weight = Tensor.eye(2, 2)
    module.offset = Tensor([10.0])
    network = Sequential(module, Apply("leaky_relu", 0.5))
    del module
    gc.collect()
    assert network(Tensor([[1.0, -6.0]])).tolist() == [[12, -1]]
    assert network[0](Tensor([1.0, 1.0]), extra=1).tolist() == [13, 13]
    assert list(network.state_dict()) == ["0.scale", "0.offset", "0.inner.weight"]
    assert list(network.named_parameters()) == ["0.scale", "0.inner.weight"]
    assert (len(network), network[1:].get_child_names()) == (2, ["1"])
    assert not network.eval()[0].inner.training

    network[0].inner = None
    del network[0].scale
    assert network.get_parameter_names() == []
    assert network[0].inner is None
    assert not hasattr(network[0], "scale")


class Masked(Module):
    def forward(self, x, mask):
        return x.masked_fill(mask, 0) + 1, mask


class First(Module):
    def forward(self, x, _mask):
        return x


def test_a_chain_hands_on_several_tensors(fails):
    x, mask = Tensor([-3.0, 2.0]), Tensor([False, True])
    blocks = Sequential(Masked(), Sequential(Masked()))
    assert [each.tolist() for each in blocks(x, mask)] == [[-1, 1], [False, True]]
    assert Sequential(blocks, First(), Apply("relu"))(x, mask).tolist() == [0, 1]
    assert len(Masked().forward_many([x, mask])) == 2
    with fails("ARGUMENT", "GTensorApply takes one tensor, not 2"):
        Sequential(blocks, Apply("relu"))(x, mask)
    with pytest.raises(TypeError, match="mask"):
        blocks(x)


def test_a_subclass_of_a_chain_takes_several_tensors():
    class Negated(Sequential):
        def forward(self, x, mask):
            return -super().forward(x, mask)[0]

    assert Sequential(Negated(Masked()))(Tensor([2.0]), Tensor([False])).tolist() == [-3]


def test_the_mode_is_a_property():
    network, bound, modes = Sequential(Scaled()), Module(training=False), []
    bound.connect("notify::training", lambda *_: modes.append(bound.training))
    network[0].inner.bind_property("training", bound, "training", GObject.BindingFlags.SYNC_CREATE)
    network.eval().eval()
    network.training = True
    network.props.training = False
    assert modes == [True, False, True, False]


def test_a_subclass_keeps_its_own_training():
    class Own(Module):
        training = GObject.Property(type=str)

    module = Own(training="data").eval()
    assert (module.training, module.get_training()) == ("data", False)
    assert Sequential(training=module).get_child_names() == ["training"]


def test_the_learning_rate_is_a_property():
    optimizer, archive, rates = Optimizer.new_sgd(Scaled(), 0.5), Archive.new(), []
    optimizer.save_state(archive)
    optimizer.connect("notify::learning-rate", lambda *_: rates.append(optimizer.learning_rate))
    optimizer.learning_rate = 2
    optimizer.props.learning_rate = 2
    with pytest.raises(ValueError, match="learning_rate"):
        optimizer.learning_rate = -1
    optimizer.load_state(archive)
    assert rates == [2, 0.5]


class Double(GTensor.CustomFunction):
    def do_forward(self, inputs):
        return 2 * inputs[0]

    def do_backward(self, grad, position, inputs, output):
        return 2 * grad


def hook_child(parent):
    parent.inner.hook = parent.forward


def hook_shared_grandchild(parent):
    shared = Linear(2, 2)
    shared.hook = parent.forward
    parent.left, parent.right = Sequential(shared, shared), Sequential.new([shared])


def keep_optimizer(parent):
    parent.inner.optimizer = Optimizer.new_adamw(parent)
    parent.inner.optimizer.owner = parent


def keep_result_of_own_function(parent):
    parent.function = Double()
    parent.function.owner = parent
    parent.loss = parent.function.apply([parent.inner.weight]).sum()
    parent.loss.backward()


@pytest.mark.parametrize(
    "tie", [hook_child, hook_shared_grandchild, keep_optimizer, keep_result_of_own_function]
)
def test_a_cycle_is_collected(tie):
    gc.collect()
    before = GTensor.get_used_memory()
    tie(Scaled())
    gc.collect()
    assert GTensor.get_used_memory() == before


def test_children_last_while_only_c_holds_their_parent():
    network = Sequential(Sequential(Scaled()))
    network[0][0].hook = network.forward
    expected = network([1.0, 2.0]).tolist()
    holder = GTensor.IValue.new_foreign(network)
    del network
    gc.collect()
    assert holder.get_foreign()([1.0, 2.0]).tolist() == expected
    assert holder.get_foreign()[0][0].hook([1.0, 2.0]).tolist() == expected


def test_a_child_goes_with_its_last_name():
    before, parent = GTensor.get_used_memory(), Module()
    parent.first = parent.second = Linear(99, 99)
    del parent.first
    assert parent.get_parameter_names() == ["second.weight", "second.bias"]
    parent.set_buffer("second", None)
    assert GTensor.get_used_memory() <= before


def test_an_array_as_the_input():
    class Rectified(Module):
        def forward(self, x):
            return x.relu()

    layer, x = Linear(2, 1), np.array([[1, -2]], np.float32)
    layer.load_state_dict({"weight": [[3.0, 1.0]], "bias": [0.5]})
    for given in (x, x.astype(np.float64), x.tolist()):
        assert layer(given).tolist() == Sequential(layer).forward(given).tolist() == [[1.5]]
    assert Rectified()(x).tolist() == [[1, 0]]
    with pytest.raises(TypeError, match="str"):
        layer("text")


def test_mistakes_with_attributes():
    class Early(Module):
        def __init__(self):
            self.layer = Linear(1, 1)

    module = Scaled()
    with pytest.raises(TypeError, match="use a Sequential"):
        module.layers = [Linear(1, 1)]
    with pytest.raises(TypeError, match="cannot be a int"):
        module.scale = 3
    with pytest.raises(ValueError, match="cannot contain itself"):
        module.inner.owner = module
    with pytest.raises(ValueError, match="missing"):
        Sequential.new([None])
    with pytest.raises(TypeError, match=r"\(3, 3\)"):
        Conv(1, 1, 3)
    with pytest.raises(RuntimeError, match="init"):
        Early()
    with pytest.raises(NotImplementedError, match="does not implement"):
        Module()(Tensor([1.0]))


def test_a_layer_can_be_extended():
    class Doubled(Linear):
        def __init__(self):
            super().__init__(1, 1)
            self.load_state_dict({"weight": [[3.0]], "bias": [1.0]})

        def forward(self, x):
            return 2 * super().forward(x)

    class Negated(Doubled):
        def do_forward(self, x):
            return -Doubled.do_forward(self, x)

    assert Sequential(Doubled(), Negated())(Tensor([1.0])).tolist() == [-50]
    assert Negated()(Tensor([1.0])).tolist() == [-8]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (lambda x: 1 / 0, ZeroDivisionError),
        (lambda x: x[9], IndexError),
        (lambda x: None, TypeError),
    ],
)
def test_exceptions_pass_through_modules_in_c(body, kind, capfd):
    class Broken(Module):
        def forward(self, x):
            return body(x)

    with pytest.raises(kind):
        Sequential(Sequential(Broken()))(Tensor([1.0]))
    with pytest.raises(ValueError, match="does not match"):
        Linear(2, 2)(Tensor([1.0]))
    assert capfd.readouterr().err == ""


def test_dropout():
    Generator.get_default().reseed(0)
    dropout, x = Dropout(0.75), Tensor.ones(10_000)
    assert set(dropout(x).tolist()) == {0, 4}
    assert float(dropout(x).mean()) == pytest.approx(1, abs=0.06)
    assert not Dropout(1)(x).any()
    assert dropout.eval()(x) is x


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"1.bias": None}, "lacks “1.bias”"),
        ({"extra": [1.0]}, "unexpected “extra”"),
        ({"1.bias": [1.0]}, r"“1.bias” has sizes \[1\] in the archive, but must have \[2\]"),
        ({"1.bias": [1, 2]}, "“1.bias” is int64"),
    ],
)
def test_a_failed_load_changes_nothing(change, text):
    source, target = (Sequential(Linear(2, 2), Linear(2, 2)) for _ in range(2))
    before = values(target)
    state = {
        name: value for name, value in (source.state_dict() | change).items() if value is not None
    }
    with pytest.raises(Exception, match=text):
        target.load_state_dict(state)
    assert values(target) == before


def test_checkpoints_as_others_save_them():
    network = Sequential(Linear(1, 1, bias=False), BatchNorm(1), Linear(1, 1, bias=False))
    network[2].weight = network[0].weight
    state = {name: Tensor.full(t.shape, 3, "bfloat16") for name, t in network.state_dict().items()}
    del state["0.weight"], state["1.num_batches_tracked"]
    network.load_state_dict(state)
    assert (network[0].weight.item(), network[0].weight.dtype) == (3, GTensor.DType.FLOAT32)


def train(network, optimizer):
    for _ in range(3):
        optimizer.zero_grad()
        network(Tensor.randn([8, 2])).mse_loss(Tensor.ones([8, 1])).backward()
        optimizer.step()
    return values(network)


@pytest.mark.parametrize(
    "make", [Optimizer.new_adamw, lambda module, rate: Optimizer.new_sgd(module, rate, 0.9)]
)
def test_training_resumes_exactly(make, tmp_path):
    first, second = (
        Sequential(Linear(2, 5), BatchNorm(5), Dropout(), Linear(5, 1)) for _ in range(2)
    )
    for network in (first, second):
        network[0].bias.set_requires_grad(False)
    original, resumed, archive = make(first, 0.1 / 3), make(second, 1), Archive.new()
    early = train(first, original)
    first.save_state(archive)
    original.save_state(archive)
    random_state = Generator.get_default().get_state()
    late = train(first, original)
    archive.save_to_file(tmp_path / "checkpoint", GTensor.ArchiveFormat.AUTO)

    archive = Archive.new_from_file(tmp_path / "checkpoint")
    second.load_state(archive)
    resumed.load_state(archive)
    Generator.get_default().set_state(*random_state)
    assert train(second, resumed) == late != early
    assert late["0.bias"] == early["0.bias"]


VERSION_1 = {
    "version": "1",
    "kind": "sgd",
    "learning_rate": "0.5",
    "momentum": "0.25",
    "weight_decay": "0",
}


def load_version_1(path, optimizer, settings=(), **tensors):
    tensors = {"step": 7, "momentum_buffer": [8.0]} | tensors
    gtensor.save(
        path,
        {f"optimizer.state.p.{key}": value for key, value in tensors.items() if value is not None},
        metadata={
            f"gtensor.optimizer.{key}": text for key, text in (VERSION_1 | dict(settings)).items()
        },
    )
    optimizer.load_state(Archive.new_from_file(path))


def test_version_1_of_the_optimizers_format(tmp_path):
    holder, path = Module(), tmp_path / "state"
    holder.set_parameter("p", Tensor([10.0]))
    optimizer = Optimizer.new_sgd(holder, 1)
    for change, text in (
        ({"settings": {"version": "2"}}, "is “2”"),
        ({"settings": {"momentum": "0,25"}}, "no number"),
        ({"settings": {"learning_rate": "nan"}}, "learning_rate"),
        ({"step": -1}, "-1 steps"),
        ({"step": None}, "lacks “optimizer.state.p.step”"),
        ({"momentum_buffer": None}, "p.momentum_buffer"),
        ({"momentum_buffer": [1.0, 2.0]}, "sizes"),
        ({"exp_avg": [1.0]}, "unexpected"),
    ):
        with pytest.raises(Exception, match=text):
            load_version_1(path, optimizer, **change)
        assert optimizer.get_learning_rate() == 1

    load_version_1(path, optimizer)
    holder.p.set_grad(Tensor([2.0]))
    optimizer.step()
    assert holder.p.item() == 10 - 0.5 * (0.25 * 8 + 2)


def test_a_step_leaves_no_memory_behind():
    network = Sequential(Linear(2, 300), BatchNorm(300), Apply("relu"), Linear(300, 1))
    optimizer = Optimizer.new_adamw(network)
    used = [(train(network, optimizer), GTensor.get_used_memory())[1] for _ in range(5)]
    assert used[1] == used[-1]
