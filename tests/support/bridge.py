"""GTensor through its typelib, and copies between its tensors and NumPy's arrays."""

import gi
import numpy as np

gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor

DType, Layout, Tensor = GTensor.DType, GTensor.Layout, GTensor.Tensor

# NumPy has no bfloat16.
DTYPES = {
    name: getattr(DType, name.upper())
    for name in (
        *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
        *("float16", "float32", "float64", "complex64", "complex128"),
    )
}


def from_numpy(array):
    """A writable, contiguous copy."""
    array = np.asarray(array)
    data = GLib.Bytes.new(array.tobytes())
    return Tensor.new_from_bytes(data, array.shape, DTYPES[array.dtype.name]).clone()


def to_numpy(tensor):
    """A copy, in which bfloat16 is widened to float32."""
    if tensor.get_dtype() == DType.BFLOAT16:
        tensor = tensor.cast(DType.FLOAT32)
    name = next(name for name, dtype in DTYPES.items() if dtype == tensor.get_dtype())
    data = tensor.to_bytes().get_data() or b""
    return np.frombuffer(data, name).reshape(tensor.get_sizes())
