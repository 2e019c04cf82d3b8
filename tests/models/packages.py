"""Packages that only the benchmarks need. Each is installed apart, without its dependencies."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gtensor"


def install(requirement, python=sys.executable):
    """Returns the folder that holds it."""
    folder = CACHE / "packages" / requirement
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            pip = [
                python,
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--root-user-action=ignore",
            ]
            subprocess.check_call([*pip, "--target", Path(scratch, "whole"), requirement])
            Path(scratch, "whole").rename(folder)
    return folder
