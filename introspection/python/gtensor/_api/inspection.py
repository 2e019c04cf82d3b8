"""What the namespace tells about itself."""

from _gtensor.construction import MAX_RANK
from _gtensor.exchange import check_device
from gi.repository.GTensor import Device, DType

from .dtypes import isdtype

# The standard forbids listing more, so float16 and bfloat16 are left out.
STANDARD_DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "complex64", "complex128"),
)


class Info:
    """The capabilities, devices and dtypes of the namespace."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        return Device.CPU

    def devices(self) -> tuple[Device, ...]:
        return (Device.CPU,)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        check_device(device)
        return {
            "real floating": DType.FLOAT32,
            "complex floating": DType.COMPLEX64,
            "integral": DType.INT64,
            "indexing": DType.INT64,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        check_device(device)
        dtypes = {name: getattr(DType, name.upper()) for name in STANDARD_DTYPES}
        return {name: each for name, each in dtypes.items() if kind is None or isdtype(each, kind)}
