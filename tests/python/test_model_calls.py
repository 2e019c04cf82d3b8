"""What a model takes and gives, and how an _async call reports progress."""

import numpy as np
import pytest
import tiny_onnx as onnx
from bridge import GLib, GTensor, Tensor

# From onnx.proto.
DATA_TYPES = {"int8": 3, "int32": 6, "bool": 9, "uint64": 13}


@pytest.fixture
def identity(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx, "DATA_TYPES", onnx.DATA_TYPES | DATA_TYPES)

    def make(dtype, is_sequence=False):
        x, y = ([onnx.port(name, dtype, [None, None], is_sequence)] for name in "xy")
        path = onnx.write(tmp_path / "model.onnx", x, [onnx.node("Identity", ["x"], "y")], y)
        return GTensor.Model.new_from_file(path)

    return make


@pytest.mark.parametrize(
    ("dtype", "row", "kind"),
    [
        ("int64", [1, 1.5], ValueError),
        ("int64", [float("nan")], ValueError),
        ("int64", [float("inf")], ValueError),
        ("int64", [1j], ValueError),
        ("int64", [np.float32(1.5)], ValueError),
        ("int64", np.array([1.5]), ValueError),
        ("int64", Tensor([1.5]), ValueError),
        ("int64", [2.0**63], OverflowError),
        ("int32", np.array([2**31]), OverflowError),
        ("int8", [np.int64(-129)], OverflowError),
        ("uint64", [-1], OverflowError),
        ("uint8", [-0.5], ValueError),
        ("bool", [2], OverflowError),
        ("bool", [0.5], ValueError),
    ],
)
def test_a_number_that_the_input_cannot_hold(identity, dtype, row, kind):
    with pytest.raises(kind, match=f"input “x”: .* does not fit in {dtype}"):
        identity(dtype).run({"x": [row]})
    with pytest.raises(kind, match="does not fit"):
        identity(dtype, is_sequence=True).run({"x": [[row]]})


@pytest.mark.parametrize(
    ("dtype", "row"),
    [
        ("int64", [2.0, True, -(2**63), 2**63 - 1]),
        ("uint64", [2**64 - 1, -0.0]),
        ("int8", [np.float64(-128), 127]),
        ("bool", [0, 1.0, True]),
    ],
)
def test_whole_numbers_arrive_unchanged(identity, dtype, row):
    assert identity(dtype).run({"x": [row]})["y"].tolist() == [row]


@pytest.mark.parametrize("kind", [Tensor, np.array], ids=["own memory", "NumPy's"])
def test_a_run_sees_its_inputs_as_they_were(identity, kind):
    model, x, results = identity("int64"), kind(np.ones((1000, 1000), "int64").tolist()), []
    model.run_async({"x": x}, callback=lambda _model, result: results.append(result))
    x[...] = 2
    while not results:
        GLib.MainContext.default().iteration(True)
    assert model.run_finish(results[0])["y"].max() == 1


def test_the_forms_of_a_progress_function(identity):
    model, loop, heard = identity("int64"), GLib.MainLoop(), []

    def last_report(*args, **kwargs):
        heard.clear()
        model.run_async({"x": [[1]]}, *args, **kwargs, callback=lambda *_: loop.quit())
        loop.run()
        return heard[-1]

    def with_data(fraction, data):
        heard.append((fraction, data))

    assert last_report(progress=lambda fraction: heard.append(fraction)) == 1
    assert last_report(progress=lambda fraction, scale=100: heard.append(fraction * scale)) == 100
    assert last_report(None, heard.append) == last_report(None, heard.append, None) == 1
    assert last_report(progress=with_data) == (1, None)
    assert last_report(progress=with_data, progress_data=("tag",)) == (1, "tag")
    assert last_report(None, with_data, "tag") == (1, "tag")


@pytest.fixture
def two_ways(tmp_path):
    """Its sum needs sizes that agree, and its other outputs need only a."""
    a, b, *outputs = (onnx.port(x, "float32", ["n"]) for x in ["a", "b", "sum", "minus", "size"])
    nodes = [onnx.node("Add", ["a", "b"], "sum"), onnx.node("Neg", ["a"], "minus")]
    nodes.append(onnx.node("Abs", ["minus"], "size"))
    return onnx.write(tmp_path / "model.onnx", [a, b], nodes, outputs)


def test_chosen_outputs(two_ways):
    whole = GTensor.Model.new_from_file(two_ways)
    part, inputs = whole.select_outputs(["size", "minus"]), {"a": [1, -2], "b": [1, 2, 3]}
    assert list(whole.run({"a": [1], "b": [2]})) == ["sum", "minus", "size"]
    del whole
    outputs = [(name, tensor.tolist()) for name, tensor in part.run_by_name(inputs).items()]
    assert outputs == [("size", [1, 2]), ("minus", [-1, 2])]
    assert [node.get_operator() for node in part.select_outputs("minus").profile(inputs)] == ["Neg"]
    with pytest.raises(Exception, match="no output “sum”; it gives “size”, “minus”"):
        part.select_outputs(["sum"])


def test_sizes_that_disagree_are_named(two_ways):
    model = GTensor.Model.new_from_file(two_ways)
    with pytest.raises(Exception, match="“n” is 2 in “a” but 3 in “b”: Add node “sum”"):
        model.run({"a": [1, 2], "b": [1, 2, 3]})
    # Exporters give one name to sizes that differ, so that alone is no error.
    assert model.run({"a": [1, 2], "b": [1]})["sum"].tolist() == [2, 3]


def test_a_description_cannot_run(two_ways):
    model = GTensor.Model.describe_file(two_ways)
    assert [port.to_string() for port in model.get_inputs()] == ["float32 [n]"] * 2
    for call in (lambda: model.run({"a": [1], "b": [1]}), lambda: model.select_outputs(["sum"])):
        with pytest.raises(Exception, match="only described"):
            call()
