"""Loads and saves tensors, and makes an Archive a mapping."""

import os
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any, TypeAlias

from gi.repository import Gio, GLib
from gi.repository.GTensor import ArchiveFormat, Tensor

from _gtensor.construction import asarray
from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends

Archive = adapted("Archive")
Location: TypeAlias = str | bytes | os.PathLike[str] | Gio.File

# What NumPy calls an array that has no name.
UNNAMED = "arr_0"


@extends(Archive)
class ArchiveIdiom:
    def __len__(self: Any) -> int:
        return len(self.get_names())

    def __iter__(self: Any) -> Iterator[str]:
        return iter(self.get_names())

    def __contains__(self: Any, name: object) -> bool:
        return isinstance(name, str) and self.contains(name)

    def __getitem__(self: Any, name: str) -> Tensor:
        return self.get_tensor(name)

    def __setitem__(self: Any, name: str, value: object) -> None:
        self.set_tensor(name, asarray(value))

    def get(self: Any, name: str, default: Any = None) -> Any:
        return self.get_tensor(name) if name in self else default

    def keys(self: Any) -> KeysView[str]:
        return KeysView(self)

    def values(self: Any) -> ValuesView[Tensor]:
        return ValuesView(self)

    def items(self: Any) -> ItemsView[str, Tensor]:
        return ItemsView(self)


Mapping.register(Archive)


def open_archive(path: Location, mapped: bool) -> Any:
    if not isinstance(path, Gio.File):
        return (Archive.new_mapped if mapped else Archive.new_from_file)(os.fsdecode(path))
    if not mapped:
        return Archive.new_from_gfile(path)
    if path.get_path() is None:
        raise refusal("ARGUMENT", f"only a local file can be mapped, not {path.get_uri()}")
    return Archive.new_mapped(path.get_path())


def load(path: Location, *, mapped: bool = False) -> Tensor | dict[str, Tensor]:
    """The tensor in an .npy file, or the tensors in a file of another format by name.

    With mapped, they share a mapping of the file, which must then not be written to in place.
    """
    archive = open_archive(path, mapped)
    return archive[UNNAMED] if archive.get_format() == ArchiveFormat.NPY else dict(archive)


def save(
    path: Location,
    value: Any,
    *,
    metadata: Mapping[str, str | GLib.Variant] | None = None,
    format: ArchiveFormat = ArchiveFormat.AUTO,
) -> None:
    """Saves a tensor, or a mapping of names to tensors, in the format of the name's ending."""
    archive = Archive.new()
    for name, tensor in value.items() if isinstance(value, Mapping) else [(UNNAMED, value)]:
        archive[name] = tensor
    for key, item in (metadata or {}).items():
        if isinstance(item, GLib.Variant):
            archive.set_metadata_value(key, item)
        elif isinstance(item, str):
            archive.set_metadata(key, item)
        else:
            raise refusal(
                "TYPE", f"the metadata {key!r} must be a string or a GLib.Variant, not {item!r}"
            )
    if isinstance(path, Gio.File):
        archive.save_to_gfile(path, format)
    else:
        archive.save_to_file(os.fsdecode(path), format)
