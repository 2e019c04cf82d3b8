import gc
import os
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bridge import DType, GTensor, Layout, Tensor, from_numpy, to_numpy

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_views_and_arithmetic():
    transposed = from_numpy(MATRIX).transpose(0, 1)
    assert (transposed.get_sizes(), transposed.get_strides()) == ([3, 2], [1, 3])
    assert not transposed.is_contiguous()
    result = transposed.sum([1], False).mul(Tensor.new_scalar(2))
    np.testing.assert_array_equal(to_numpy(result), MATRIX.T.sum(1) * 2)


def test_in_place_gives_the_same_object():
    tensor = from_numpy(MATRIX)
    assert tensor.mul_out(tensor, tensor) is tensor
    assert tensor.get_storage() is tensor.detach().get_storage()
    np.testing.assert_array_equal(to_numpy(tensor), MATRIX**2)


@pytest.mark.skipif(not GTensor.has_dnnl(), reason="built without oneDNN")
def test_dnnl_tensor(fails):
    tensor = Tensor.empty([4, 5], DType.DEFAULT, Layout.DNNL)
    assert isinstance(tensor, GTensor.DnnlTensor)
    assert isinstance(tensor, GTensor.OpaqueTensor)
    assert type(tensor.to_dense()) is Tensor
    with fails("LAYOUT", "to_dense"):
        tensor.is_contiguous()


def test_bare_objects(fails):
    assert GTensor.Storage().get_n_bytes() == 0
    assert GTensor.Archive().get_names() == []
    with fails("UNDEFINED", "undefined"):
        Tensor().relu()


def test_none_in_a_list(fails):
    with fails("ARGUMENT", "“tensors” is missing"):
        Tensor.cat([from_numpy(MATRIX), None], 0)


def test_wrong_shape(fails):
    with fails("SHAPE", "add: sizes [2, 3] and [3, 2] do not broadcast"):
        from_numpy(MATRIX).add(from_numpy(MATRIX.T))


def test_memory_is_flat():
    before = GTensor.get_used_memory()
    for _ in range(100):
        assert Tensor.ones([1 << 18], DType.DEFAULT, Layout.STRIDED).get_numel() == 1 << 18
    assert GTensor.get_used_memory() == before


def test_a_finalizer_in_a_cycle_can_use_its_tensor():
    sums = []

    class Holder:
        def __del__(self):
            sums.append(self.tensor.sum().to_double())

    tensor, holder = from_numpy(MATRIX) * 2, Holder()
    holder.tensor, holder.cycle = tensor, holder
    del tensor, holder
    gc.collect()
    assert sums == [30]


def test_tensors_die_while_another_thread_looks_for_them():
    tensor, latest = from_numpy(MATRIX), weakref.WeakValueDictionary()

    def churn():
        for i in range(20_000):
            latest[i % 2] = tensor + tensor.reshape(2, 3)

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(churn)
        while not job.done():
            gc.collect(0)
            assert all(found.get_numel() == 6 for found in latest.values())
    job.result()


def test_forked_child_convolves():
    images, filters = (
        Tensor.ones(sizes, DType.DEFAULT, Layout.STRIDED)
        for sizes in ([1, 16, 66, 66], [16, 16, 3, 3])
    )

    def is_right():
        return images.conv2d(filters, None, [], [], [], 1).mean([], False).to_double() == 16 * 9

    assert is_right()
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        os._exit(not is_right())
    assert os.waitpid(child, 0)[1] == 0
