"""Adapts each class and function of the typelib at its first use, to keep importing fast."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from gi._gi import FunctionInfo
from gi.module import get_introspection_module
from gi.repository import GLib, GTensor

from _gtensor.errors import make_error

# The namespace as introspection gives it.
raw = get_introspection_module("GTensor")

# The modules of this package that extend a class, once they are imported.
IDIOMS = {"Archive": "files"}


def with_native_errors(function: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except GLib.Error as error:
            raise make_error(error.message, error.domain, error.code) from None

    return call


class PendingMethod:
    """Stands in for an introspected method until its first use: wrapping one takes a while."""

    def __init__(self, owner: type, name: str, info: FunctionInfo) -> None:
        self.owner, self.name, self.info = owner, name, info

    def __get__(self, instance: object, owner: type) -> Any:
        method: Any = with_native_errors(self.info)
        if not self.info.is_method():
            method = classmethod(method) if self.info.is_constructor() else staticmethod(method)
        setattr(self.owner, self.name, method)
        return method.__get__(instance, owner)


def adapt_methods(cls: type) -> None:
    for name, member in list(vars(cls).items()):
        info = getattr(member, "__func__", member)
        if isinstance(info, FunctionInfo) and info.can_throw_gerror():
            setattr(cls, name, PendingMethod(cls, name, info))


def extends(cls: type) -> Callable[[type], None]:
    """Moves the members of the decorated class into an introspected one."""

    def move_members(idiom: type) -> None:
        for name, member in vars(idiom).items():
            if callable(member) or isinstance(member, property | classmethod):
                setattr(cls, name, member)

    return move_members


def look_up(name: str) -> Any:
    """The namespace's __getattr__. PyGObject too comes here for the class of a new object."""
    member = getattr(raw, name)
    if name.startswith("_"):
        return member
    if isinstance(member, FunctionInfo) and member.can_throw_gerror():
        member = with_native_errors(member)
    elif isinstance(member, type):
        adapt_methods(member)
    setattr(GTensor, name, member)
    if name in IDIOMS:
        importlib.import_module(f"_gtensor.{IDIOMS[name]}")
    return member
