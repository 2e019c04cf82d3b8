"""Makes a Module callable, its members attributes, and its subclasses plain Python."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any

from gi.repository import GLib, GTensor
from gi.repository.GTensor import DType, Tensor

from _gtensor.construction import asarray, to_operand
from _gtensor.errors import make_error, refusal
from _gtensor.namespace import adapted, extends

Module = adapted("Module")
run_many_natively = Module.forward_many

# Carries an exception from an override, past the modules in C that called it.
in_flight = threading.local()


def run_override(forward: Callable[..., Any], module: Any, inputs: Any, many: bool) -> Any:
    try:
        result = forward(module, *inputs)
        results = list(result) if many and isinstance(result, tuple | list) else [result]
        for each in results or [result]:
            if not isinstance(each, Tensor):
                found = type(each).__name__
                raise refusal("TYPE", f"{type(module).__name__} gave a {found}, not a tensor")
        return results if many else result
    except BaseException as exception:
        in_flight.exception = exception
        raise refusal("STATE", repr(exception), RuntimeError) from None


def adopt_subclass(cls: Any) -> None:
    """Lets C call a forward() that the class has, or that it inherits from a plain mixin."""
    forward = vars(cls).get("do_forward") or cls.forward
    if forward is Module.forward:
        return

    def do_forward(self: Any, input: Tensor) -> Any:
        return run_override(forward, self, [input], many=False)

    def do_forward_many(self: Any, inputs: list[Tensor], n_inputs: int) -> Any:
        return run_override(forward, self, inputs, many=True)

    cls.forward = vars(cls).get("forward", forward)
    cls.do_forward = do_forward
    cls.do_forward_many = vars(cls).get("do_forward_many", do_forward_many)


@functools.cache
def find_native_forward(cls: Any) -> Callable[..., Any]:
    """What the nearest class in C does, so that super().forward() does not come back here."""
    native: Any = next(each for each in cls.__mro__ if "__info__" in vars(each))
    is_chain = issubclass(native, GTensor.Sequential)

    def forward(module: Any, inputs: list[Any]) -> Any:
        if native is cls:
            return run_many_natively(module, inputs)
        if len(inputs) == 1 and not is_chain:
            return [native.do_forward(module, *inputs)]
        return native.do_forward_many(module, inputs)

    return forward


def find_member(module: Any, name: str) -> Any:
    for get in (module.get_child, module.get_parameter, module.get_buffer):
        if (member := get(name)) is not None:
            return member
    return None


def register(module: Any, name: str, value: object) -> bool:
    """Makes the value a member if it is to be one, and says whether it did."""
    if isinstance(value, Module):
        return bool(module.set_child(name, value))
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(items, list | tuple) and any(isinstance(each, Module) for each in items):
        raise refusal("TYPE", f"the modules in {name!r} would not be trained: use a Sequential")
    if not isinstance(value, Tensor):
        return False
    if module.get_buffer(name) is not None:
        return bool(module.set_buffer(name, value))
    if module.get_parameter(name) is not None:
        return bool(module.set_parameter(name, value))
    # One that was computed from parameters is refused, and stays a plain attribute.
    with contextlib.suppress(GLib.Error):
        return bool(value.get_requires_grad() and module.set_parameter(name, value))
    return False


def hold_child(module: Any, name: str) -> None:
    """Moves the reference to a child from C to Python, whose collector can then find cycles."""
    held = vars(module).setdefault("_held_children", {})
    if (child := module.get_child(name)) is None:
        held.pop(name, None)
    else:
        held[name] = child
        module.disown_child(name)


def holding_children(setter: Callable[..., bool]) -> Callable[..., bool]:
    """Any kind of member may replace a child."""

    @functools.wraps(setter)
    def set_member(self: Any, name: str, *args: Any, **kwargs: Any) -> bool:
        setter(self, name, *args, **kwargs)
        hold_child(self, name)
        return True

    return set_member


def is_numpy_numbers(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is numpy.ndarray and value.dtype.kind in "biufc"


def as_input(value: Any) -> Any:
    operand = to_operand(value, DType.DEFAULT)
    return value if operand is None else operand


@extends(Module)
class ModuleIdiom:
    set_child = holding_children(Module.set_child)
    set_parameter = holding_children(Module.set_parameter)
    set_buffer = holding_children(Module.set_buffer)

    def __call__(self: Any, *args: Any, **kwargs: Any) -> Any:
        # An override gets a tensor, as it does inside a Sequential.
        if args and is_numpy_numbers(args[0]):
            args = (asarray(args[0]), *args[1:])
        return self.forward(*args, **kwargs)

    def forward(self: Any, input: Any, *others: Any) -> Any:
        """Runs the module, and gives a tensor or a tuple of several. A subclass overrides this."""
        inputs = [as_input(each) for each in (input, *others)]
        vars(in_flight).clear()
        try:
            outputs = find_native_forward(self.__class__)(self, inputs)
            return outputs[0] if len(outputs) == 1 else tuple(outputs)
        except GLib.Error as error:
            failure = make_error(error.message, error.domain, error.code)
        raise vars(in_flight).pop("exception", failure)

    def __getattr__(self: Any, name: str) -> Any:
        member = None if name.startswith("__") else find_member(self, name)
        if member is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return member

    def __setattr__(self: Any, name: str, value: object) -> None:
        if register(self, name, value):
            if name in vars(self):
                del vars(self)[name]
            return
        if find_member(self, name) is not None:
            if value is not None:
                raise refusal("TYPE", f"the member {name!r} cannot be a {type(value).__name__}")
            self.set_child(name, None)
        super(Module, self).__setattr__(name, value)

    def __delattr__(self: Any, name: str) -> None:
        if find_member(self, name) is None:
            super(Module, self).__delattr__(name)
        else:
            self.set_child(name, None)

    def train(self: Any) -> Any:
        """Sets the training mode, and returns the module."""
        self.set_training(True)
        return self

    def eval(self: Any) -> Any:
        """Sets the evaluation mode, and returns the module."""
        self.set_training(False)
        return self

    def named_parameters(self: Any) -> dict[str, Tensor]:
        """The parameters of the whole tree, by path."""
        return {name: self.get_parameter(name) for name in self.get_parameter_names()}

    def state_dict(self: Any) -> dict[str, Tensor]:
        """Copies of the parameters and buffers, for gtensor.save()."""
        archive = GTensor.Archive.new()
        self.save_state(archive)
        return dict(archive)

    def load_state_dict(self: Any, state: Mapping[str, Any]) -> None:
        """Does load_state() from a mapping of tensors, or of another library's arrays."""
        archive = GTensor.Archive.new()
        for name, value in state.items():
            archive[name] = value
        self.load_state(archive)


Module.__init_subclass__ = classmethod(adopt_subclass)
Module.training = property(Module.get_training, Module.set_training)
