"""Makes a class's GObject properties plain attributes, which refuse a wrong value."""

import json
import numbers
from collections.abc import Mapping
from typing import Any

from gi.repository import GLib, GObject, GTensor

from _gtensor.arguments import check_text, list_texts, read_member, spell_path
from _gtensor.errors import refusal

# These hold JSON as text, and take a mapping too.
JSON_PROPERTIES = ("json-schema", "template-variables")


def read_number(spec: Any, value: Any) -> Any:
    if spec.value_type == GObject.TYPE_INT and not hasattr(value, "__index__"):
        raise refusal("TYPE", f"{spec.name} must be an integer, not {value!r}")
    if not spec.minimum <= value <= spec.maximum:
        limits = f"from {spec.minimum} to {spec.maximum}"
        raise refusal("ARGUMENT", f"{spec.name} must be {limits}, not {value}")
    return value


def read_colors(spec: Any, value: Any) -> GLib.Variant:
    colors = [float(each) for each in ([value] if isinstance(value, numbers.Real) else value)]
    if len(colors) not in (1, 3):
        raise refusal("ARGUMENT", f"{spec.name} must be one number or three, not {value!r}")
    return GLib.Variant("ad", colors)


def read_object(spec: Any, value: Any) -> Any:
    if value is None or (
        isinstance(value, GObject.Object) and value.__gtype__.is_a(spec.value_type)
    ):
        return value
    raise refusal("TYPE", f"{spec.name} must be a {spec.value_type.name}, not {value!r}")


def write_json(spec: Any, value: object) -> str:
    if not isinstance(value, Mapping):
        raise refusal("TYPE", f"{spec.name} must be a mapping or JSON text, not {value!r}")
    return json.dumps(dict(value))


def read_value(spec: Any, value: Any) -> Any:
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        kind = getattr(GTensor, spec.value_type.name.removeprefix("GTensor"))
        return read_member(kind, spec.name, value)
    if spec.value_type in (GObject.TYPE_INT, GObject.TYPE_DOUBLE):
        return read_number(spec, value)
    if spec.value_type == GObject.TYPE_BOOLEAN:
        return bool(value)
    if spec.value_type == GObject.TYPE_VARIANT:
        return read_colors(spec, value)
    if spec.value_type == GObject.TYPE_STRV:
        return list_texts(spec.name, value)
    if spec.value_type.is_a(GObject.TYPE_OBJECT):
        return read_object(spec, value)
    if spec.name in JSON_PROPERTIES and not isinstance(value, str | None):
        return write_json(spec, value)
    return check_text(spec.name, spell_path(value))


def make_attribute(spec: Any) -> property:
    def get(self: Any) -> Any:
        value = self.get_property(spec.name)
        return value.unpack() if isinstance(value, GLib.Variant) else value

    def put(self: Any, value: object) -> None:
        self.set_property(spec.name, read_value(spec, value))

    flags = spec.flags & (GObject.ParamFlags.WRITABLE | GObject.ParamFlags.CONSTRUCT_ONLY)
    return property(get, put if flags == GObject.ParamFlags.WRITABLE else None)


def add_attributes(cls: Any) -> None:
    for spec in cls.list_properties():
        if spec.owner_type == cls.__gtype__:
            setattr(cls, spec.name.replace("-", "_"), make_attribute(spec))
