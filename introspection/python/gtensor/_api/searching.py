"""Functions that pick, find and sort elements."""

from typing import Literal, NamedTuple

from gi.repository.GTensor import Tensor

from .arguments import Operand, as_tensor, only_axis

__all__ = [
    "argsort",
    "isin",
    "nonzero",
    "searchsorted",
    "sort",
    "take",
    "take_along_axis",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "where",
]


class UniqueAll(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def take(x: Tensor, indices: Tensor, /, *, axis: int | None = None) -> Tensor:
    """Picks indices of an axis."""
    return Tensor.index_select(x, only_axis("take", x, axis), indices)


def take_along_axis(x: Tensor, indices: Tensor, /, *, axis: int = -1) -> Tensor:
    """Picks one element along an axis for each index. The other axes broadcast."""
    return Tensor.gather(x, axis, indices)


def where(condition: Tensor, x1: Operand, x2: Operand, /) -> Tensor:
    """Takes x1 where the condition is true, and x2 elsewhere."""
    return Tensor.where(condition, x1, x2)


def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """Finds the nonzero elements, as a vector of indices for each axis."""
    return tuple(Tensor.nonzero(x).unstack(1))


def searchsorted(
    x1: Tensor,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Tensor | None = None,
) -> Tensor:
    """Finds where to insert each of x2 so that x1 stays in ascending order."""
    return Tensor.searchsorted(x1, x2, side, sorter)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Tensor:
    """Tells for each element of x1 whether x2 holds an equal one."""
    return as_tensor("isin", x1, x2).isin(x2, invert)


def sort(x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Tensor:
    """Sorts along an axis, always stably. NaN counts as the largest value."""
    return Tensor.sort(x, axis, descending)


def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """Finds where along an axis each element of sort() comes from."""
    return Tensor.argsort(x, axis, descending)


def unique_all(x: Tensor, /) -> UniqueAll:
    """Finds the distinct elements, their first places, which one each of x is, and counts."""
    return UniqueAll(*Tensor.unique_all(x))


def unique_counts(x: Tensor, /) -> UniqueCounts:
    """Finds the distinct elements, and how often each occurs."""
    return UniqueCounts(*Tensor.unique(x))


def unique_inverse(x: Tensor, /) -> UniqueInverse:
    """Finds the distinct elements, and which one each element of x is."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: Tensor, /) -> Tensor:
    """Finds the distinct elements, in ascending order. Each NaN is distinct."""
    return unique_counts(x).values
