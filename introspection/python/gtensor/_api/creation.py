"""Functions that make arrays."""

import sys
from typing import Literal

from _gtensor.errors import refusal
from _gtensor.exchange import check_device
from gi.repository.GTensor import Device, DType, Tensor

from .arguments import Ints, Number

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def _diagonal(k: int) -> int:
    """Any integer is a diagonal, and all that are far enough out miss the matrix alike."""
    return max(-sys.maxsize, min(k, sys.maxsize))


def empty(shape: Ints, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array whose elements are not initialised."""
    check_device(device)
    return Tensor.empty(shape, dtype)


def zeros(shape: Ints, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array of zeros."""
    check_device(device)
    return Tensor.zeros(shape, dtype)


def ones(shape: Ints, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array of ones."""
    check_device(device)
    return Tensor.ones(shape, dtype)


def full(
    shape: Ints, fill_value: Number, *, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """Makes an array of one number."""
    check_device(device)
    return Tensor.full(shape, fill_value, dtype)


def empty_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array of the shape of x whose elements are not initialised."""
    check_device(device)
    return Tensor.empty_like(x, dtype)


def zeros_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array of zeros with the shape of x."""
    return full_like(x, False, dtype=dtype, device=device)


def ones_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """Makes an array of ones with the shape of x."""
    return full_like(x, True, dtype=dtype, device=device)


def full_like(
    x: Tensor, /, fill_value: Number, *, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """Makes an array of one number with the shape of x."""
    check_device(device)
    return Tensor.full_like(x, fill_value, dtype)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Tensor:
    """Counts from start, or from 0 if it is the only bound, up to but excluding the end."""
    check_device(device)
    return Tensor.arange(start, stop, step, dtype)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Tensor:
    """Makes a vector of num evenly spaced numbers."""
    check_device(device)
    return Tensor.linspace(start, stop, num, endpoint, dtype)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Tensor:
    """Makes a matrix with ones on diagonal k and zeros elsewhere."""
    check_device(device)
    if n_cols is not None and n_cols < 0:
        raise refusal("ARGUMENT", f"eye: there cannot be {n_cols} columns")
    return Tensor.eye(n_rows, n_rows if n_cols is None else n_cols, _diagonal(k), dtype)


def meshgrid(*arrays: Tensor, indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor, ...]:
    """Makes the coordinates of a grid with one axis for each vector, as broadcast views."""
    return tuple(Tensor.meshgrid(arrays, indexing))


def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Copies matrices, with zeros above diagonal k."""
    return Tensor.tril(x, _diagonal(k))


def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Copies matrices, with zeros below diagonal k."""
    return Tensor.triu(x, _diagonal(k))
