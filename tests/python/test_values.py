"""The value model through PyGObject."""

import sys
import threading
import weakref

import numpy as np
import pytest
from bridge import DType, GLib, GTensor, Layout, Tensor, from_numpy, to_numpy
from gi.repository import Gio, GObject
from programs import SOURCE, run

Future, IValue, Tag = GTensor.Future, GTensor.IValue, GTensor.Tag
box = IValue.new_from_gvalue


def vector(*values):
    return from_numpy(np.float32(values))


def finish(start, end, cancellable=None):
    """Runs the main loop until an asynchronous call ends, and gives its outcome."""
    results = []
    start(cancellable, lambda _source, result: results.append((result, threading.get_ident())))
    while not results:
        GLib.MainContext.default().iteration(True)
    assert results[0][1] == threading.get_ident()
    return end(results[0][0])


def test_plain_data(fails):
    assert IValue().is_none()
    assert IValue.new_int(2**62 + 1).get_int() == 2**62 + 1
    assert IValue.new_complex(1, -2).get_complex() == (1, -2)
    assert IValue.new_device(GTensor.Device.CPU).get_device() == GTensor.Device.CPU
    member = IValue.new_enum("Colour", "red", 3)
    assert (member.get_type_name(), member.get_enum()) == ("Colour", ("red", 3))
    assert IValue.new_blob("text", GLib.Bytes.new(b"abc")).get_blob().get_data() == b"abc"
    assert IValue.new_capsule(1234, None).get_capsule() == 1234
    with fails("TYPE", "expected Double, got Int"):
        IValue.new_int(1).get_double()


@pytest.mark.parametrize("plain", [True, 7, 0.1, "é"])
def test_python_values_convert(plain):
    assert box(plain).to_gvalue() == plain
    assert box(plain).to_string() == repr(plain).replace("'", '"')


def test_any_object_is_a_foreign():
    class Thing:
        pass

    thing = Thing()
    value, alive = box(thing), weakref.ref(thing)
    assert value.get_tag() == Tag.FOREIGN
    assert value.is_same(box(thing))
    del thing
    assert value.to_gvalue() is alive()
    del value
    assert alive() is None


def test_containers(fails):
    tensor = vector(1, 2)
    table = IValue.new_dict(Tag.STRING, Tag.ANY)
    table.put(box("b"), IValue.new_list(Tag.TENSOR, [box(tensor)]))
    table.put(box("a"), IValue.new_tuple([]))
    assert [key.get_string() for key in table.get_keys()] == ["b", "a"]
    assert [value.get_length() for value in table.get_elements()] == [1, 0]
    assert table.lookup(box("b")).get_item(-1).get_tensor() is tensor
    assert [value.__grefcount__ for value in table.get_sub_values()] == [1] * 6
    assert not table.deepcopy().overlaps(table)
    with fails("ARGUMENT", "item 0"):
        IValue.new_tuple([None])


def test_variants():
    variant = GLib.Variant("a{sv}", {"sizes": GLib.Variant("ax", [2, 3])})
    assert IValue.new_from_variant(variant).to_string() == '{"sizes": [2, 3]}'
    assert IValue.new_from_variant(variant).to_variant() == variant


def test_weak_value_outlives_the_python_object():
    value = box(vector(1, 2))
    weak = GTensor.WeakIValue.new(value)
    assert weak.lock().get_tensor().to_doubles() == [1, 2]
    del value
    assert weak.lock().is_none()


def test_alias_set_and_map():
    tensor = vector(1, 2)
    view = tensor.narrow(0, 1, 1)
    members, names = GTensor.AliasSet(), GTensor.AliasMap()
    assert tensor.is_alias_of(view)
    assert [members.add(box(t)) for t in (tensor, view, tensor.clone())] == [True, False, True]
    names.put(box(tensor), box("weights"))
    assert names.lookup(box(view)).get_string() == "weights"
    assert names.lookup(box(tensor.clone())) is None


def test_quantizer_agrees_with_numpy():
    reals = np.random.default_rng(0).normal(0, 9, (5, 3)).astype(np.float32)
    scales, zero_points = np.float32([0.05, 0.5, 2]), [0, -5, 100]
    quantizer = GTensor.Quantizer.new_per_channel(scales.tolist(), zero_points, 1, DType.INT8)
    expected = np.clip(np.rint(reals / scales) + zero_points, -128, 127)
    integers = box(quantizer).get_quantizer().quantize(from_numpy(reals))
    assert quantizer.get_zero_points() == zero_points
    np.testing.assert_array_equal(to_numpy(integers), expected)
    np.testing.assert_allclose(
        to_numpy(quantizer.dequantize(integers)), (expected - zero_points) * scales, rtol=1e-6
    )


def test_generator_from_a_value_drives_rand():
    def draw(generator):
        return Tensor.rand([4], DType.DEFAULT, Layout.STRIDED, generator).to_doubles()

    value = box(GTensor.Generator.new(5))
    first = draw(value.get_generator())
    assert first == draw(GTensor.Generator.new(5))
    assert first != draw(value.get_generator())


def test_future_from_a_thread():
    future, seen = Future(), []
    future.add_callback(seen.append)
    later = future.then(lambda value: box(value.get_int() + 1))
    both = Future.collect_all([future, later])
    worker = threading.Timer(0.01, future.complete, [box(42)])
    worker.start()
    assert finish(both.wait_async, both.wait_finish).to_string() == "[42, 43]"
    worker.join()
    assert seen == [future]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_future_errors(fails):
    future = Future()
    future.fail(GLib.Error.new_literal(Gio.io_error_quark(), "lost", Gio.IOErrorEnum.FAILED))
    with pytest.raises(GLib.Error, match="lost"):
        future.then(lambda value: value).wait(None)

    done = Future.collect_all([])
    with fails("TYPE", "got List"):
        done.then(lambda value: value.get_int()).wait(None)
    with fails("STATE", "gave no value"):
        done.then(lambda _value: None).wait(None)

    pending, cancellable = Future(), Gio.Cancellable()
    GLib.idle_add(cancellable.cancel)
    with pytest.raises(GLib.Error, match="cancelled"):
        finish(pending.wait_async, pending.wait_finish, cancellable)


def test_rref_in_python():
    class Remote(GObject.Object, GTensor.RRef):
        def do_get_owner(self):
            return "worker"

        def do_fetch(self, _cancellable):
            future = Future()
            threading.Thread(target=future.complete, args=[box(7)]).start()
            return future

    rref = IValue.new_rref(Remote()).get_rref()
    assert rref.get_owner() == "worker"
    assert finish(rref.fetch_async, rref.fetch_finish).get_int() == 7


def test_calls_by_name():
    out = vector(0)
    assert GTensor.call_operator_out("mul", [box(vector(1, 2)), box(3)], out).get_tensor() is out
    assert GTensor.call_operator("sum", [box(out)]).get_tensor().to_double() == 9
    assert "relu" in GTensor.list_operators()
    assert GTensor.get_operator_signature("relu") == "relu(self: tensor) -> tensor"


def test_weak_cache_example():
    process = run(sys.executable, SOURCE / "examples/python/weak_cache.py")
    assert process.stderr == ""
    assert process.stdout.splitlines() == [
        "weights: loaded",
        "weights: cached",
        "doubled into a copy: [2.0, 4.0]",
        "doubled in place: [4.0, 8.0]",
        "weights: [1.0, 2.0, 3.0, 4.0]",
        "weights: loaded",
    ]
