"""The array API's extension for Fourier transforms."""

from collections.abc import Callable, Sequence
from typing import Literal

from _gtensor.errors import refusal
from _gtensor.exchange import check_device
from gi.repository.GTensor import Device, DType, Tensor

from ._api.arguments import Ints, as_tuple

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"]


def _length(n: int | None) -> int:
    """To an operator, -1 means the default."""
    if n is not None and n < 1:
        raise refusal("ARGUMENT", f"n must be positive, not {n}")
    return -1 if n is None else n


def _names_none(axes: Ints | None) -> bool:
    """To an operator, no axes mean all."""
    return axes is not None and not as_tuple(axes)


def _along_axes(
    operator: Callable[..., Tensor],
    x: Tensor,
    s: Sequence[int] | None,
    axes: Sequence[int] | None,
    norm: Norm,
) -> Tensor:
    if _names_none(axes):
        raise refusal("ARGUMENT", "a Fourier transform needs an axis")
    return operator(x, s, axes, norm)


def fft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the discrete Fourier transform along an axis."""
    return Tensor.fft(x, _length(n), axis, norm)


def ifft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the inverse of fft()."""
    return Tensor.ifft(x, _length(n), axis, norm)


def rfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the first n // 2 + 1 bins of fft() of a real signal."""
    return Tensor.rfft(x, _length(n), axis, norm)


def irfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the inverse of rfft(). An odd length must be given."""
    return Tensor.irfft(x, _length(n), axis, norm)


def hfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the real spectrum of a Hermitian signal, from its first half."""
    return Tensor.hfft(x, _length(n), axis, norm)


def ihfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Computes the inverse of hfft()."""
    return Tensor.ihfft(x, _length(n), axis, norm)


def fftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """Does fft() along several axes, by default all."""
    return _along_axes(Tensor.fftn, x, s, axes, norm)


def ifftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """Computes the inverse of fftn()."""
    return _along_axes(Tensor.ifftn, x, s, axes, norm)


def rfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """Does rfft() along the last of the axes, and fft() along the others."""
    return _along_axes(Tensor.rfftn, x, s, axes, norm)


def irfftn(
    x: Tensor,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """Computes the inverse of rfftn()."""
    return _along_axes(Tensor.irfftn, x, s, axes, norm)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """Gives the frequency of each bin of fft(), for samples that are d apart."""
    check_device(device)
    return Tensor.fftfreq(n, d, dtype)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """Gives the frequency of each bin of rfft(), for samples that are d apart."""
    check_device(device)
    return Tensor.rfftfreq(n, d, dtype)


def fftshift(x: Tensor, /, *, axes: Ints | None = None) -> Tensor:
    """Rolls a spectrum so that frequency 0 is in the middle."""
    return x if _names_none(axes) else Tensor.fftshift(x, axes)


def ifftshift(x: Tensor, /, *, axes: Ints | None = None) -> Tensor:
    """Undoes fftshift()."""
    return x if _names_none(axes) else Tensor.ifftshift(x, axes)
