"""Makes _async calls awaitable. PyGObject's own awaitables would raise plain errors, and cannot
finish a constructor."""

import asyncio
from collections.abc import Callable
from typing import Any

from gi.repository import Gio, GTensor

from _gtensor.arguments import argument_names


def start(info: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "asyncio.Future[Any] | None":
    """Gives a future if the call has no callback, and otherwise None."""
    names = argument_names(info)[info.is_method() :]
    given = dict(zip(names, args[info.is_method() :], strict=False)) | kwargs
    if given.get("callback"):
        info(*args, **kwargs)
        return None

    container = info.get_container()
    scope = GTensor if container is None else getattr(GTensor, container.get_name())
    owner = args[0] if info.is_method() else scope
    finish = getattr(owner, info.get_name().replace("_async", "_finish"))
    future = asyncio.get_running_loop().create_future()
    cancellable = given.get("cancellable") or Gio.Cancellable()
    future.add_done_callback(lambda _: future.cancelled() and cancellable.cancel())

    def settle(_source: object, result: Gio.AsyncResult) -> None:
        if not future.cancelled():
            try:
                future.set_result(finish(result))
            except Exception as error:
                future.set_exception(error)

    info(*args[: info.is_method()], **given | {"cancellable": cancellable, "callback": settle})
    return future


def then(pending: "asyncio.Future[Any]", convert: Callable[[Any], Any]) -> "asyncio.Task[Any]":
    async def converted() -> Any:
        return convert(await pending)

    return asyncio.ensure_future(converted())
