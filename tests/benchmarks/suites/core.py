"""The cost of small calls from C, on one thread."""

import os
import subprocess


def report():
    subprocess.run([f"{os.environ['GTENSOR_BUILD']}/tests/benchmarks/core"], check=True)
