"""Converts the arguments that PyGObject would refuse or get wrong. Their names say which."""

import functools
import os
from collections.abc import Callable
from typing import Any

from gi._gi import EnumInfo, FunctionInfo
from gi.repository import GTensor

from _gtensor.errors import refusal

# Takes an argument's name and its value.
Converter = Callable[[str, Any], Any]


def argument_names(info: FunctionInfo) -> list[str]:
    """As a call from Python has them: with self or the class, and with no lengths."""
    names = [each.get_name() for each in info.get_arguments()]
    hidden = {"progress_destroy", *(f"n_{name}" for name in names)}
    first = ["self"] * (info.is_method() or info.is_constructor())
    return first + [name for name in names if name not in hidden]


def spell_path(argument: object) -> object:
    return os.fspath(argument) if isinstance(argument, os.PathLike) else argument


def hold_items(name: str, items: Any) -> Any:
    """PyGObject drops each item before the call, which frees those that are made on demand."""
    if isinstance(items, GTensor.Tensor):
        raise refusal("TYPE", f"{name} must be a list, not a Tensor")
    return items if items is None else list(items)


def check_text(name: str, text: Any) -> Any:
    """C would stop reading at a NUL."""
    if isinstance(text, str) and "\0" in text:
        raise refusal("ARGUMENT", f"{name} must hold no NUL character")
    return text


def list_texts(name: str, texts: Any) -> Any:
    """PyGObject would take a lone string for a list of its letters."""
    if texts is None:
        return None
    return [check_text(name, text) for text in ([texts] if isinstance(texts, str) else texts)]


def to_file(name: str, file: Any) -> Any:
    if not isinstance(file, str | bytes | os.PathLike):
        return file
    # Not at the top, since importing Gio would slow every program's start.
    from gi.repository import Gio

    return Gio.File.new_for_path(check_text(name, os.fsdecode(file)))


def read_member(kind: Any, name: str, value: object) -> Any:
    """A member of an enumeration, or its name."""
    member = getattr(kind, value.upper(), None) if isinstance(value, str) else value
    if not isinstance(member, kind):
        names = ", ".join(each.lower() for each in dir(kind) if each.isupper())
        raise refusal("ARGUMENT", f"{name} must be one of {names}, not {value!r}")
    return member


def read_name(kind: str, name: str, value: object) -> Any:
    return read_member(getattr(GTensor, kind), name, value) if isinstance(value, str) else value


def find_enumerations(info: FunctionInfo) -> dict[str, Converter]:
    """A converter for each argument that is a member of an enumeration."""
    converters: dict[str, Converter] = {}
    for each in info.get_arguments():
        # PyGObject renamed this method.
        kind = (getattr(each, "get_type_info", None) or each.get_type)().get_interface()
        if isinstance(kind, EnumInfo):
            converters[each.get_name()] = functools.partial(read_name, kind.get_name())
    return converters


# By class. For an enumeration or flags, 0 is the usual member.
DEFAULTS: dict[str, dict[str, object]] = {
    "AudioReader": {"sample_rate": 0, "channels": 0, "max_frames": 0},
    "DecodeStream": {"flags": 0},
    "Tensor": {"format": 0},
    "Tokenizer": {"pair": None, "pairs": None, "max_length": 0, "flags": 0},
    "Transcriber": {"precision": 0, "sample_rate": 0},
}
CONVERTERS: dict[str, Converter] = {
    **dict.fromkeys(("args", "children", "futures", "inputs", "items", "tensors"), hold_items),
    **dict.fromkeys(("pair", "prompt", "query", "role", "text"), check_text),
    **dict.fromkeys(("names", "pairs", "texts"), list_texts),
    **dict.fromkeys(("file", "folder"), to_file),
}


def find_converters(info: FunctionInfo) -> list[tuple[str, int, Converter]]:
    """The name, the place and the converter of each argument that has one."""
    # A model's inputs are a mapping.
    if info.__name__.startswith(("run", "profile")):
        return []
    names, converters = argument_names(info), CONVERTERS | find_enumerations(info)
    return [(name, i, converters[name]) for i, name in enumerate(names) if name in converters]


def find_defaults(info: FunctionInfo) -> list[tuple[str, int, object]]:
    """The name, the place and the value of each argument that may be left out."""
    owner = info.get_container()
    values = DEFAULTS.get(owner.get_name(), {}) if owner is not None else {}
    names = argument_names(info)
    return [(name, i, values[name]) for i, name in enumerate(names) if name in values]
