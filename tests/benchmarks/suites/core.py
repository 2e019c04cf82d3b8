"""The cost of small calls from C, on one thread."""

import os
import subprocess


def report():
    program = f"{os.environ['GTENSOR_BUILD']}/tests/benchmarks/core"
    print(subprocess.check_output([program], text=True), end="")
