"""The private code behind the GTensor override and the gtensor package."""

# The typelib names the library without a folder. The extension knows the folder, so it goes first.
import _gtensor_native  # noqa: F401
import gi

# Unpickling can enter here, and every module needs the override in place.
gi.require_version("GTensor", "1.0")
import gi.repository.GTensor
