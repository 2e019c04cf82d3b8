"""GTensor as a namespace of the Python array API standard. Its arrays are GTensor.Tensor."""

# ruff: noqa: F403
from importlib import import_module as _import_module
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

from _gtensor.construction import asarray as asarray
from _gtensor.exchange import from_dlpack as from_dlpack
from _gtensor.files import load as load
from _gtensor.files import save as save
from _gtensor.gradients import no_grad as no_grad
from gi.repository import GTensor as _GTensor
from gi.repository.GTensor import DType as DType
from gi.repository.GTensor import Tensor as Tensor
from gi.repository.GTensor import get_num_threads as get_num_threads
from gi.repository.GTensor import set_num_threads as set_num_threads

from ._api.creation import *
from ._api.dtypes import *
from ._api.elementwise import *
from ._api.inspection import Info as _Info
from ._api.manipulation import *
from ._api.products import *
from ._api.reductions import *
from ._api.searching import *

if _TYPE_CHECKING:
    from . import fft as fft
    from . import linalg as linalg
else:

    def __getattr__(name: str) -> object:
        """Imports an extension at its first use."""
        if name not in ("fft", "linalg"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _import_module(f"{__name__}.{name}")


__array_api_version__ = "2025.12"
__version__ = ".".join(
    str(getattr(_GTensor, f"{part}_VERSION")) for part in ("MAJOR", "MINOR", "MICRO")
)

newaxis = None

bool = DType.BOOL
int8 = DType.INT8
int16 = DType.INT16
int32 = DType.INT32
int64 = DType.INT64
uint8 = DType.UINT8
uint16 = DType.UINT16
uint32 = DType.UINT32
uint64 = DType.UINT64
float16 = DType.FLOAT16
bfloat16 = DType.BFLOAT16
float32 = DType.FLOAT32
float64 = DType.FLOAT64
complex64 = DType.COMPLEX64
complex128 = DType.COMPLEX128


def __array_namespace_info__() -> _Info:
    """Tells the capabilities, devices and dtypes of this namespace."""
    return _Info()
