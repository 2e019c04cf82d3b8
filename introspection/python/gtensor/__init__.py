"""GTensor for Python."""

from _gtensor.construction import asarray
from _gtensor.exchange import from_dlpack
from _gtensor.files import load, save
from gi.repository.GTensor import set_num_threads

__all__ = ["asarray", "from_dlpack", "load", "save", "set_num_threads"]
