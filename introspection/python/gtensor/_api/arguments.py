"""The standard's forms of argument, turned into those of the operators."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from _gtensor.construction import to_operand
from _gtensor.errors import refusal
from gi.repository.GTensor import DType, Tensor

Number = bool | int | float | complex
Operand: TypeAlias = Tensor | Number
Ints = int | Sequence[int]


def as_tuple(ints: Ints) -> tuple[int, ...]:
    return tuple(ints) if isinstance(ints, Iterable) else (ints,)


def as_tensor(function: str, value: Operand, partner: object = None) -> Tensor:
    """Operators are methods, so a number on the left must become a tensor here."""
    tensor = to_operand(value, partner.dtype if isinstance(partner, Tensor) else DType.DEFAULT)
    if tensor is None:
        raise refusal("TYPE", f"{function}: a {type(value).__name__} is not an array or a number")
    return tensor


def only_axis(function: str, x: Tensor, axis: int | None) -> int:
    """The axis of a function that lets only vectors go without one."""
    if axis is None and x.ndim > 1:
        raise refusal("ARGUMENT", f"{function}: an array of shape {x.shape} needs an axis")
    return 0 if axis is None else axis
