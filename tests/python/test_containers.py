"""Values, archives and models as Python objects. tests/peers/test_python.py runs these again."""

import asyncio
import copy
import os
import weakref
from collections.abc import Mapping

import gi
import numpy as np
import pytest
from bridge import DType, GLib, GTensor, Tensor
from gi.repository import Gio
from programs import SOURCE

import gtensor

IValue, Tag = GTensor.IValue, GTensor.Tag
MODEL = SOURCE / "examples/data/fashion/model.onnx"
IMAGES = np.random.default_rng(0).random((2, 1, 56, 56), np.float32)


@pytest.mark.parametrize(
    ("native", "tag"),
    [
        (None, Tag.NONE),
        (False, Tag.BOOL),
        (-(2**63), Tag.INT),
        (0.1, Tag.DOUBLE),
        (1 - 2j, Tag.COMPLEX),
        ("é", Tag.STRING),
        (b"", Tag.BLOB),
        (b"a\0b", Tag.BLOB),
        (GTensor.Device.CPU, Tag.DEVICE),
        (DType.INT8, Tag.ENUM),
        ((1, ("a", None)), Tag.TUPLE),
        ([], Tag.LIST),
        ({"b": [1.5], 2: {}}, Tag.DICT),
        ({1, 2}, Tag.FOREIGN),
        (GTensor.Generator.new(1), Tag.GENERATOR),
    ],
    ids=lambda each: type(each).__name__,
)
def test_round_trips(native, tag):
    value = IValue.from_native(native)
    assert (value.get_tag(), repr(value.to_native())) == (tag, repr(native))
    assert value == native


def test_arrays_are_shared():
    array = np.zeros(2)
    value = IValue.from_native([array, np.int8(3)])
    value[0] += 1
    assert (array.tolist(), value[1]) == ([1, 1], 3)


def test_sharing_and_cycles_survive():
    inner = []
    nest = [inner, inner]
    nest.append((nest,))
    for _ in range(60):
        inner = (inner, inner)
    nest.append(inner)
    value = IValue.from_native(nest)
    back = value.to_native()
    value.remove_all()
    assert (back[0] is back[1], back[2][0] is back, back[3][0] is back[3][1]) == (True,) * 3


def test_a_list():
    value = IValue.from_native([1, "two", [3]])
    value[0] = 5
    value[-1].append(4)
    value.insert_item(0, None)
    del value[2]
    assert (len(value), list(value), value[::-2]) == (3, [None, 5, [3, 4]], [[3, 4], None])
    assert (5 in value, 6 in value, repr(value)) == (True, False, "IValue([None, 5, [3, 4]])")
    with pytest.raises(IndexError):
        value[3]
    with pytest.raises(TypeError):
        hash(value)
    with pytest.raises(TypeError):
        IValue.new_list(Tag.INT, []).append("text")


def test_a_dict():
    value = IValue.from_native({"b": 1, "a": 2})
    value["c"] = 3
    del value["b"]
    assert (dict(value), list(value), value.items()) == (
        {"a": 2, "c": 3},
        ["a", "c"],
        [("a", 2), ("c", 3)],
    )
    assert ("a" in value, value.get("b", 0)) == (True, 0)
    with pytest.raises(KeyError, match='"b"'):
        value["b"]
    shallow, deep = copy.copy(value), copy.deepcopy(value)
    value.remove_all()
    assert (bool(shallow), bool(deep)) == (False, True)


def test_values_as_keys():
    assert {(1, "a"): "found"}[IValue.from_native((1, "a"))] == "found"
    assert IValue.new_int(1) != IValue.new_int(2)
    assert [bool(IValue.from_native(each)) for each in (0, "", None, 1, Tensor([0, 0]))] == [
        False
    ] * 3 + [True] * 2
    with pytest.raises(ValueError, match="NUL"):
        IValue.from_native("a\0b")


@pytest.mark.parametrize(
    "spell", [str, bytes, lambda path: path, lambda path: Gio.File.new_for_path(str(path))]
)
def test_load_and_save(tmp_path, spell):
    gtensor.save(spell(tmp_path / "é one.npy"), IMAGES.T)
    np.testing.assert_array_equal(np.load(tmp_path / "é one.npy"), IMAGES.T)
    np.testing.assert_array_equal(gtensor.load(spell(tmp_path / "é one.npy")), IMAGES.T)

    gtensor.save(spell(tmp_path / "two.npz"), {"b": Tensor([1]), "a": [0.5]})
    loaded = gtensor.load(spell(tmp_path / "two.npz"))
    assert (type(loaded), [(name, each.item()) for name, each in loaded.items()]) == (
        dict,
        [("b", 1), ("a", 0.5)],
    )


def test_an_archive_is_a_mapping(tmp_path):
    path = tmp_path / "weights.safetensors"
    gtensor.save(path, {"w": [1, 2]}, metadata={"epoch": "3"})
    for value, metadata in [({"w": "text"}, None), ({1: [1]}, None), ({"w": [3]}, {"epoch": 4})]:
        with pytest.raises(TypeError):
            gtensor.save(path, value, metadata=metadata)

    archive = GTensor.Archive.new_from_file(path)
    assert isinstance(archive, Mapping)
    assert (len(archive), "w" in archive, 1 in archive, archive.get("v")) == (1, True, False, None)
    assert [(name, tensor.tolist()) for name, tensor in archive.items()] == [("w", [1, 2])]
    assert archive.get_metadata() == {"epoch": "3"}
    with pytest.raises(KeyError, match="“v”"):
        archive["v"]


def test_a_model_takes_any_array():
    model = GTensor.Model.new_from_file(MODEL)
    expected, _maps = model.run_values({"images": Tensor(IMAGES)})
    for images in (Tensor(IMAGES), IMAGES, IMAGES.tolist()):
        outputs = model.run({"images": images})
        assert list(outputs) == ["logits", "maps"]
        assert outputs["logits"].equal(expected.get_tensor())
    assert model.profile({"images": IMAGES})
    with pytest.raises(KeyError, match="images"):
        model.run({"pictures": [1]})
    with pytest.raises(TypeError, match="float64"):
        model.run({"images": IMAGES.astype(float)})
    with pytest.raises(TypeError, match="mapping"):
        model.run(IMAGES)


def test_a_model_keeps_no_input():
    model, images = GTensor.Model.new_from_file(MODEL), Tensor(IMAGES)
    alive = weakref.ref(images)
    model.run({"images": images})
    del images
    assert alive() is None


def test_a_model_runs_on_a_thread():
    model, results = GTensor.Model.new_from_file(MODEL), []
    model.run_async({"images": IMAGES}, callback=lambda _model, result: results.append(result))
    while not results:
        GLib.MainContext.default().iteration(True)
    assert model.run_finish(results[0])["logits"].equal(model.run({"images": IMAGES})["logits"])


@pytest.mark.skipif(gi.version_info < (3, 50), reason="this PyGObject has no asyncio support")
def test_async_calls_can_be_awaited():
    from gi.events import GLibEventLoop

    async def main():
        with pytest.raises(FileNotFoundError):
            await GTensor.Model.new_from_gfile_async(Gio.File.new_for_path(f"{MODEL}.missing"))
        with pytest.raises(FileNotFoundError):
            missing = Gio.File.new_for_path(f"{MODEL}.missing")
            await GTensor.quantize_model_async(missing, missing, GTensor.WeightType.Q8_0)
        model = await GTensor.Model.new_from_gfile_async(Gio.File.new_for_path(str(MODEL)))
        waiting = GTensor.Future().wait_async(cancellable := Gio.Cancellable())
        waiting.cancel()
        await asyncio.sleep(0)
        assert cancellable.is_cancelled()
        return await model.run_async({"images": IMAGES})

    with asyncio.Runner(loop_factory=lambda: GLibEventLoop(GLib.MainContext.default())) as runner:
        assert runner.run(main())["logits"].shape == (2, 10)


def test_only_a_mapped_tensor_follows_its_file(tmp_path):
    path = tmp_path / "x.npy"
    gtensor.save(path, Tensor([1], "uint8"))
    tensors = [
        gtensor.load(path),
        gtensor.load(path, mapped=True),
        gtensor.load(Gio.File.new_for_path(str(path)), mapped=True),
        GTensor.Archive.new_mapped(path)["arr_0"],
    ]
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\2")
    assert [tensor.item() for tensor in tensors] == [1, 2, 2, 2]
    with pytest.raises(ValueError, match="only a local file"):
        gtensor.load(Gio.File.new_for_uri("resource:///x.npy"), mapped=True)
