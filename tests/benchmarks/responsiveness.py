"""How a main loop with a 60 Hz timer fares during an asynchronous call."""

import itertools
import time

FRAME_MILLISECONDS = 16


def watch(start, argument, cancel_after=None):
    """The call's result, the seconds from its start or cancel to its end, and the latest tick."""
    from gi.repository import Gio, GLib

    cancellable, results, ticks = Gio.Cancellable(), [], [time.perf_counter()]
    ticker = GLib.timeout_add(FRAME_MILLISECONDS, lambda: ticks.append(time.perf_counter()) or True)
    starts = ticks[:1]
    if cancel_after is not None:
        GLib.timeout_add(
            cancel_after, lambda: starts.append(time.perf_counter()) or cancellable.cancel()
        )
    keywords = {"progress": lambda _: None, "callback": lambda _, result: results.append(result)}
    start(argument, cancellable=cancellable, **keywords)
    while not results:
        GLib.MainContext.default().iteration(True)
    ticks.append(time.perf_counter())
    GLib.source_remove(ticker)
    delay = max(b - a for a, b in itertools.pairwise(ticks)) - FRAME_MILLISECONDS / 1000
    return results[0], ticks[-1] - starts[-1], delay
