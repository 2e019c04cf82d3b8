"""Reductions and running totals."""

from collections.abc import Callable

from gi.repository.GTensor import DType, Tensor

from .arguments import Ints, only_axis

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]


def reduce_axes(
    operator: Callable[..., Tensor], x: Tensor, axis: Ints | None, keepdims: bool, *options: float
) -> Tensor:
    if not isinstance(axis, tuple | list) or axis:
        return operator(x, axis, keepdims, *options)
    # To an operator no axes mean all, so it gets a new one to reduce.
    return operator(Tensor.reshape(x, (1, x.size)), 0, False, *options).reshape(x.shape)


def _cast(x: Tensor, dtype: DType | None) -> Tensor:
    """Operators accumulate integers in 64 bits, so a dtype applies to input and result alike."""
    return x if dtype is None else Tensor.cast(x, dtype)


def sum(
    x: Tensor, /, *, axis: Ints | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """Adds up elements."""
    return _cast(reduce_axes(Tensor.sum, _cast(x, dtype), axis, keepdims), dtype)


def prod(
    x: Tensor, /, *, axis: Ints | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """Multiplies elements."""
    return _cast(reduce_axes(Tensor.prod, _cast(x, dtype), axis, keepdims), dtype)


def mean(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Averages elements."""
    return reduce_axes(Tensor.mean, x, axis, keepdims)


def var(
    x: Tensor, /, *, axis: Ints | None = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """Computes the variance, by default that of a population."""
    return reduce_axes(Tensor.var, x, axis, keepdims, correction)


def std(
    x: Tensor, /, *, axis: Ints | None = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    """Computes the standard deviation, by default that of a population."""
    return reduce_axes(Tensor.std, x, axis, keepdims, correction)


def max(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Finds the largest element, or NaN if there is one."""
    return reduce_axes(Tensor.max, x, axis, keepdims)


def min(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Finds the smallest element, or NaN if there is one."""
    return reduce_axes(Tensor.min, x, axis, keepdims)


def argmax(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Finds the index of the first largest element."""
    return reduce_axes(Tensor.argmax, x, axis, keepdims)


def argmin(x: Tensor, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Finds the index of the first smallest element."""
    return reduce_axes(Tensor.argmin, x, axis, keepdims)


def all(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tells whether every element is nonzero."""
    return reduce_axes(Tensor.all, x, axis, keepdims)


def any(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tells whether some element is nonzero."""
    return reduce_axes(Tensor.any, x, axis, keepdims)


def count_nonzero(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Counts the elements that are nonzero."""
    return reduce_axes(Tensor.count_nonzero, x, axis, keepdims)


def cumulative_sum(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Tensor:
    """Adds up the elements so far along an axis."""
    axis = only_axis("cumulative_sum", x, axis)
    return _cast(Tensor.cumsum(_cast(x, dtype), axis, include_initial), dtype)


def cumulative_prod(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Tensor:
    """Multiplies the elements so far along an axis."""
    axis = only_axis("cumulative_prod", x, axis)
    return _cast(Tensor.cumprod(_cast(x, dtype), axis, include_initial), dtype)


def diff(
    x: Tensor,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Subtracts each element from the next along an axis, n times over."""
    return Tensor.diff(x, n, axis, prepend, append)
