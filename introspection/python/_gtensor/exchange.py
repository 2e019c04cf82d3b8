"""Shares memory with other libraries, through the buffer protocol and DLPack."""

import enum
import sys
from typing import Any

import _gtensor_native as native
from gi.repository import GLib
from gi.repository.GTensor import Device, DType, Layout, Tensor

from _gtensor.errors import refusal


class DLDeviceType(enum.IntEnum):
    CPU = 1


DLPACK_CPU = (DLDeviceType.CPU, 0)
DLPACK_VERSION = (1, 0)

# The start of the dtype's name for each of the struct module's formats. The size says the rest.
KINDS = {
    **dict.fromkeys("bhilqn", "INT"),
    **dict.fromkeys("BHILQNc", "UINT"),
    **dict.fromkeys("efd", "FLOAT"),
    **dict.fromkeys(("Zf", "Zd", "F", "D"), "COMPLEX"),
    "?": "BOOL",
}
TYPE_CODES = {"INT": 0, "UINT": 1, "FLOAT": 2, "COMPLEX": 5, "BOOL": 6}


def check_device(device: object) -> None:
    if device is not None and device != "cpu" and not isinstance(device, Device):
        raise refusal("ARGUMENT", f"{device!r} is not a device; there is only Device.CPU")


def refuse_sharing(reason: str) -> Exception:
    return refusal("NOT_SUPPORTED", reason, BufferError)


def from_bytes(data: Any) -> Tensor:
    """A vector of uint8 on a contiguous buffer."""
    view = memoryview(data)
    return native.from_buffer(
        view.cast("B") if view.nbytes else memoryview(b""), TYPE_CODES["UINT"]
    )


def from_buffer(view: memoryview, may_copy: bool) -> Tensor:
    kind = KINDS.get(view.format.lstrip("@=<>!"))
    if kind is None:
        raise refusal("DTYPE", f"no dtype has the buffer format {view.format!r}")

    is_swapped = view.format[0] in ">!" and view.itemsize > 1
    if not is_swapped and (shared := native.from_buffer(view, TYPE_CODES[kind])) is not None:
        return shared
    if not may_copy:
        raise refusal("ARGUMENT", "unaligned or big-endian elements cannot be used without a copy")

    data = from_bytes(view.tobytes())
    if is_swapped:
        data = data.reshape(-1, view.itemsize // (2 if kind == "COMPLEX" else 1)).flip(1)
    return data.clone().reshape(-1).view_dtype(f"{kind}{view.itemsize * 8}").reshape(view.shape)


def prepare_torch(source: Any, copy: bool | None) -> Any:
    """Makes a PyTorch tensor's memory hold its values, and keep still. Others pass through."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(source, torch.Tensor):
        return source
    if source.requires_grad or not source.is_cpu or source.layout != torch.strided:
        return source
    if copy is False and (source.is_conj() or source.is_neg()):
        raise refuse_sharing("a conjugated or negated view cannot be used without a copy")

    # A tensor of our own, so that set_() on theirs cannot drop the memory.
    source = source.detach().resolve_conj().resolve_neg()
    if not copy and source.untyped_storage().resizable():
        # Growing would free the memory, exported or not. Only this call forbids it.
        source.new_empty(0, dtype=torch.uint8).set_(source.untyped_storage()).numpy()
    return source


def request_capsule(source: Any, device: object, copy: bool | None) -> Any:
    dl_device = None if device is None else DLPACK_CPU
    try:
        # We make any copy ourselves, so that the tensor owns its memory.
        return source.__dlpack__(
            max_version=DLPACK_VERSION, dl_device=dl_device, copy=False if copy is False else None
        )
    except TypeError:
        # The standard's way of finding a producer from before DLPack 1.0.
        return source.__dlpack__()


def from_dlpack(x: Any, /, *, device: object = None, copy: bool | None = None) -> Tensor:
    """A tensor on the memory of another library's array, or of a DLPack capsule."""
    check_device(device)
    if isinstance(x, Tensor) and x.has_storage():
        return x.clone() if copy else x.detach()

    is_capsule = type(x).__name__ == "PyCapsule"
    capsule = x if is_capsule else request_capsule(prepare_torch(x, copy), device, copy)
    try:
        tensor = native.from_capsule(capsule)
    except GLib.Error as error:
        raise refuse_sharing(error.message) from None
    return tensor.clone() if copy else tensor


def reason_to_copy(tensor: Tensor, is_versioned: bool) -> str | None:
    if not tensor.has_storage():
        return "its layout is private"
    # The consumer is unknown, and PyTorch ends the process on these.
    if not tensor.is_contiguous() and any(
        size > 1 and stride < 0
        for size, stride in zip(tensor.shape, tensor.get_strides(), strict=True)
    ):
        return "it has negative strides"
    if not is_versioned and not tensor.get_storage().is_writable():
        return "it is read-only, which DLPack cannot say before version 1.0"
    return None


def check_dense(tensor: Tensor) -> None:
    if not tensor.is_defined():
        raise refuse_sharing("the tensor is undefined or was released")
    if tensor.get_layout() in (Layout.SPARSE_COO, Layout.SPARSE_CSR):
        raise refuse_sharing("a sparse tensor cannot be shared; call to_dense first")


def to_capsule(
    tensor: Tensor,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise refusal("ARGUMENT", "the CPU has no streams")
    if dl_device is not None and tuple(dl_device) != DLPACK_CPU:
        raise refuse_sharing(f"the tensor cannot go to DLPack device {dl_device}, only to the CPU")
    check_dense(tensor)

    is_versioned = max_version is not None and max_version[0] >= DLPACK_VERSION[0]
    reason = reason_to_copy(tensor, is_versioned)
    if reason and copy is False:
        raise refuse_sharing(f"the tensor cannot be exported without a copy: {reason}")
    is_copy = bool(copy or reason)
    return native.to_capsule(
        tensor.to_dense().clone() if is_copy else tensor, is_versioned, is_copy
    )


def to_numpy(tensor: Tensor, dtype: Any, copy: bool | None) -> Any:
    import numpy

    check_dense(tensor)
    if tensor.dtype == DType.BFLOAT16 and dtype is None:
        raise refusal("DTYPE", "NumPy has no bfloat16; cast the tensor, or name a dtype")
    dense = tensor.to_dense()
    if dense.dtype == DType.BFLOAT16:
        dense = dense.cast(DType.FLOAT32)
    if copy is False and dense is not tensor:
        raise refusal("ARGUMENT", "NumPy cannot use this tensor without a copy")
    array = numpy.asarray(memoryview(dense), dtype)
    return array.copy() if copy else array


def as_numpy_arguments(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(as_numpy_arguments, value))
    return to_numpy(value, None, None) if isinstance(value, Tensor) else value


def call_numpy(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # The function itself would dispatch to us again for a tensor in some other container.
    implementation = getattr(function, "_implementation", function)
    return implementation(
        *as_numpy_arguments(args),
        **{name: as_numpy_arguments(value) for name, value in kwargs.items()},
    )
