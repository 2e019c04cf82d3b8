"""Tensors as Python objects. tests/peers/test_python.py runs these on the current PyGObject too."""

import copy
import inspect
import operator
import pickle
import re
import sys
import threading

import numpy as np
import pytest
from bridge import DTYPES, DType, GLib, GTensor, Tensor
from programs import SOURCE, run

import gtensor

A, B = np.int32([[7, -3], [2, 5]]), np.int32([[2, 1], [3, 2]])
SIGNS = [
    "add",
    "sub",
    "mul",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
]


def assert_same(tensor, expected):
    assert isinstance(tensor, Tensor)
    np.testing.assert_array_equal(np.asarray(tensor), expected, strict=True)


@pytest.mark.parametrize("name", [*SIGNS, "eq", "ne", "lt", "le", "gt", "ge"])
def test_binary_signs(name):
    sign = getattr(operator, name)
    assert_same(sign(Tensor(A), Tensor(B)), sign(A, B))
    assert_same(sign(Tensor(A), B), sign(A, B))
    if name != "matmul":
        assert_same(sign(Tensor(A), 2), sign(A, 2))
        assert_same(sign(2, Tensor(B)), sign(2, B))
        assert_same(sign(np.int32(2), Tensor(B)), sign(2, B))


@pytest.mark.parametrize("name", SIGNS)
def test_signs_in_place(name):
    base = Tensor([A, A])
    view = base[1]
    assert getattr(operator, "i" + name.strip("_"))(view, Tensor(B)) is view
    assert_same(base, np.stack([A, getattr(operator, name)(A, B)]))


def test_other_signs():
    x, floats = Tensor(A), Tensor([1.0, 4.0])
    for sign in (operator.neg, operator.pos, operator.invert, abs):
        assert_same(sign(x), sign(A))
    assert [part.tolist() for part in divmod(x, 3)] == [part.tolist() for part in divmod(A, 3)]
    floats /= 2
    assert (2 / floats).tolist() == [4, 1]
    assert (floats * 1j).tolist() == [0.5j, 2j]
    x += x.T
    assert_same(x, A + A.T)
    with pytest.raises(TypeError, match="cannot go into"):
        x /= 2


def test_foreign_operands():
    class Other:
        def __radd__(self, _tensor):
            return "theirs"

    x = Tensor([1, 2])
    assert x + Other() == "theirs"
    assert (x == "text", x != None, "text" in x, 2 in x) == (False, True, False, True)  # noqa: E711
    assert type(np.arange(2) + x) is np.ndarray
    with pytest.raises(TypeError, match="unsupported operand"):
        x -= None


def test_numbers_keep_their_value():
    assert (Tensor([1], "uint64") + 2**63).item() == 2**63 + 1
    assert (Tensor([1], "float64") * 10**30).item() == 1e30
    assert (Tensor([0], "float64") + [0.1]).item() == 0.1  # noqa: RUF005
    assert Tensor.full(1, 2**64 - 1, "uint64").item() == 2**64 - 1
    with pytest.raises(OverflowError, match="does not fit in int64"):
        Tensor([1]) + 2**63


def test_arguments():
    x = Tensor.arange(6.0).reshape(2, 3)
    assert x.sum().item() == 15
    assert x.sum(1).tolist() == x.sum(dims=[np.int64(1)]).tolist() == [3, 12]
    assert x.sum((0, 1), keepdim=True).shape == (1, 1)
    assert x.reshape(Tensor([3, 2])).shape == x.reshape(np.array([3, 2])).shape == (3, 2)
    assert x.clip(max=1).max().item() == 1
    assert Tensor.cat([x[0], [9]]).tolist() == [0, 1, 2, 9]
    assert x[0].pad([1, 0], "reflect").tolist() == [1, 0, 1, 2]
    assert [part.tolist() for part in x[1].topk(1)] == [[5], [2]]
    assert Tensor.rand(3, generator=GTensor.Generator.new(1)).equal(
        Tensor.rand(3, None, None, GTensor.Generator.new(1))
    )
    assert str(inspect.signature(x.topk)) == "(k, dim=-1, largest=True)"


def test_every_operator_has_a_signature():
    for name in GTensor.list_operators():
        declared = re.findall(r"(\w+): ", GTensor.get_operator_signature(name))
        assert list(inspect.signature(getattr(Tensor, name)).parameters) == declared


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda x: x.sum(0, 1), TypeError, "'keepdim' must be True or False"),
        (lambda x: x.sum(axis=0), TypeError, "no argument 'axis'"),
        (lambda x: x.sum(0, dims=0), TypeError, "'dims' twice"),
        (lambda x: x.sum(0.5), TypeError, "'dims' must be an integer or"),
        (lambda x: x.relu(1), TypeError, "at most 0"),
        (lambda x: x.add(), TypeError, "needs the argument 'other'"),
        (lambda x: x.add("1"), TypeError, "'other' must be a tensor"),
        (lambda x: x.unsqueeze(2**64), OverflowError, "too"),
        (lambda x: x.cast("float8"), ValueError, "'float8' is not a valid DType"),
        (lambda x: x.bernoulli(x), TypeError, "must be a Generator"),
        (lambda x: Tensor.zeros(2, 3), TypeError, "'dtype' must be a DType"),
        (lambda x: x + Tensor.__new__(Tensor), TypeError, "__init__"),
        (lambda x: x[0.5], IndexError, "not 0.5"),
        (lambda x: x["a"], IndexError, "not 'a'"),
        (lambda x: x[2**70], IndexError, "cannot fit"),
        (lambda x: x[::0], ValueError, "zero"),
        (lambda x: operator.setitem(x, 0, "a"), TypeError, "cannot hold 'a'"),
        (lambda x: operator.delitem(x, 0), TypeError, "cannot be deleted"),
    ],
)
def test_wrong_arguments(call, kind, text):
    with pytest.raises(kind, match=text):
        call(Tensor([1.0, 2.0]))


@pytest.mark.parametrize(
    "key",
    [
        1,
        -1,
        (),
        ...,
        None,
        True,
        [],
        [1, 0],
        np.int8(1),
        np.s_[1:, ::-1],
        np.s_[..., None, -2],
        np.s_[[0, 1], :, [3, 0]],
        np.s_[:, [True, False, True]],
        np.s_[-(10**30) : 10**30],
    ],
    ids=repr,
)
def test_indexing(key):
    array = np.arange(24).reshape(2, 3, 4)
    x = Tensor(array)
    assert_same(x[key], array[key])
    assert x[key].is_alias_of(x) == np.shares_memory(array[key], array)
    x[key] += 100
    array[key] += 100
    assert_same(x, array)


def test_attributes_and_conversions():
    x = Tensor(A)
    assert (x.shape, x.ndim, x.size, len(x)) == ((2, 2), 2, 4, 2)
    assert (x.dtype, x.device, f"{x.dtype}", repr(x.dtype)) == (
        DType.INT32,
        GTensor.Device.CPU,
        "int32",
        "DType.INT32",
    )
    assert_same(x[None].mT, A.T[None])
    assert [row.tolist() for row in reversed(x)] == A[::-1].tolist()
    assert (bool(x[0, 0]), int(Tensor(-2.5)), float(x[1, 0]), complex(x[1, 1])) == (True, -2, 2, 5)
    assert "abc"[x[1, 0]] == "c"
    assert (repr(x[0]), f"{x[0, 0]:03d}") == ("tensor([ 7, -3], dtype=int32)", "007")
    assert {x: 1, Tensor(A): 2}[x] == 1
    assert sys.getsizeof(Tensor.zeros(1000)) - sys.getsizeof(Tensor()) == 4000
    assert x.__array_namespace__() is gtensor
    assert x.to_device(x.device) is x


@pytest.mark.parametrize("name", [*DTYPES, "bfloat16"])
def test_lists_of_every_dtype(name):
    expected = np.array([[0, 1, 3], [2, 0, 100]]).astype(name.replace("bfloat16", "float32"))
    x = Tensor(expected.tolist(), name)
    assert (str(x.dtype), repr(x.T.tolist())) == (name, repr(expected.T.tolist()))
    assert repr([x[1, 2].item(), x[1, 2].tolist()]) == repr([expected[1, 2].item()] * 2)
    assert x[:, :0].tolist() == [[], []]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (True, np.array(True)),
        ([], np.zeros(0, np.float32)),
        ([[], []], np.zeros((2, 0), np.float32)),
        ([True, 2], np.array([1, 2])),
        ([(1, 2.5)], np.float32([[1, 2.5]])),
        ([1, 2j], np.complex64([1, 2j])),
        ([range(2)], np.array([[0, 1]])),
        ([2**63 - 1], np.array([2**63 - 1])),
        (np.float64(0.1), np.array(0.1)),
        ([np.int8(1), np.int16(2)], np.int16([1, 2])),
        ([Tensor([1, 2]), np.arange(2), [3, 4]], np.array([[1, 2], [0, 1], [3, 4]])),
    ],
    ids=repr,
)
def test_construction(data, expected):
    assert_same(gtensor.asarray(data), expected)
    assert gtensor.asarray(data).get_storage().is_writable()


def endless():
    nest = []
    nest += [nest] * 1000
    return nest


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: Tensor([[1, 2], [3]]), ValueError, "both 1 and 2"),
        (lambda: Tensor([1, [2]]), ValueError, "sizes"),
        (lambda: Tensor(endless()), ValueError, "16 deep"),
        (lambda: Tensor(["1"]), TypeError, "of a str"),
        (lambda: Tensor([None]), TypeError, "of a NoneType"),
        (lambda: Tensor([300], "uint8"), OverflowError, "300 does not fit in uint8"),
        (lambda: Tensor([1j], "float32"), TypeError, "complex"),
        (lambda: Tensor([1], float), TypeError, "not a DType"),
        (lambda: gtensor.asarray([1], copy=False), ValueError, "without a copy"),
        (lambda: gtensor.asarray(1, device="cuda"), ValueError, "not a device"),
        (lambda: bool(Tensor(A)), ValueError, "not one number"),
        (lambda: float(Tensor([])), ValueError, "not one number"),
        (lambda: iter(Tensor(1)), TypeError, "no length"),
        (lambda: operator.index(Tensor(1.0)), TypeError, "index"),
        (lambda: Tensor([1]).T, ValueError, "matrix"),
        (lambda: Tensor().shape, ValueError, "undefined"),
        (lambda: Tensor().item(), ValueError, "undefined"),
        (lambda: Tensor(A) + Tensor([1, 2, 3]), ValueError, "do not broadcast"),
        (lambda: Tensor(A).get_size(2), IndexError, "dimension 2"),
        (lambda: Tensor([1.0]) & 1, TypeError, "float32 is not supported"),
        (lambda: Tensor.empty(2**55), MemoryError, "cannot allocate"),
        (lambda: Tensor.new_from_ints([1], [2], DType.INT8), ValueError, "do not hold"),
        (lambda: GTensor.get_operator_signature("nothing"), KeyError, "nothing"),
        (lambda: Tensor(A).to_sparse_coo().relu(), TypeError, "to_dense"),
        (lambda: gtensor.load(SOURCE / "nothing"), FileNotFoundError, "nothing"),
        (lambda: GTensor.Model.new_from_file(SOURCE / "README.md"), ValueError, "README"),
    ],
)
def test_errors_are_of_both_kinds(call, kind, text):
    with pytest.raises(kind, match=text) as caught:
        call()
    error, unpickled = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, GLib.Error)
    assert (type(unpickled), vars(unpickled)) == (type(error), vars(error))
    assert getattr(unpickled, "errno", None) == getattr(error, "errno", None)


def test_copies():
    x = Tensor(A)
    shallow, (first, second) = copy.copy(x), copy.deepcopy([x, x])
    x[...] = 0
    assert first is second
    assert_same(shallow, A)
    assert_same(first, A)


def test_calls_leak_nothing():
    x, index = Tensor(A), Tensor([0])

    def counts():
        return [sys.getrefcount(x), x.__grefcount__, index.__grefcount__, GTensor.get_used_memory()]

    before = counts()
    for _ in range(3):
        x += 0
        x[index] = x.contiguous()[index]
        assert (
            len([*Tensor.broadcast_tensors([x, x]), *x.topk(1), memoryview(x), x.__dlpack__()]) == 6
        )
        with pytest.raises(TypeError):
            Tensor.cat([x, index, "text"])
    assert counts() == before
    assert (x + x).__grefcount__ == 1


def test_a_result_keeps_its_identity():
    result = Tensor(A) + 1
    result.note = "kept"
    value = GTensor.IValue.new_tensor(result)
    assert result.contiguous() is result
    assert value.get_tensor() is result
    assert value.get_tensor().note == "kept"


def test_a_large_call_lets_other_threads_run():
    """With no switching on a timer, the other thread runs only if the GIL is given up."""
    x, ticks, is_done = Tensor.ones(1 << 20), [], threading.Event()

    def tick():
        while not is_done.wait(1e-4):
            ticks.append(1)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    thread.start()
    sys.setswitchinterval(1000)
    try:
        ticks.clear()
        for _ in range(100_000):
            x *= x
            if ticks:
                break
        assert ticks
    finally:
        sys.setswitchinterval(interval)
        is_done.set()
        thread.join()


def test_importing_loads_little():
    script = "import sys, gi.repository.GTensor; print(*sys.modules)"
    modules = set(run(sys.executable, "-c", script).stdout.split())
    assert "_gtensor.tensor" in modules
    assert not modules & {"numpy", "gtensor", "_gtensor.values", "_gtensor.files"}


def test_a_port_shows_its_name_and_type():
    model = GTensor.Model.new_from_file(SOURCE / "examples/data/fashion/model.onnx")
    assert repr(model.get_inputs()) == "[<Port images: float32 [batch, 1, 56, 56]>]"


@pytest.mark.parametrize(
    "call",
    [
        lambda x: GTensor.result_type(x),
        lambda x: GTensor.CustomFunction().apply(x),
        lambda x: x.sum().compute_gradients(x),
        lambda x: GTensor.result_type(tensors=x),
    ],
)
def test_a_tensor_is_no_list_of_tensors(call):
    with pytest.raises(TypeError, match="must be a list, not a Tensor"):
        call(gtensor.ones(2))


def test_items_that_are_made_on_demand_last_through_the_call():
    class Numbers:
        def __len__(self):
            return 50

        def __getitem__(self, index):
            return GTensor.IValue.new_int(range(50)[index])

    assert GTensor.IValue.new_tuple(Numbers()).to_native() == tuple(range(50))
