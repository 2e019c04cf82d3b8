"""Peak resident memory of a GJS loop that makes 5,000 tensors of 4 MB."""

import subprocess
from pathlib import Path

LOOP = Path(__file__).parents[2] / "gjs/memory-loop.js"
ITERATIONS = 5000
WORKLOADS = {
    "careless": "With no care taken",
    "arrays": "From and to typed arrays, with no care taken",
    "tidy": "With `tidy()`",
}


def report():
    print("| Loop | Peak memory | Time |\n| --- | --- | --- |")
    for workload, title in WORKLOADS.items():
        output = subprocess.check_output(["gjs", "-m", LOOP, workload, str(ITERATIONS)])
        megabytes, seconds = map(float, output.split())
        print(f"| {title} | {megabytes:.0f} MB | {seconds:.2f} s |", flush=True)
