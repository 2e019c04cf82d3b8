"""Makes tensors of numbers, nested sequences and other libraries' arrays."""

import array
import itertools
import numbers
import sys
from collections.abc import Sequence
from typing import Any

from gi.repository import GTensor
from gi.repository.GTensor import DType, DTypeKind, Tensor

from _gtensor.errors import refusal
from _gtensor.exchange import check_device, from_buffer, from_dlpack

MAX_RANK = 16
ROWS = (list, tuple, range)
# In order of promotion.
DEFAULT_DTYPES = {
    bool: DType.BOOL,
    int: DType.INT64,
    float: DType.FLOAT32,
    complex: DType.COMPLEX64,
}
FLOATING = (DTypeKind.REAL_FLOATING, DTypeKind.COMPLEX_FLOATING)


def read_dtype(dtype: object) -> DType | None:
    member = getattr(DType, dtype.upper(), None) if isinstance(dtype, str) else dtype
    if dtype is not None and not isinstance(member, DType):
        raise refusal("DTYPE", f"{dtype!r} is not a DType or the name of one")
    return member or None


def flatten(data: Any) -> tuple[list[int], list[Any]]:
    """The sizes of the outer dimensions that are all lists or tuples, and what those hold."""
    # Looking down the first items ends at once on a list that holds itself.
    first, rank = data, 0
    while isinstance(first, ROWS):
        first, rank = first[0] if first else None, rank + 1
        if rank > MAX_RANK:
            raise refusal("SHAPE", f"sequences may be nested {MAX_RANK} deep at most")

    sizes: list[int] = []
    items = [data]
    while len(sizes) < rank and all(issubclass(kind, ROWS) for kind in set(map(type, items))):
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise refusal(
                "SHAPE",
                f"dimension {len(sizes)} has both {min(lengths)} and {max(lengths)} items",
            )
        sizes.append(lengths.pop())
        items = list(itertools.chain.from_iterable(items))
    return sizes, items


def pack_integers(values: list[Any], dtype: DType) -> "array.array[int]":
    _, lowest, highest = GTensor.iinfo(dtype)
    for extreme in (min(values, default=0), max(values, default=0)):
        if not lowest <= extreme <= highest:
            raise refusal(
                "DTYPE", f"{extreme} does not fit in {GTensor.dtype_get_name(dtype)}", OverflowError
            )
    return array.array("Q" if dtype == DType.UINT64 else "q", values)


def from_numbers(values: list[Any], kinds: set[type], dtype: DType) -> Tensor:
    kind = GTensor.dtype_get_kind(dtype)
    packed: Any
    if kind == DTypeKind.BOOL:
        packed = bytes(map(bool, values))
    elif kind == DTypeKind.COMPLEX_FLOATING:
        packed = array.array("d", [part for value in values for part in (value.real, value.imag)])
    elif complex in kinds:
        raise refusal("DTYPE", f"{GTensor.dtype_get_name(dtype)} cannot hold complex numbers")
    elif kind == DTypeKind.REAL_FLOATING:
        packed = array.array("d", values)
    else:
        packed = pack_integers([*map(int, values)] if float in kinds else values, dtype)

    wide = from_buffer(memoryview(packed), may_copy=True)
    if kind == DTypeKind.COMPLEX_FLOATING:
        wide = wide.view_dtype(DType.COMPLEX128)
    return wide.clone() if wide.dtype == dtype else wide.cast(dtype)


def from_nested(data: Any, dtype: DType | None, is_precise: bool = False) -> Tensor:
    """With no dtype, is_precise makes floats and complex numbers of double precision."""
    sizes, items = flatten(data)
    kinds = set(map(type, items))
    if kinds <= DEFAULT_DTYPES.keys():
        highest = max(kinds, key=[*DEFAULT_DTYPES].index, default=float)
        precise = {float: DType.FLOAT64, complex: DType.COMPLEX128} if is_precise else {}
        return from_numbers(items, kinds, dtype or (DEFAULT_DTYPES | precise)[highest]).reshape(
            sizes
        )

    stacked = Tensor.stack([asarray(item, dtype=dtype) for item in items])
    return stacked.reshape([*sizes, *stacked.shape[1:]])


def to_number(value: object) -> complex | None:
    """The built-in number for one of any class, NumPy's too."""
    numpy = sys.modules.get("numpy")
    if isinstance(value, bool) or (numpy and isinstance(value, numpy.bool_)):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    return complex(value) if isinstance(value, numbers.Complex) else None


def share(source: Any, copy: bool | None = None) -> Tensor | None:
    """A tensor on an array's memory or on a copy, or None for an object that is no array."""
    try:
        view = memoryview(source)
    except TypeError:
        return from_dlpack(source, copy=copy) if hasattr(source, "__dlpack__") else None
    except ValueError as error:  # NumPy's dates, for one.
        raise refusal("DTYPE", f"no dtype fits the array: {error}") from None
    tensor = from_buffer(view, may_copy=copy is not False)
    # NumPy's scalars are read-only, which nobody expects of a tensor made from a number.
    return tensor.clone() if copy or (copy is None and view.readonly and view.ndim == 0) else tensor


def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | str | None = None,
    device: object = None,
    copy: bool | None = None,
) -> Tensor:
    """A tensor of a number, nested sequences or an array, whose memory it shares if it can."""
    check_device(device)
    dtype = read_dtype(dtype)
    tensor = obj if isinstance(obj, Tensor) else share(obj, copy)
    if tensor is not None and (dtype is None or dtype == tensor.dtype):
        return tensor.clone() if copy and tensor is obj else tensor
    if copy is False:
        raise refusal(
            "ARGUMENT", f"this {type(obj).__name__} cannot become the tensor without a copy"
        )
    if tensor is not None:
        return tensor.cast(dtype)

    if isinstance(obj, Sequence) and not isinstance(obj, str):
        return from_nested(obj if isinstance(obj, ROWS) else list(obj), dtype)
    if (number := to_number(obj)) is not None:
        return from_nested(number, dtype)
    if hasattr(obj, "__array__"):
        return asarray(obj.__array__(), dtype=dtype, copy=copy)
    raise refusal("TYPE", f"a tensor cannot be made of a {type(obj).__name__}")


def new_tensor(data: Any, dtype: DType | str | None = None) -> Tensor:
    return asarray(data, dtype=dtype, copy=True)


def to_scalar(number: complex, partner: int) -> Tensor:
    if isinstance(number, bool):
        return Tensor.new_bool_scalar(number)
    if isinstance(number, int):
        if -(2**63) <= number < 2**63:
            return Tensor.new_int_scalar(number)
        if GTensor.dtype_get_kind(DType(partner)) not in FLOATING:
            return from_nested(number, DType.UINT64 if partner == DType.UINT64 else DType.INT64)
    if isinstance(number, int | float):
        return Tensor.new_scalar(float(number))
    return Tensor.new_complex_scalar(number.real, number.imag)


def to_operand(value: Any, partner: int) -> Tensor | None:
    """The tensor that a value stands for beside one of dtype partner, or None if there is none."""
    if isinstance(value, Tensor):
        return value
    if (number := to_number(value)) is not None:
        return to_scalar(number, partner)
    if isinstance(value, ROWS):
        return from_nested(value, None, is_precise=partner in (DType.FLOAT64, DType.COMPLEX128))
    # Bytes have a buffer, but x == b"text" is not meant elementwise.
    return None if isinstance(value, bytes | str) else share(value)
