"""The linear algebra of the main namespace."""

from collections.abc import Iterable

from _gtensor.errors import refusal
from gi.repository.GTensor import Tensor

from .arguments import Ints

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]


def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Multiplies the matrices in the last two axes. The others broadcast."""
    return Tensor.matmul(x1, x2)


def matrix_transpose(x: Tensor, /) -> Tensor:
    """Makes a view with the last two axes swapped."""
    return Tensor.transpose(x, -2, -1)


def tensordot(x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Ints, Ints] = 2) -> Tensor:
    """Sums products over two lists of axes, or over the last few of x1 and the first of x2."""
    if isinstance(axes, Iterable):
        first, second = axes
        return Tensor.tensordot(x1, x2, first, second)
    if not 0 <= axes <= min(x1.ndim, x2.ndim):
        raise refusal(
            "ARGUMENT", f"tensordot: cannot contract {axes} axes of {x1.shape} and {x2.shape}"
        )
    return Tensor.tensordot(x1, x2, range(-axes, 0), range(axes))


def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """Sums the products of x2 and the conjugate of x1 along an axis."""
    return Tensor.vecdot(x1, x2, axis)
