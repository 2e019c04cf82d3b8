"""The Tensor class. The extension's base class has its operators, indexing and buffer."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

import _gtensor_native as native
from gi.overrides import override
from gi.repository import GObject, GTensor

from _gtensor.errors import refusal
from _gtensor.namespace import adapted, raw, sibling

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def in_place(operator: str) -> Callable[[Any, object], Any]:
    """For the signs whose operators have no form with an output."""

    def apply(self: Any, other: object) -> Any:
        operand = sibling("construction").to_operand(other, self.dtype)
        if operand is None:
            return NotImplemented
        GTensor.call_operator_out(
            operator, [*map(GTensor.IValue.new_tensor, (self, operand))], self
        )
        return self

    return apply


def pair_up(real: Any, imag: Any) -> Any:
    return [*map(pair_up, real, imag)] if isinstance(real, list) else complex(real, imag)


class Tensor(native.TensorBase, raw.Tensor):
    """Tensor(data, dtype=None) copies a number, an array or nested sequences."""

    # PyGObject registers a new GType for a class from any other module.
    __module__ = "gi.overrides.GTensor"

    # Between NumPy's scalars and its arrays: np.float32(2) * x is a tensor, array * x an array.
    __array_priority__ = -1.0

    # By identity, although == compares elements.
    __hash__ = GObject.Object.__hash__

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is Tensor and (args or kwargs):
            return sibling("construction").new_tensor(*args, **kwargs)
        return raw.Tensor.__new__(cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if type(self) is not Tensor or not (args or kwargs):
            super().__init__(*args, **kwargs)

    @property
    def device(self) -> GTensor.Device:
        return self.get_device()

    @property
    def T(self) -> Any:
        """The transpose of a matrix."""
        if self.ndim != 2:
            raise refusal("SHAPE", f"T needs a matrix, not shape {self.shape}; use mT or permute")
        return self.transpose(0, 1)

    @property
    def mT(self) -> Any:
        """A stack of matrices, each transposed."""
        if self.ndim < 2:
            raise refusal("SHAPE", f"mT needs matrices, not shape {self.shape}")
        return self.transpose(-2, -1)

    @property
    def requires_grad(self) -> bool:
        return bool(self.get_requires_grad())

    @requires_grad.setter
    def requires_grad(self, requires_grad: bool) -> None:
        self.set_requires_grad(requires_grad)

    @property
    def grad(self) -> Any:
        """What backward() has added up for a leaf, or None."""
        return self.get_grad()

    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        self.set_grad(grad)

    def backward(self, gradient: Tensor | None = None, retain_graph: bool = False) -> None:
        """Adds to the gradient of every leaf that this tensor depends on."""
        super().backward(gradient, retain_graph)

    def compute_gradients(
        self,
        inputs: Iterable[Tensor],
        gradient: Tensor | None = None,
        retain_graph: bool = False,
        create_graph: bool = False,
    ) -> Any:
        """Returns the gradients of the inputs, and changes no leaf's."""
        if create_graph:
            return self.record_gradients(inputs, gradient)
        return super().compute_gradients(inputs, gradient, retain_graph)

    def to_device(self, device: object, /, *, stream: object = None) -> Tensor:
        sibling("exchange").check_device(device)
        if stream is not None:
            raise refusal("ARGUMENT", "the CPU has no streams")
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise refusal("ARGUMENT", f"version {api_version!r} of the array API is not supported")
        return importlib.import_module("gtensor")

    def item(self) -> Any:
        """The one element, as a number."""
        if self.size != 1 and self.is_defined():
            raise refusal("SHAPE", f"a tensor of shape {self.shape} is not one number")
        return native.item(self)

    def tolist(self) -> Any:
        """The elements as nested lists of numbers."""
        dense, types = self.to_dense(), GTensor.DType
        if self.dtype in (types.COMPLEX64, types.COMPLEX128):
            return pair_up(dense.real().tolist(), dense.imag().tolist())
        is_half = self.dtype in (types.FLOAT16, types.BFLOAT16)
        return memoryview(dense.cast(types.FLOAT32) if is_half else dense).tolist()

    def equal(self, other: Any) -> bool:
        """Whether the shapes and all elements are the same."""
        operand = sibling("construction").to_operand(other, self.dtype)
        return bool(super().equal(other if operand is None else operand))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        value = self.item() if self.ndim == 0 else None
        if type(value) is not int:
            raise refusal("TYPE", "only a tensor of integers with no dimensions is an index")
        return value

    def __len__(self) -> int:
        if self.ndim == 0:
            raise refusal("TYPE", "a tensor with no dimensions has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        indices = range(len(self))
        rows = self.to_dense() if isinstance(self, GTensor.OpaqueTensor) else self
        return (rows.select(0, index) for index in indices)

    def __contains__(self, value: object) -> bool:
        matches: Any = self == value
        return matches is not False and bool(matches.any())

    def __divmod__(self, other: Any) -> tuple[Tensor, Tensor]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Tensor, Tensor]:
        return other // self, other % self

    __ifloordiv__ = in_place("floor_divide")
    __imod__ = in_place("remainder")
    __ipow__ = in_place("pow")
    __imatmul__ = in_place("matmul")
    __iand__ = in_place("bitwise_and")
    __ior__ = in_place("bitwise_or")
    __ixor__ = in_place("bitwise_xor")
    __ilshift__ = in_place("bitwise_left_shift")
    __irshift__ = in_place("bitwise_right_shift")

    def __repr__(self) -> str:
        return str(self.to_string())

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __sizeof__(self) -> int:
        """Counts the elements, so that schedulers such as Dask's know what a tensor weighs."""
        is_sparse = self.is_defined() and self.get_layout() in (
            GTensor.Layout.SPARSE_COO,
            GTensor.Layout.SPARSE_CSR,
        )
        n_stored = self.get_values().size if is_sparse else self.size
        return int(super().__sizeof__() + n_stored * GTensor.dtype_get_size(self.dtype))

    def __copy__(self) -> Any:
        if not self.is_defined():
            return Tensor()
        twin = self.detach().clone() if self.requires_grad else self.clone()
        twin.requires_grad = self.requires_grad
        return twin

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return sibling("pickling").reduce_tensor(self, protocol)

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return sibling("exchange").to_capsule(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> Any:
        return sibling("exchange").DLPACK_CPU

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Any:
        """NumPy comes here only for a tensor that has no buffer."""
        return sibling("exchange").to_numpy(self, dtype, copy)

    def __array_function__(self, function: Any, types: object, args: Any, kwargs: Any) -> Any:
        """Without this, np.sum(x) would call x.sum() with NumPy's keywords."""
        return sibling("exchange").call_numpy(function, args, kwargs)


adapted("Tensor")
override(Tensor)
