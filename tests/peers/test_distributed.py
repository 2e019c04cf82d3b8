"""Tensors and remote references on a Dask cluster of two local processes, on loopback."""

import operator
import re
import shutil
import sys

import numpy as np
import pytest
from bridge import GLib, GTensor
from classify_cluster import connect
from dask.sizeof import sizeof
from distributed import Client, Event, get_worker, wait
from distributed.protocol import deserialize, serialize
from gi.repository import Gio
from gtensor.distributed import DaskRRef
from programs import SOURCE, run

import gtensor as xp

EXAMPLE = (sys.executable, SOURCE / "examples/python/classify_cluster.py")
MODEL = SOURCE / "examples/data/fashion/model.onnx"
SAMPLES = SOURCE / "examples/data/samples"
LABELS = [
    "ankle-boot.png: Ankle boot",
    "bag.png: Bag",
    "dress.png: Dress",
    "t-shirt.png: T-shirt/top",
    "trouser.png: Trouser",
]


@pytest.fixture(scope="module")
def client():
    with connect(None, 2) as client:
        yield client


def blocked_task(client, name):
    """A future that gives 7 once the event is set."""
    event = Event(name, client)
    return client.submit(lambda: Event(name).wait() and 7, pure=False), event


def test_serializing_copies_nothing():
    x = xp.zeros(1 << 16)
    y = deserialize(*serialize(x))
    y[5] = 3
    assert x[5] == 3


def test_tensors_travel_between_workers(client):
    first, second = client.nthreads()
    expected = np.arange(300_000, dtype=np.float32).reshape(600, 500)
    sent = client.scatter(xp.asarray(expected).T, workers=[first])
    doubled = client.submit(xp.add, sent, sent, workers=[second])
    # What arrives can be written to.
    result = client.submit(operator.iadd, doubled, 1, workers=[first]).result()

    assert isinstance(result, GTensor.Tensor)
    np.testing.assert_array_equal(result, expected.T * 2 + 1)


def test_dtypes_and_layouts_travel(client):
    indices = xp.asarray([[0, 2]])
    tensors = [
        *(xp.ones((2, 3), dtype=dtype) for dtype in (xp.bool, xp.bfloat16, xp.complex128)),
        xp.ones((0, 3), dtype=xp.uint8),
        xp.asarray(5),
        GTensor.SparseCooTensor.new(indices, xp.asarray([1.5, 2.5]), [4]),
    ]
    returned = client.gather(client.scatter(tensors, hash=False))
    assert [(type(x), x.dtype, x.shape, x.tolist()) for x in returned] == [
        (type(x), x.dtype, x.shape, x.tolist()) for x in tensors
    ]
    assert client.submit(xp.zeros, 2, dtype=xp.int8).result().dtype == xp.int8


def test_the_scheduler_knows_sizes(client):
    made = client.submit(xp.ones, (1000, 1000))
    wait(made)
    assert 4_000_000 <= client.nbytes([made.key], summary=False)[made.key] < 4_001_000
    assert 8_000 <= sizeof(xp.arange(1000)) < 9_000


def test_equal_shapes_are_not_taken_for_equal_values(client):
    sums = [client.submit(xp.sum, client.scatter(xp.full(3, n))) for n in (1, 2)]
    assert [int(total) for total in client.gather(sums)] == [3, 6]


def test_a_future_is_a_remote_reference(client):
    owner = max(client.nthreads())
    made = client.submit(lambda: {"x": xp.arange(3), "name": get_worker().address}, workers=[owner])
    # Only the value holds the reference, and only that the future.
    value = GTensor.IValue.new_rref(DaskRRef(made))
    del made

    fetched = value.get_rref().fetch(None).wait(None).to_native()
    assert (fetched["x"].tolist(), fetched["name"]) == ([0, 1, 2], owner)
    assert value.get_rref().get_owner() == owner


def test_the_manual_example(client, capsys):
    manual = (SOURCE / "doc/array-api.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[1], {"client": client})
    assert capsys.readouterr().out == "45\n"


def test_fetching_on_a_main_loop(client):
    rref, results = DaskRRef(client.submit(xp.arange, 4)), []
    rref.fetch_async(None, lambda _, result: results.append(result))
    while not results:
        GLib.MainContext.default().iteration(True)
    assert rref.fetch_finish(results[0]).get_tensor().tolist() == [0, 1, 2, 3]


def test_a_callback_may_wait_for_another_fetch(client):
    future, event = blocked_task(client, "chained")
    other = DaskRRef(client.submit(abs, -2))
    chained = DaskRRef(future).fetch(None).then(lambda *_: other.fetch(None).wait(None))
    event.set()
    assert chained.wait(None).get_int() == 2


def test_cancelling_a_fetch_leaves_the_task(client):
    future, event = blocked_task(client, "cancelled")
    rref, cancellable = DaskRRef(future), Gio.Cancellable()
    fetched = rref.fetch(cancellable)
    assert (fetched.is_done(), rref.get_owner()) == (False, "")

    cancellable.cancel()
    for cancelled in (fetched, rref.fetch(cancellable)):
        with pytest.raises(GLib.Error) as caught:
            cancelled.wait(None)
        assert caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)
    event.set()
    assert rref.fetch(None).wait(None).get_int() == 7


def test_failures_reach_the_waiter(client):
    with pytest.raises(GLib.Error, match="fetch: ZeroDivisionError"):
        DaskRRef(client.submit(divmod, 1, 0)).fetch(None).wait(None)
    with pytest.raises(ValueError, match="reshape") as caught:
        DaskRRef(client.submit(xp.reshape, xp.ones(3), 2)).fetch(None).wait(None)
    assert caught.value.matches(GTensor.TensorError.quark(), GTensor.TensorError.SHAPE)
    with pytest.raises(TypeError, match="Dask future, not int"):
        DaskRRef(1)


def test_closing_the_client_ends_fetches(client):
    with Client(client.scheduler.address, set_as_default=False) as other:
        rref = DaskRRef(other.submit(abs, -3, workers=["absent"]))
        fetched = rref.fetch(None)
    with pytest.raises(GLib.Error, match="Cancelled"):
        fetched.wait(None)
    with pytest.raises(GLib.Error, match="the Dask client is closed"):
        rref.fetch(None).wait(None)
    assert rref.get_owner() == ""


@pytest.mark.parametrize("model", [MODEL, MODEL.parent], ids=["file", "folder"])
def test_the_example(client, model, tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "été photos")
    (folder / ".hidden").write_text("skipped")
    (folder / "notes.txt").write_text("reported")
    process = run(*EXAMPLE, model, folder, "--scheduler", client.scheduler.address)

    assert [line.partition(" (")[0] for line in process.stdout.splitlines()] == LABELS
    assert [line.partition(":")[0] for line in process.stderr.splitlines()] == ["notes.txt"]
    assert process.returncode == 1
    plugins = client.run(lambda dask_worker: [*dask_worker.plugins])
    assert not any(name.startswith("model-") for names in plugins.values() for name in names)
