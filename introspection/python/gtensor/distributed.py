"""Values on a Dask cluster as remote references. Tensors themselves travel without this module."""

import asyncio
import threading
from concurrent.futures import Future

import distributed
from gi.repository import Gio, GLib, GObject, GTensor

__all__ = ["DaskRRef"]


def _failure(reason: str) -> GLib.Error:
    code = GTensor.TensorError.STATE
    return GLib.Error.new_literal(GTensor.TensorError.quark(), f"fetch: {reason}", code)


def _deliver(
    transfer: Future[object], fetched: GTensor.Future, cancellable: Gio.Cancellable, handler: int
) -> None:
    cancellable.disconnect(handler)
    try:
        cancellable.set_error_if_cancelled()
        value = GTensor.IValue.from_native(transfer.result())
    except GLib.Error as error:
        fetched.fail(error)
    except BaseException as error:  # Whatever the task raised, a waiter must hear of it.
        fetched.fail(_failure(f"{type(error).__name__}: {error}"))
    else:
        fetched.complete(value)


class DaskRRef(GObject.Object, GTensor.RRef):
    """A Dask future as a GTensor.RRef. The cluster keeps the value for as long as this lives."""

    def __init__(self, future: distributed.Future) -> None:
        if not isinstance(future, distributed.Future):
            raise TypeError(f"DaskRRef: expected a Dask future, not {type(future).__name__}")
        super().__init__()
        self._future = future

    async def _gather(self) -> object:
        return await self._future

    def do_get_owner(self) -> str:
        client = self._future.client
        # On the client's own event loop, asking the scheduler would block the answer.
        if self._future.status != "finished" or client.asynchronous:
            return ""
        workers: list[str] = client.who_has([self._future])[self._future.key]
        return min(workers, default="")

    def do_fetch(self, cancellable: Gio.Cancellable | None) -> GTensor.Future:
        fetched = GTensor.Future.new()
        client = self._future.client
        if client.status in ("closing", "closed"):
            fetched.fail(_failure("the Dask client is closed"))
            return fetched

        transfer = asyncio.run_coroutine_threadsafe(self._gather(), client.loop.asyncio_loop)
        cancellable = cancellable or Gio.Cancellable()
        handler = cancellable.connect(transfer.cancel)
        # The future's callbacks may block or fetch again, which would stall the client's loop.
        delivery = threading.Thread(
            target=_deliver, args=(transfer, fetched, cancellable, handler), daemon=True
        )
        transfer.add_done_callback(lambda _: delivery.start())
        return fetched
