"""Converts an IValue to and from Python's objects, and makes containers act like Python's."""

from collections.abc import Callable, Iterator
from typing import Any

from gi.repository import GLib, GObject, GTensor
from gi.repository.GTensor import Tag

from _gtensor.construction import share, to_number
from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends

IValue = adapted("IValue")

KEYED = (Tag.DICT, Tag.OBJECT)
CONTAINERS = (Tag.TUPLE, Tag.LIST, *KEYED)
PLAIN = (Tag.NONE, Tag.BOOL, Tag.INT, Tag.DOUBLE, Tag.COMPLEX, Tag.STRING)
# The type name that a GLib.Bytes gets as a blob.
BYTES = "GBytes"


def box_number(number: complex) -> Any:
    if isinstance(number, bool):
        return IValue.new_bool(number)
    if isinstance(number, int):
        return IValue.new_int(number)
    return (
        IValue.new_double(number)
        if isinstance(number, float)
        else IValue.new_complex(number.real, number.imag)
    )


def box_leaf(source: Any) -> Any:
    if source is None:
        return IValue.new_none()
    if isinstance(source, GObject.GEnum):
        return IValue.new_from_gvalue(GObject.Value(source.__gtype__, source))
    if isinstance(source, GObject.Object):
        return IValue.new_from_gvalue(GObject.Value(GObject.Object, source))
    if isinstance(source, str):
        if "\0" in source:
            raise refusal("ARGUMENT", "a String cannot hold a NUL character; use bytes")
        return IValue.new_string(source)
    if isinstance(source, bytes | bytearray):
        return IValue.new_blob(BYTES, GLib.Bytes.new(bytes(source)))
    if (number := to_number(source)) is not None:
        return box_number(number)
    if hasattr(source, "__dlpack__"):
        return IValue.new_tensor(share(source))
    return IValue.new_from_gvalue(GObject.Value(GObject.TYPE_PYOBJECT, source))


def box(source: Any, seen: dict[int, Any]) -> Any:
    """A container that occurs twice in the source is one container in the value."""
    if id(source) in seen:
        return seen[id(source)]
    if isinstance(source, tuple):
        value = seen[id(source)] = IValue.new_tuple([box(item, seen) for item in source])
    elif isinstance(source, list):
        value = seen[id(source)] = IValue.new_list(Tag.ANY, [])
        for item in source:
            value.append(box(item, seen))
    elif isinstance(source, dict):
        value = seen[id(source)] = IValue.new_dict(Tag.ANY, Tag.ANY)
        for key, item in source.items():
            value.put(box(key, seen), box(item, seen))
    else:
        value = box_leaf(source)
    return value


def unbox_leaf(value: Any) -> Any:
    """A container, or anything that Python has no type for, stays a value."""
    tag = value.get_tag()
    if tag == Tag.COMPLEX:
        return complex(*value.get_complex())
    if tag == Tag.BLOB:
        return (value.get_blob().get_data() or b"") if value.get_type_name() == BYTES else value
    if tag == Tag.TENSOR:
        return value.get_tensor()
    return value if tag in (*CONTAINERS, Tag.CAPSULE) else value.to_gvalue()


def unbox(value: Any, seen: dict[int, list[tuple[Any, Any]]]) -> Any:
    tag = value.get_tag()
    if tag not in (Tag.TUPLE, Tag.LIST, Tag.DICT):
        return unbox_leaf(value)

    known = seen.setdefault(GTensor.WeakIValue.new(value).hash(), [])
    for other, converted in known:
        if other.is_same_identity(value):
            return converted
    items = (unbox(item, seen) for item in value.get_elements())
    native: Any = tuple(items) if tag == Tag.TUPLE else [] if tag == Tag.LIST else {}
    known.append((value, native))
    if tag == Tag.LIST:
        native.extend(items)
    elif tag == Tag.DICT:
        native.update(zip((unbox(key, seen) for key in value.get_keys()), items, strict=True))
    return native


def as_value(source: Any) -> Any:
    return source if isinstance(source, IValue) else box(source, {})


def boxing(name: str, n_kept: int = 0) -> Callable[..., Any]:
    """That method, taking Python's objects for the values after its first n_kept arguments."""
    method = getattr(IValue, name)

    def call(self: Any, *args: Any) -> Any:
        return method(self, *args[:n_kept], *map(as_value, args[n_kept:]))

    call.__name__, call.__doc__ = name, method.__doc__
    return call


@extends(IValue)
class IValueIdiom:
    @staticmethod
    def from_native(source: object) -> Any:
        """A value of anything. Lists and dicts are copied, and arrays are shared."""
        return box(source, {})

    def to_native(self) -> Any:
        """The Python object for a value, with containers copied into Python's."""
        return unbox(self, {})

    append = boxing("append")
    put = boxing("put")
    lookup = boxing("lookup")
    has_key = boxing("has_key")
    remove_key = boxing("remove_key")
    set_item = boxing("set_item", 1)
    insert_item = boxing("insert_item", 1)

    def keys(self: Any) -> list[Any]:
        return [key.to_native() for key in self.get_keys()]

    def values(self: Any) -> list[Any]:
        return [*map(unbox_leaf, self.get_elements())]

    def items(self: Any) -> list[tuple[Any, Any]]:
        return [*zip(self.keys(), self.values(), strict=True)]

    def get(self: Any, key: object, default: object = None) -> Any:
        return self[key] if self.has_key(key) else default

    def __len__(self: Any) -> int:
        return int(self.get_length())

    def __iter__(self: Any) -> Iterator[Any]:
        return iter(self.keys() if self.get_tag() in KEYED else self.values())

    def __contains__(self: Any, item: object) -> bool:
        return bool(self.has_key(item)) if self.get_tag() in KEYED else item in self.values()

    def __getitem__(self: Any, key: Any) -> Any:
        if self.get_tag() in KEYED:
            return unbox_leaf(self.lookup(key))
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        return unbox_leaf(self.get_item(key))

    def __setitem__(self: Any, key: Any, item: object) -> None:
        (self.put if self.get_tag() in KEYED else self.set_item)(key, item)

    def __delitem__(self: Any, key: Any) -> None:
        (self.remove_key if self.get_tag() in KEYED else self.remove_item)(key)

    def __bool__(self: Any) -> bool:
        if self.get_tag() in CONTAINERS:
            return len(self) > 0
        return self.get_tag() not in PLAIN or bool(unbox_leaf(self))

    def __eq__(self: Any, other: object) -> bool:
        if isinstance(other, IValue):
            return bool(self.equals(other))
        native = self.to_native()
        return not isinstance(native, IValue) and bool(native == other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self: Any) -> int:
        """It agrees with that of the Python object that the value equals."""
        if self.get_tag() == Tag.TUPLE:
            return hash(tuple(self.get_elements()))
        return hash(unbox_leaf(self)) if self.get_tag() in PLAIN else int(self.hash())

    def __repr__(self: Any) -> str:
        return f"IValue({self.to_string()})"

    def __copy__(self: Any) -> Any:
        return self.copy()

    def __deepcopy__(self: Any, memo: object) -> Any:
        return self.deepcopy()
