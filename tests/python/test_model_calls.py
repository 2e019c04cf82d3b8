"""What a model takes for its inputs, and how an _async call reports progress."""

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
