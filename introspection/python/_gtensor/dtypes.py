"""Makes a DType print as its name, on every version of PyGObject."""

from gi.repository import GTensor

from _gtensor.namespace import adapted, extends


@extends(adapted("DType"))
class DTypeIdiom:
    def __str__(self) -> str:
        return str(GTensor.dtype_get_name(self))

    def __repr__(self) -> str:
        return f"DType.{str(self).upper()}"

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)
