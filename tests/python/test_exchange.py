"""Buffers, DLPack and pickles. tests/peers/test_python.py runs these on the current NumPy too."""

import array
import ctypes
import gc
import hashlib
import io
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from bridge import DTYPES, DType, GTensor, Tensor
from gi.repository import GObject

import gtensor

VIEWS = [np.s_[...], np.s_[::-1, ::2], np.s_[1, 2, ...], np.s_[:0], np.s_[None, 1:, ::-1]]
needs_dnnl = pytest.mark.skipif(not GTensor.has_dnnl(), reason="built without oneDNN")


def matrix(name="float32"):
    return (np.arange(12).reshape(3, 4) % 7).astype(name)


@pytest.mark.parametrize("name", DTYPES)
def test_buffers_share_both_ways(name):
    for key in VIEWS:
        source = matrix(name)[key]
        tensor = gtensor.asarray(source, copy=False)
        back = np.asarray(tensor)
        assert (tensor.dtype, tensor.tolist()) == (DTYPES[name], source.tolist())
        assert (back.dtype, back.tolist()) == (source.dtype, source.tolist())
        tensor[...] = True
        assert source.all()
        source[...] = 0
        assert not back.any()


def test_buffers_of_the_standard_library():
    assert gtensor.asarray(array.array("h", [1, -2])).tolist() == [1, -2]
    assert gtensor.asarray((ctypes.c_double * 2 * 1)((1, 2))).tolist() == [[1, 2]]
    tensor = Tensor([[1, 2], [3, 4]], "uint8")
    assert (bytes(tensor), bytes(tensor.T)) == (b"\1\2\3\4", b"\1\3\2\4")
    assert hashlib.md5(tensor).digest() == hashlib.md5(b"\1\2\3\4").digest()
    io.BytesIO(b"abcd").readinto(tensor)
    assert tensor.tolist() == [[97, 98], [99, 100]]
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.md5(tensor.T)


def test_read_only_memory_stays_so():
    tensor = gtensor.asarray(b"ab")
    assert not np.asarray(tensor).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        tensor[0] = 1
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(b"cd").readinto(tensor)
    assert (
        not gtensor.from_dlpack(tensor.__dlpack__(max_version=(1, 0))).get_storage().is_writable()
    )
    gtensor.from_dlpack(tensor.__dlpack__()).zero()
    assert bytes(tensor) == b"ab"
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__(copy=False)


@pytest.mark.parametrize(
    "source",
    [
        *(matrix(name).T for name in (">i2", ">f8", ">c8")),
        np.array(3, ">u4"),
        np.zeros((0, 2), ">f4"),
        np.frombuffer(b"-" + matrix().tobytes(), np.float32, offset=1),
        np.array([(1, 2), (3, 4)], "f4,u1")["f0"],
    ],
    ids=lambda source: source.dtype.str,
)
def test_awkward_arrays_are_copied(source):
    tensor = gtensor.asarray(source)
    assert (str(tensor.dtype), tensor.shape) == (source.dtype.name, source.shape)
    assert tensor.tolist() == source.tolist()
    with pytest.raises(ValueError, match="without a copy"):
        gtensor.asarray(source, copy=False)


@pytest.mark.parametrize("dtype", ["U1", "O", "f4,f4", "M8[s]", np.longdouble])
def test_arrays_of_other_things_are_refused(dtype):
    with pytest.raises(TypeError, match="no dtype"):
        gtensor.asarray(np.zeros(2, dtype))


def test_numpy_gets_what_has_no_buffer():
    halves = Tensor([1.5], "bfloat16")
    assert np.asarray(halves, np.float32).tolist() == [1.5]
    with pytest.raises(TypeError, match="no bfloat16"):
        np.asarray(halves)
    with pytest.raises(BufferError, match="to_dense"):
        np.asarray(Tensor(matrix()).to_sparse_csr())


def test_numpy_functions_take_tensors():
    tensor = Tensor(matrix())
    assert np.sum(tensor, axis=0).tolist() == matrix().sum(0).tolist()
    assert np.asarray([tensor, tensor]).shape == (2, 3, 4)
    assert np.concatenate([tensor, tensor]).shape == (6, 4)
    assert np.sqrt(tensor).tolist() == np.sqrt(matrix()).tolist()


@needs_dnnl
def test_an_opaque_tensor_leaves_as_a_copy():
    opaque = Tensor(matrix()).to_dnnl()
    for copy in (
        np.asarray(opaque),
        np.from_dlpack(opaque),
        opaque,
        pickle.loads(pickle.dumps(opaque)),
    ):
        assert copy.tolist() == matrix().tolist()
    assert isinstance(copy, GTensor.DnnlTensor)
    with pytest.raises(BufferError, match="private"):
        opaque.__dlpack__(copy=False)


@pytest.mark.parametrize("take", [gtensor.asarray, gtensor.from_dlpack])
def test_an_array_lives_as_long_as_its_tensor(take):
    source = matrix()
    view, alive = take(source)[1], weakref.ref(source)
    with pytest.raises(ValueError, match="cannot resize"):
        source.resize(10_000)
    with pytest.raises(ValueError, match="cannot grow"):
        view.resize([10_000])
    del source
    gc.collect()
    assert view.tolist() == matrix()[1].tolist()
    view.release()
    assert alive() is None


@pytest.mark.parametrize("give", [np.asarray, np.from_dlpack])
def test_a_tensor_lives_as_long_as_its_array(give):
    before = GTensor.get_used_memory()
    tensor = Tensor.ones(100_000)
    given = give(tensor)
    with pytest.raises(ValueError, match="cannot grow"):
        tensor.resize([200_000])
    tensor.resize([1])
    tensor.set_data(Tensor.zeros(100_000))
    tensor.release()
    assert given.sum() == 100_000
    del given
    assert GTensor.get_used_memory() == before


def test_dlpack_options():
    tensor = Tensor([1, 2])
    assert tensor.__dlpack_device__() == (1, 0)
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    capsule = tensor.__dlpack__(max_version=(2, 0), dl_device=(1, 0), copy=True)
    assert '"dltensor_versioned"' in repr(capsule)
    gtensor.from_dlpack(capsule).zero()
    gtensor.from_dlpack(tensor, copy=True).zero()
    assert tensor.tolist() == [1, 2]
    with pytest.raises(ValueError, match="used already"):
        gtensor.from_dlpack(capsule)
    with pytest.raises(ValueError, match="streams"):
        tensor.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="only to the CPU"):
        tensor.__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="negative strides"):
        tensor[::-1].__dlpack__(copy=False)
    with pytest.raises(AttributeError):
        gtensor.from_dlpack([1])


def test_dlpack_of_views():
    for key in VIEWS:
        assert gtensor.from_dlpack(matrix()[key]).tolist() == matrix()[key].tolist()
        assert np.from_dlpack(Tensor(matrix())[key]).tolist() == matrix()[key].tolist()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles(protocol):
    dense = Tensor(matrix())
    tensors = [dense.cast(name)[key] for name in (*DTYPES, "bfloat16") for key in VIEWS]
    for tensor in [
        *tensors,
        dense.T,
        dense[0, 1].expand(3),
        dense.to_sparse_coo(),
        dense.to_sparse_csr(),
    ]:
        copy = pickle.loads(pickle.dumps(tensor, protocol))
        assert (type(copy), copy.dtype, copy.shape) == (type(tensor), tensor.dtype, tensor.shape)
        assert copy.tolist() == tensor.tolist()
    assert not pickle.loads(pickle.dumps(Tensor(), protocol)).is_defined()
    pickle.loads(pickle.dumps(gtensor.asarray(b"ab"), protocol)).resize([100])


def test_pickles_out_of_band():
    tensor, buffers = Tensor.ones([100, 100], DType.BFLOAT16), []
    head = pickle.dumps(tensor, 5, buffer_callback=buffers.append)
    assert (len(head) < 200, len(buffers)) == (True, 1)
    unaligned = memoryview(b"-" + buffers[0].raw())[1:]
    pickle.loads(head, buffers=buffers)[0, 0] = 5
    assert tensor[0, :2].tolist() == [5, 1]
    assert pickle.loads(head, buffers=[unaligned]).equal(Tensor.ones([100, 100]))


def test_an_application_buffer_does_not_pickle():
    with pytest.raises(TypeError, match="to_dense"):
        pickle.dumps(GTensor.OpaqueTensor.new(GObject.Object(), [1], DType.FLOAT32))


def test_a_new_process_unpickles():
    script = "import pickle, sys; print(*pickle.load(sys.stdin.buffer))"
    data = pickle.dumps([DType.INT8, Tensor([1, 2])])
    process = subprocess.run(
        [sys.executable, "-c", script], input=data, capture_output=True, check=False
    )
    assert (process.stdout, process.stderr) == (b"int8 tensor([1, 2], dtype=int64)\n", b"")
