"""The private code behind the GTensor override and the gtensor package."""

# PyGObject goes first and picks the GLib, since conda has one beside the system's.
import gi

# isort: split
# The typelib names the library without a folder. The extension knows the folder, and loads it.
import _gtensor_native  # noqa: F401

# Unpickling can enter here, and every module needs the override in place.
gi.require_version("GTensor", "1.0")
import gi.repository.GTensor
