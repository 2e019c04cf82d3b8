"""Functions that arrange elements anew. To the operators no axes mean all; here they mean none."""

from collections.abc import Sequence

from _gtensor.errors import refusal
from gi.repository import GTensor
from gi.repository.GTensor import Tensor

from .arguments import Ints, as_tuple

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "expand_dims",
    "flip",
    "moveaxis",
    "permute_dims",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "tile",
    "unstack",
]


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """Makes views of arrays in the shape that they broadcast to."""
    return tuple(Tensor.broadcast_tensors(arrays))


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """Finds the shape that shapes broadcast to."""
    result: Sequence[int] = ()
    for shape in shapes:
        result = GTensor.broadcast_shapes(result, shape)
    return tuple(result)


def broadcast_to(x: Tensor, /, shape: Ints) -> Tensor:
    """Makes a view that repeats axes of size 1, and may add leading ones."""
    sizes = as_tuple(shape)
    if -1 in sizes:
        raise refusal("SHAPE", f"broadcast_to: the shape {sizes} has a negative size")
    return Tensor.expand(x, sizes)


def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Tensor:
    """Joins arrays along one of their axes, or flattened if it is None."""
    if axis is None:
        return Tensor.cat([Tensor.flatten(x) for x in arrays])
    return Tensor.cat(arrays, axis)


def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    """Joins arrays of one shape along a new axis."""
    return Tensor.stack(arrays, axis)


def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """Makes a view of each index of an axis."""
    return tuple(Tensor.unstack(x, axis))


def expand_dims(x: Tensor, /, axis: Ints) -> Tensor:
    """Makes a view with axes of size 1 at the given places of the result."""
    axes = as_tuple(axis)
    rank = x.ndim + len(axes)
    places = {each % rank for each in axes if -rank <= each < rank}
    if len(places) != len(axes):
        raise refusal(
            "INDEX", f"expand_dims: {axes} are not distinct axes of a result of rank {rank}"
        )
    for place in sorted(places):
        x = Tensor.unsqueeze(x, place)
    return x


def squeeze(x: Tensor, /, axis: Ints) -> Tensor:
    """Makes a view without the given axes, which must have size 1."""
    axes = as_tuple(axis)
    return Tensor.squeeze(x, axes) if axes else Tensor.detach(x)


def flip(x: Tensor, /, *, axis: Ints | None = None) -> Tensor:
    """Makes a view with some axes reversed, or all."""
    if axis is None:
        return Tensor.flip(x)
    axes = as_tuple(axis)
    return Tensor.flip(x, axes) if axes else Tensor.detach(x)


def moveaxis(x: Tensor, source: Ints, destination: Ints, /) -> Tensor:
    """Makes a view with some axes in new places. The others keep their order."""
    return Tensor.movedim(x, source, destination)


def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """Makes a view with the axes in another order."""
    return Tensor.permute(x, axes)


def reshape(x: Tensor, /, shape: Ints, *, copy: bool | None = None) -> Tensor:
    """Gives the elements a new shape, as a view if copy and the strides allow one."""
    result = Tensor.reshape(Tensor.clone(x) if copy else x, shape)
    if copy is False and not result.is_alias_of(x):
        raise refusal(
            "ARGUMENT", f"reshape: this array of shape {x.shape} takes {shape} only as a copy"
        )
    return result


def repeat(x: Tensor, repeats: int | Tensor, /, *, axis: int | None = None) -> Tensor:
    """Repeats each index of an axis, or each element if it is None."""
    if axis is None:
        return Tensor.repeat_interleave(Tensor.flatten(x), repeats)
    return Tensor.repeat_interleave(x, repeats, axis)


def roll(x: Tensor, /, shift: Ints, *, axis: Ints | None = None) -> Tensor:
    """Shifts elements round along axes, or in row-major order if they are None."""
    if axis is None:
        return Tensor.roll(x, shift)
    axes = as_tuple(axis)
    return Tensor.roll(x, shift, axes) if axes else Tensor.clone(x)


def tile(x: Tensor, repetitions: Ints, /) -> Tensor:
    """Repeats the whole array along each axis."""
    return Tensor.tile(x, repetitions)
