"""Exceptions that are both a GLib.Error and the built-in one that Python code expects."""

import errno
import functools
from typing import Any

from gi.repository import GLib, GTensor

# By the names of the codes of GTensor.TensorError.
BUILT_INS: dict[str, type[Exception]] = {
    "ARGUMENT": ValueError,
    "SHAPE": ValueError,
    "DTYPE": TypeError,
    "INDEX": IndexError,
    "LAYOUT": TypeError,
    "UNDEFINED": ValueError,
    "NOT_WRITABLE": ValueError,
    "NO_MEMORY": MemoryError,
    "NOT_FOUND": KeyError,
    "INVALID_FILE": ValueError,
    "TYPE": TypeError,
    "NOT_SUPPORTED": NotImplementedError,
}

# OSError picks its subclass by these.
ERRNOS = (
    *(errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.ENOSPC),
    *(errno.EROFS, errno.ENAMETOOLONG, errno.ETIMEDOUT, errno.ECANCELED),
)


class Error(GLib.Error):
    def __str__(self) -> str:
        return str(self.message)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.message!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (type(self).__bases__[-1], self.message, self.domain, self.code)
        os_fields = (
            {"errno": self.errno, "strerror": self.strerror} if isinstance(self, OSError) else {}
        )
        return new_error, arguments, vars(self) | os_fields


@functools.cache
def error_class(built_in: type) -> type[Error]:
    return type(built_in.__name__, (Error, built_in), {"__module__": "GTensor"})


def new_error(built_in: type, message: str, domain: str, code: int) -> Error:
    return error_class(built_in)(message, domain, code)


def make_foreign_error(message: str, domain: str, code: int) -> Error:
    # Not at the top, since importing Gio would slow every program's start.
    from gi.repository import Gio

    to_code = {
        Gio.io_error_quark(): Gio.io_error_from_errno,
        GLib.file_error_quark(): GLib.file_error_from_errno,
    }.get(GLib.quark_from_string(domain))
    if to_code is None:
        return new_error(RuntimeError, message, domain, code)

    number = next((number for number in ERRNOS if to_code(number) == code), None)
    error = new_error(type(OSError(number, message)), message, domain, code)
    error.errno, error.strerror = number, message
    return error


def make_error(message: str, domain: str, code: int) -> Error:
    if GLib.quark_from_string(domain) != GTensor.TensorError.quark():
        return make_foreign_error(message, domain, code)
    kinds = (kind for name, kind in BUILT_INS.items() if code == getattr(GTensor.TensorError, name))
    return new_error(next(kinds, RuntimeError), message, domain, code)


def refusal(code: str, message: str, built_in: type[Exception] | None = None) -> Error:
    """An error like the library's own, for what this package checks itself."""
    domain = GLib.quark_to_string(GTensor.TensorError.quark())
    return new_error(
        built_in or BUILT_INS[code], message, domain, int(getattr(GTensor.TensorError, code))
    )
