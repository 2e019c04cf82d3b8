"""GTensor through its typelib, and copies between its tensors and NumPy's arrays."""

import gi
import numpy as np

gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor

__all__ = ["DTYPES", "DType", "GLib", "GTensor", "Layout", "Tensor", "from_numpy", "to_numpy"]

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
    return Tensor(np.asarray(array, order="C"))


def to_numpy(tensor):
    """A contiguous copy, in which bfloat16 is widened to float32."""
    if tensor.dtype == DType.BFLOAT16:
        tensor = tensor.cast(DType.FLOAT32)
    return np.array(tensor.to_dense(), order="C")


def wait_for(start, *args, **kwargs):
    """The result that the callback of an async call gets."""
    results = []
    start(*args, **kwargs, callback=lambda _source, result: results.append(result))
    while not results:
        GLib.MainContext.default().iteration(True)
    return results[0]
