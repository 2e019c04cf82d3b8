import copy
import gc
import pickle

import numpy as np
import pytest
from bridge import DType, GLib, GTensor, Layout, Tensor, from_numpy, to_numpy
from gi.repository import Gio, GObject


class ListBuffer(GObject.Object, GTensor.OpaqueBuffer):
    def __init__(self, numbers):
        super().__init__()
        self.numbers = numbers

    def do_to_dense(self):
        return Tensor.new_from_doubles(self.numbers, [len(self.numbers)], DType.FLOAT32)

    def do_clone(self):
        return ListBuffer(list(self.numbers))

    def do_assign(self, dense):
        self.numbers = dense.to_doubles()
        return True


class FailingBuffer(GObject.Object, GTensor.OpaqueBuffer):
    def do_to_dense(self):
        raise ValueError("a plain exception")

    def do_clone(self):
        raise GLib.Error.new_literal(Gio.io_error_quark(), "no room", Gio.IOErrorEnum.NO_SPACE)


def around(buffer):
    return GTensor.OpaqueTensor.new(buffer, [3], DType.FLOAT32)


def test_an_opaque_tensor_of_our_own():
    tensor = around(ListBuffer([1, -2, 3]))
    twin, clone = tensor.detach(), tensor.clone()
    gc.collect()
    assert type(clone) is GTensor.OpaqueTensor
    assert tensor.get_layout() == Layout.OPAQUE
    assert not tensor.has_storage()
    assert tensor.is_alias_of(twin)
    assert tensor.is_alias_of(around(tensor.get_object()))
    assert not tensor.is_alias_of(clone)

    assert tensor.relu().to_doubles() == [1, 0, 3]
    assert tensor.mul_out(tensor, tensor) is tensor
    assert twin.get_object().numbers == [1, 4, 9]
    assert clone.get_object().numbers == [1, -2, 3]


def test_a_buffer_that_fails(fails, capfd):
    tensor = around(FailingBuffer())
    with fails("STATE", "failed without giving an error"):
        tensor.to_dense()
    assert "a plain exception" in capfd.readouterr().err
    with pytest.raises(GLib.Error, match="clone: no room"):
        tensor.clone()
    with fails("NOT_SUPPORTED", "does not implement assign"):
        tensor.zero()
    with fails("SHAPE", "sizes [1], not [3]"):
        around(ListBuffer([1])).to_dense()
    with fails("NOT_SUPPORTED", "GTensorOpaqueBuffer"):
        around(GObject.Object()).to_dense()


def test_quantized(fails):
    # Q4_0 holds the whole numbers from −8 to 7, and int8 the input.
    values = np.arange(64, dtype=np.float32).reshape(2, 32) % 16 - 8
    weight = from_numpy(values).quantize("q4_0")
    assert isinstance(weight, GTensor.QuantizedTensor) and isinstance(weight, GTensor.OpaqueTensor)
    assert (weight.shape, weight.dtype, weight.has_storage()) == ((2, 32), DType.FLOAT32, False)
    assert weight.get_quantization() == GTensor.Quantization.Q4_0
    assert "quantization=Q4_0" in repr(weight)
    assert weight.dequantize().tolist() == (weight + 0).tolist() == values.tolist()
    assert Tensor([127.0] * 32).linear(weight).tolist() == [-16 * 127] * 2
    assert Tensor([1]).embedding(weight).tolist() == values[1:].tolist()
    with fails("NOT_WRITABLE", "read-only"):
        weight += 1
    with fails("LAYOUT", "to_dense"):
        weight.get_storage()
    with fails("SHAPE", "need 36 bytes, not 1"):
        GTensor.QuantizedTensor.new_from_blocks(
            GLib.Bytes(b"x"), [2, 32], weight.get_quantization()
        )


@pytest.mark.parametrize("name", ["q8_0", "q5_1", "q4_k", "q6_k"])
def test_quantized_tensors_alias_hash_copy_and_pickle(name):
    weight = Tensor.randn([3, 256]).quantize(name)
    boxed, twin = GTensor.IValue.new_tensor(weight), GTensor.IValue.new_tensor(weight.detach())
    assert boxed.is_alias_of(twin) and boxed.hash_aliased() == twin.hash_aliased()
    assert {weight: 1}[boxed.get_tensor()] == 1
    restored = pickle.loads(pickle.dumps(weight))
    for other in weight.clone(), copy.deepcopy(weight), boxed.deepcopy().get_tensor(), restored:
        assert not other.is_alias_of(weight)
        assert other.get_quantization() == weight.get_quantization()
        assert other.to_blocks().equal(weight.to_blocks()) and other.equal(weight)


def test_coo(fails):
    indices, values = from_numpy([[1, 0, 1], [2, 0, 2]]), from_numpy([1.0, 2.0, 4.0])
    coo = GTensor.SparseCooTensor.new(indices, values, [2, 3])
    assert (coo.get_nnz(), coo.get_numel(), coo.is_coalesced()) == (3, 6, False)
    assert coo.get_values().is_alias_of(values)
    assert coo.coalesce().get_values().to_doubles() == [2, 5]
    coo.get_values().resize([1])
    assert coo.to_dense().to_doubles() == [2, 0, 0, 0, 0, 5]
    indices.fill(Tensor.new_int_scalar(7))
    with fails("INDEX", "index 7"):
        coo.to_dense()


def test_csr(fails):
    parts = from_numpy([0, 1, 2]), from_numpy([2, 0]), from_numpy([3.0, 4.0])
    csr = GTensor.SparseCsrTensor.new(*parts, [2, 3])
    assert csr.matmul(from_numpy([1.0, 10.0, 100.0])).to_doubles() == [300, 4]
    assert csr.equal(csr.to_sparse_coo())
    assert not csr.equal(csr.neg())
    csr.resize([1, 3])
    assert (csr.get_row_pointers().to_ints(), csr.get_columns().to_ints()) == ([0, 1], [2])
    with fails("LAYOUT", "to_dense"):
        csr.to_doubles()


@pytest.mark.parametrize("kind", [GTensor.SparseCooTensor, GTensor.SparseCsrTensor])
def test_a_bare_sparse_tensor_is_undefined(fails, kind):
    assert kind().get_nnz() == 0
    with fails("UNDEFINED", "get_values"):
        kind().get_values()
    with fails("UNDEFINED", "is_coalesced"):
        kind().is_coalesced()


def test_mutation():
    tensor = Tensor.zeros([2, 3], DType.DEFAULT, Layout.STRIDED)
    tensor.set_stride(0, 1)
    assert not tensor.is_contiguous()
    tensor.set_data(from_numpy([[1, 2], [3, 4]]))
    assert tensor.legacy_add(from_numpy([10, 20]), 0).to_ints() == [11, 12, 23, 24]
    assert (tensor.get_use_count(), tensor.get_device()) == (1, GTensor.Device.CPU)


def test_exported_bytes_with_a_negative_stride(fails):
    tensor = from_numpy(np.arange(6, dtype=np.int16))
    view = tensor.as_strided([2, 2], [-3, 1], 4)
    data, offset = view.export_bytes()
    array = np.ndarray((2, 2), np.int16, data.get_data(), offset, (-6, 2))
    np.testing.assert_array_equal(array, to_numpy(view))
    with fails("NOT_WRITABLE", "exported"):
        tensor.resize([7])
    del data
    tensor.resize([7])
