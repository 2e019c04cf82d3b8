"""Adapts each class and function of the typelib at its first use, to keep importing fast."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

from gi._gi import FunctionInfo
from gi.module import get_introspection_module
from gi.repository import GLib, GTensor

from _gtensor.arguments import find_converters, find_defaults, spell_path
from _gtensor.errors import make_error

# The namespace as introspection gives it.
raw = get_introspection_module("GTensor")

# The module of this package that extends each class.
IDIOMS = {"Archive": "files", "DType": "dtypes", "IValue": "values", "Model": "models"}
IDIOMS |= {
    "CustomFunction": "functions",
    "Module": "modules",
    "Optimizer": "optimizers",
    "Port": "models",
    "Tokenizer": "tokenizers",
}
IDIOMS |= dict.fromkeys(("Apply", "Conv", "Dropout", "Embedding", "Linear", "Sequential"), "layers")
IDIOMS |= dict.fromkeys(("BatchNorm", "GroupNorm", "LayerNorm"), "layers")
IDIOMS |= dict.fromkeys(("Detection", "Hub", "Prediction", "TextClassifier"), "tasks")
IDIOMS |= dict.fromkeys(("ImageClassifier", "ImageFilter", "ObjectDetector"), "tasks")
IDIOMS |= dict.fromkeys(("ImageTask", "TextEmbedder", "TextTask"), "tasks")
IDIOMS |= dict.fromkeys(("Chat", "GenerationTask", "Message", "TextGenerator"), "generation")
IDIOMS |= dict.fromkeys(("AudioReader", "Segment", "Synthesizer"), "speech")
IDIOMS |= dict.fromkeys(("Transcriber", "Transcript"), "speech")


def sibling(name: str) -> Any:
    """A module of this package that many programs never need."""
    return importlib.import_module(f"_gtensor.{name}")


def runs_asyncio_on_glib() -> bool:
    if "gi.events" not in sys.modules:
        return False
    try:
        loop = sys.modules["asyncio"].get_running_loop()
    except RuntimeError:
        return False
    return isinstance(loop, sys.modules["gi.events"].GLibEventLoop)


def adapt_function(info: FunctionInfo) -> Callable[..., Any]:
    """Gives it the built-in exceptions, and lets it take a pathlib.Path for a file's name."""
    takes_path = info.__name__.endswith(("_file", "_mapped"))
    is_async = info.__name__.endswith("_async")
    converters, defaults = find_converters(info), find_defaults(info)

    @functools.wraps(info)
    def call(*args: Any, **kwargs: Any) -> Any:
        if takes_path:
            args = tuple(map(spell_path, args))
            kwargs = {name: spell_path(value) for name, value in kwargs.items()}
        for name, place, convert in converters:
            if place < len(args):
                args = (*args[:place], convert(name, args[place]), *args[place + 1 :])
            elif name in kwargs:
                kwargs[name] = convert(name, kwargs[name])
        for name, place, value in defaults:
            if place >= len(args):
                kwargs.setdefault(name, value)
        if is_async:
            args, kwargs = sibling("progress").fill_in_data(info, args, kwargs)
            if runs_asyncio_on_glib():
                return sibling("awaiting").start(info, args, kwargs)
        try:
            return info(*args, **kwargs)
        except GLib.Error as error:
            raise make_error(error.message, error.domain, error.code) from None

    return call


def can_fail(member: Any) -> bool:
    return isinstance(member, FunctionInfo) and (
        member.can_throw_gerror() or member.__name__.endswith("_async")
    )


class PendingMethod:
    """Stands in for an introspected method until its first use: adapting one takes a while."""

    def __init__(self, owner: type, name: str, info: FunctionInfo) -> None:
        self.owner, self.name, self.info = owner, name, info

    def __get__(self, instance: object, owner: type) -> Any:
        method: Any = adapt_function(self.info)
        if not self.info.is_method():
            method = classmethod(method) if self.info.is_constructor() else staticmethod(method)
        setattr(self.owner, self.name, method)
        return method.__get__(instance, owner)


def adapted(name: str) -> Any:
    """A member of the namespace, before its module in IDIOMS extends it."""
    member = getattr(raw, name)
    if isinstance(member, type):
        for method_name, method in list(vars(member).items()):
            if can_fail(info := getattr(method, "__func__", method)):
                setattr(member, method_name, PendingMethod(member, method_name, info))
    return adapt_function(member) if can_fail(member) else member


def extends(cls: type) -> Callable[[type], None]:
    """Moves the methods of the decorated class into an introspected one."""

    def move_methods(idiom: type) -> None:
        for name, member in vars(idiom).items():
            if callable(member):
                setattr(cls, name, member)

    return move_methods


def look_up(name: str) -> Any:
    """The namespace's __getattr__. PyGObject too comes here for the class of a new object."""
    if name.startswith("_"):
        return getattr(raw, name)
    member = adapted(name)
    if name in IDIOMS:
        sibling(IDIOMS[name])
    setattr(GTensor, name, member)
    return member
