"""256 MB of float32 handed over with no copy, and dropped again."""

import statistics
import subprocess
import sys
import timeit

from harness import duration, print_header, print_row

N_FLOATS = 64 << 20
CALLS = [
    "numpy.asarray(tensor)",
    "numpy.from_dlpack(tensor)",
    "torch.from_dlpack(tensor)",
    "gtensor.asarray(array)",
    "gtensor.from_dlpack(array)",
    "gtensor.from_dlpack(torch_tensor)",
]


def tabulate(options):
    """Both sides must be in one process, so it is the peers'."""
    script = "from suites.exchange import measure; measure()"
    folder = sys.path[0]
    print(
        subprocess.check_output([options.peer_python, "-c", script], cwd=folder, text=True), end=""
    )


def measure():
    import numpy
    import torch

    import gtensor

    names = {"numpy": numpy, "torch": torch, "gtensor": gtensor}
    names |= {
        "tensor": gtensor.ones(N_FLOATS),
        "array": numpy.ones(N_FLOATS, "f4"),
        "torch_tensor": torch.ones(N_FLOATS),
    }
    print_header("Call", "Time")
    for call in CALLS:
        times = timeit.repeat(call, globals=names, repeat=200, number=1)
        print_row(f"`{call}`", duration(statistics.median(times)))
