"""Compiles the installed modules, as their users may not be able to: byte_compile.py FOLDER"""

import os
import py_compile
import sys
from pathlib import Path

folder = Path(sys.argv[1])
staged = Path(os.environ.get("DESTDIR", "") + sys.argv[1])
for pattern in ("gi/overrides/GTensor.py", "gtensor/**/*.py", "_gtensor/**/*.py"):
    for path in staged.glob(pattern):
        final_path = folder / path.relative_to(staged)
        py_compile.compile(str(path), dfile=str(final_path), doraise=True)
