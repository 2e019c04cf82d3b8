from contextlib import contextmanager

import pytest
from bridge import GLib, GTensor


@pytest.fixture
def fails():
    """A context that must raise a GTensor.TensorError code with a message that has some text."""

    @contextmanager
    def expect(code, text):
        with pytest.raises(GLib.Error) as caught:
            yield
        assert text in caught.value.message
        assert caught.value.matches(GTensor.TensorError.quark(), getattr(GTensor.TensorError, code))

    return expect
