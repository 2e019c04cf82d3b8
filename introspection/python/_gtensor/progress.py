"""Gives a progress function the fraction alone, where PyGObject would add a None for its data."""

import inspect
from collections.abc import Callable
from typing import Any

from _gtensor.arguments import argument_names


def extra_arguments(progress: Callable[..., Any], data: object) -> tuple[Any, ...]:
    """PyGObject takes only a tuple for the data, and spreads it after the fraction."""
    if data is not None:
        return data if isinstance(data, tuple) else (data,)
    try:
        inspect.signature(progress).bind(0.0)
    except TypeError:  # It insists on its data.
        return (None,)
    except ValueError:  # Some built-in functions have no signature.
        pass
    return ()


def fill_in_data(
    info: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments of an _async call, with progress_data to suit its progress function."""
    names = argument_names(info)
    given = dict(zip(names, args, strict=False)) | kwargs
    if not callable(given.get("progress")) or "progress" not in names:
        return args, kwargs

    extra = extra_arguments(given["progress"], given.get("progress_data"))
    place = names.index("progress_data")
    if place < len(args):
        return (*args[:place], extra, *args[place + 1 :]), kwargs
    return args, kwargs | {"progress_data": extra}
