"""The no-grad scope."""

import contextlib
from collections.abc import Iterator

from _gtensor.namespace import raw


@contextlib.contextmanager
def no_grad() -> Iterator[None]:
    """Records no operator on this thread, in a with block or a decorated function."""
    was_enabled = raw.set_grad_enabled(False)
    try:
        yield
    finally:
        raw.set_grad_enabled(was_enabled)
