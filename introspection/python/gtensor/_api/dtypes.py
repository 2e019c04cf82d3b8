"""Dtypes: their kinds, limits and promotion."""

from typing import NamedTuple

from _gtensor.errors import refusal
from _gtensor.exchange import check_device
from gi.repository import GTensor
from gi.repository.GTensor import Device, DType, DTypeKind, Tensor

from .arguments import Operand, as_tensor

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

_INTEGRAL = (DTypeKind.SIGNED_INTEGER, DTypeKind.UNSIGNED_INTEGER)
_KINDS = {
    "bool": (DTypeKind.BOOL,),
    "signed integer": (DTypeKind.SIGNED_INTEGER,),
    "unsigned integer": (DTypeKind.UNSIGNED_INTEGER,),
    "integral": _INTEGRAL,
    "real floating": (DTypeKind.REAL_FLOATING,),
    "complex floating": (DTypeKind.COMPLEX_FLOATING,),
    "numeric": (*_INTEGRAL, DTypeKind.REAL_FLOATING, DTypeKind.COMPLEX_FLOATING),
}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(function: str, value: DType | Tensor) -> DType:
    if isinstance(value, Tensor):
        return value.dtype
    if not isinstance(value, DType):
        raise refusal("DTYPE", f"{function}: {value!r} is not a dtype of gtensor")
    return value


def astype(
    x: Tensor, dtype: DType, /, *, copy: bool = True, device: Device | None = None
) -> Tensor:
    """Converts the elements. With copy=False, an array that has the dtype is returned as it is."""
    check_device(device)
    if x.dtype != dtype:
        return Tensor.cast(x, dtype)
    return Tensor.clone(x) if copy else x


def can_cast(from_: DType | Tensor, to: DType, /) -> bool:
    """Tells whether promotion would turn one dtype into another."""
    return bool(GTensor.can_cast(_dtype_of("can_cast", from_), _dtype_of("can_cast", to)))


def finfo(type: DType | Tensor, /) -> FloatInfo:
    """Gets the limits of a floating dtype, or of the parts of a complex one."""
    _, real, eps, largest, smallest_normal = GTensor.finfo(_dtype_of("finfo", type))
    return FloatInfo(
        8 * GTensor.dtype_get_size(real), eps, largest, -largest, smallest_normal, real
    )


def iinfo(type: DType | Tensor, /) -> IntInfo:
    """Gets the limits of an integer dtype."""
    dtype = _dtype_of("iinfo", type)
    _, smallest, largest = GTensor.iinfo(dtype)
    return IntInfo(8 * GTensor.dtype_get_size(dtype), largest, smallest, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Tells whether a dtype is another, of a kind such as "integral", or any of several."""
    dtype = _dtype_of("isdtype", dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return bool(dtype == _dtype_of("isdtype", kind))
    if kind not in _KINDS:
        raise refusal(
            "ARGUMENT", f"isdtype: the kind {kind!r} is none of {', '.join(map(repr, _KINDS))}"
        )
    return GTensor.dtype_get_kind(dtype) in _KINDS[kind]


def result_type(*arrays_and_dtypes: Operand | DType) -> DType:
    """Finds the dtype that operands are promoted to. A number counts only by its kind."""
    return GTensor.result_type(
        [
            Tensor.empty((0,), each) if isinstance(each, DType) else as_tensor("result_type", each)
            for each in arrays_and_dtypes
        ]
    )
