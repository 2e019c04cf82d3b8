"""The private code behind the GTensor override and the gtensor package."""

import gi

# Unpickling can enter here, and every module needs the override in place.
gi.require_version("GTensor", "1.0")
import gi.repository.GTensor
