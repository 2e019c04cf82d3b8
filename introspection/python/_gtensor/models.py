"""Runs a model from a mapping of names to arrays, into a dict."""

import functools
import threading
from collections.abc import Callable, Mapping
from typing import Any

import _gtensor_native as native
from gi.repository import GTensor
from gi.repository.GTensor import DType, IValue, Tag, Tensor

from _gtensor.construction import FLOATING, ROWS, asarray, flatten, to_number
from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends, sibling
from _gtensor.properties import add_attributes

Model = adapted("Model")
READY = (Tensor, IValue)


def misfit(number: complex, port: Any, kind: type[Exception]) -> Exception:
    dtype = GTensor.dtype_get_name(port.get_dtype())
    return refusal("DTYPE", f"input “{port.get_name()}”: {number} does not fit in {dtype}", kind)


def check_whole(data: Any, port: Any) -> None:
    """Refuses the numbers that a cast to the port's integers or bools would change."""
    dtype = port.get_dtype()
    lowest, highest = (0, 1) if dtype == DType.BOOL else GTensor.iinfo(dtype)[1:]
    for item in flatten(data)[1]:
        number = item if type(item) is int else to_number(item)
        if number is None:
            check_whole(item if isinstance(item, ROWS) else asarray(item).tolist(), port)
        elif isinstance(number, complex) or number % 1 != 0:
            raise misfit(number, port, ValueError)
        elif not lowest <= number <= highest:
            raise misfit(number, port, OverflowError)


def read_tensor(data: Any, port: Any) -> Tensor:
    """Python's own numbers have no dtype, so they take the port's. An array keeps its own."""
    is_untyped = isinstance(data, ROWS) or type(data) in (bool, int, float, complex)
    dtype = port.get_dtype() if is_untyped else None
    if dtype and GTensor.dtype_get_kind(dtype) not in FLOATING:
        check_whole(data, port)
    return asarray(data, dtype=dtype)


def read_input(model: Any, name: str, data: Any) -> Any:
    if isinstance(data, READY):
        return data
    if data is None:
        return IValue.new_none()
    if not isinstance(data, ROWS) and to_number(data) is None:
        return asarray(data)

    ports = [*model.get_inputs(), *model.get_overridable_inputs()]
    port = next((port for port in ports if port.get_name() == name), None)
    if port is None:
        # The run refuses the name, and lists the right ones.
        return IValue.new_none()
    if port.get_tag() == Tag.LIST and isinstance(data, ROWS):
        return IValue.new_list(
            Tag.TENSOR, [IValue.new_tensor(read_tensor(item, port)) for item in data]
        )
    return read_tensor(data, port)


class LentInputs(threading.local):
    """PyGObject 3.42 never frees the lists of keys and values that it takes from a mapping, which
    would keep every input for ever. So it gets the same two lists each time, emptied afterwards."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.objects: list[Any] = []

    def keys(self) -> list[str]:
        return self.names

    def values(self) -> list[Any]:
        return self.objects

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: str) -> Any:
        return self.objects[self.names.index(name)]


LENT = LentInputs()


def read_inputs(model: Any, inputs: Any) -> dict[str, Any]:
    if inputs is not None and not isinstance(inputs, Mapping):
        raise refusal("TYPE", f"the inputs must be a mapping, not a {type(inputs).__name__}")
    return {name: read_input(model, name, data) for name, data in (inputs or {}).items()}


def taking_arrays(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(self: Any, inputs: Any = None, *args: Any, **kwargs: Any) -> Any:
        values = read_inputs(self, inputs)
        LENT.names[:], LENT.objects[:] = values.keys(), values.values()
        try:
            return method(self, LENT, *args, **kwargs)
        finally:
            LENT.objects.clear()

    return call


def name_outputs(model: Any, values: list[Any]) -> dict[str, Any]:
    return {
        port.get_name(): value.to_native()
        for port, value in zip(model.get_outputs(), values, strict=True)
    }


@extends(adapted("Port"))
class PortIdiom:
    def __repr__(self: Any) -> str:
        return f"<Port {self.get_name()}: {self.to_string()}>"


@extends(Model)
class ModelIdiom:
    def run(
        self: Any, inputs: Mapping[str, Any] | None = None, cancellable: object = None
    ) -> dict[str, Any]:
        """The outputs by name, in order: tensors, lists for sequences, None for empty optionals."""
        if cancellable is None:
            outputs: dict[str, Any] = native.run_model(self, read_inputs(self, inputs))
            return outputs
        return name_outputs(self, self.run_values(inputs, cancellable))

    def run_async(self: Any, inputs: Mapping[str, Any] | None, *args: Any, **kwargs: Any) -> Any:
        """Does run() on a thread. It takes the keywords cancellable, progress and callback."""
        pending = self.run_values_async(inputs, *args, **kwargs)
        if pending is None:
            return None
        return sibling("awaiting").then(pending, lambda values: name_outputs(self, values))

    def run_finish(self: Any, result: object) -> dict[str, Any]:
        """Ends run_async(), and gives what run() does."""
        return name_outputs(self, self.run_values_finish(result))

    run_by_name, run_by_name_async, run_by_name_finish = run, run_async, run_finish
    run_values = taking_arrays(Model.run_values)
    run_values_async = taking_arrays(Model.run_values_async)
    profile = taking_arrays(Model.profile)


add_attributes(Model)
