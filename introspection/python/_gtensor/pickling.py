"""Pickles tensors. Pickles name the restore functions, so their signatures must stay."""

import contextlib
import pickle
from typing import Any

from gi.repository import GLib, GTensor
from gi.repository.GTensor import DType, Layout, Tensor

from _gtensor.errors import refusal
from _gtensor.exchange import from_bytes

FIRST_WITH_BUFFERS = 5


def restore_dense(data: Any, dtype: str, shape: tuple[int, ...]) -> Tensor:
    raw = from_bytes(data)
    if dtype == "bool":
        return raw.cast(dtype).reshape(shape)
    # What came in band gets memory of its own, which can grow and whose writes the library sees.
    if not isinstance(data, bytes | bytearray):
        with contextlib.suppress(TypeError):  # The buffer is not aligned.
            return raw.view_dtype(dtype).reshape(shape)
    return raw.clone().view_dtype(dtype).reshape(shape)


def restore_coo(indices: Tensor, values: Tensor, shape: tuple[int, ...]) -> Tensor:
    return GTensor.SparseCooTensor.new(indices, values, shape)


def restore_csr(
    pointers: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, ...]
) -> Tensor:
    return GTensor.SparseCsrTensor.new(pointers, columns, values, shape)


def restore_dnnl(dense: Tensor) -> Tensor:
    return dense.to_dnnl() if GTensor.has_dnnl() else dense


def restore_quantized(blocks: bytes, quantization: str, shape: tuple[int, ...]) -> Tensor:
    member = getattr(GTensor.Quantization, quantization)
    return GTensor.QuantizedTensor.new_from_blocks(GLib.Bytes(blocks), shape, member)


def restore_leaf(data: Tensor) -> Tensor:
    data.requires_grad = True
    return data


def restore_undefined() -> Tensor:
    return Tensor()


def reduce_tensor(tensor: Tensor, protocol: int) -> tuple[Any, ...]:
    if not tensor.is_defined():
        return restore_undefined, ()
    if tensor.requires_grad:
        return restore_leaf, (tensor.detach(),)

    if isinstance(tensor, GTensor.QuantizedTensor):
        name = tensor.get_quantization().value_nick.upper().replace("-", "_")
        return restore_quantized, (tensor.to_blocks().get_data(), name, tensor.shape)

    layout = tensor.get_layout()
    if layout == Layout.SPARSE_COO:
        return restore_coo, (tensor.get_indices(), tensor.get_values(), tensor.shape)
    if layout == Layout.SPARSE_CSR:
        return restore_csr, (
            tensor.get_row_pointers(),
            tensor.get_columns(),
            tensor.get_values(),
            tensor.shape,
        )
    if layout == Layout.DNNL:
        return restore_dnnl, (tensor.to_dense(),)
    if layout == Layout.OPAQUE:
        raise refusal("LAYOUT", "an opaque tensor cannot be pickled; call to_dense first")

    raw = memoryview(tensor.contiguous().reshape(-1).view_dtype(DType.UINT8))
    data = pickle.PickleBuffer(raw) if protocol >= FIRST_WITH_BUFFERS else raw.tobytes()
    return restore_dense, (data, GTensor.dtype_get_name(tensor.dtype), tensor.shape)
