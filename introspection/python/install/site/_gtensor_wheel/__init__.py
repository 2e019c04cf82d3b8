"""Holds a wheel's library, typelib, translations and command.

PyGObject looks for the typelib before it runs the override, so gtensor.pth imports this when Python
starts. That is also why it does without pathlib, which is slow to import.
"""

# ruff: noqa: PTH120
import os
import sys

FOLDER = os.path.dirname(__file__)


def announce_typelib() -> None:
    """Uses the one way that every version of PyGObject has, and that does not import it."""
    ours = f"{FOLDER}/lib/girepository-1.0"
    listed = os.environ.get("GI_TYPELIB_PATH", "").split(os.pathsep)
    others = [folder for folder in listed if folder not in ("", ours)]
    os.environ["GI_TYPELIB_PATH"] = os.pathsep.join([ours, *others])


def run_command() -> None:
    import signal

    # Python ignores these, and a program that it starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(f"{FOLDER}/bin/gtensor", sys.argv)


announce_typelib()
