"""Prints the folder for Python packages under a prefix: print_site.py PREFIX"""

import site
import sys
from pathlib import Path

prefix = Path(sys.argv[1])
# Distributions differ: lib/python3/dist-packages, lib64/python3.13/site-packages and so on.
searched = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
under_prefix = (folder for folder in searched if folder.parent.parent.parent == prefix)
standard = prefix / "lib/python{}.{}/site-packages".format(*sys.version_info)
print(next(under_prefix, standard), end="")
