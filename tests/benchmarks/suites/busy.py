"""An eager add of a million floats, from Python, while another process keeps a core busy."""

import sys

import numpy as np
from harness import OURS, duration, print_header, print_row, start_workers, time_beside_busy_core

WORKLOADS = ["Add"]
PERCENTILES = [50, 95, 99]


def operands():
    return np.random.default_rng(0).random((2, 1_000_000), np.float32)


def gtensor(_workload, threads):
    from bridge import GTensor, from_numpy

    GTensor.set_num_threads(threads)
    a, b = map(from_numpy, operands())
    return lambda: a + b


def pytorch(_workload, threads):
    import torch

    torch.set_num_threads(threads)
    a, b = map(torch.from_numpy, operands())
    return lambda: a + b


LIBRARIES = {OURS: gtensor, "PyTorch": pytorch}


def tabulate(options):
    suite, threads = sys.modules[__name__], max(options.threads)
    print_header(f"Percentile, {threads} threads", *LIBRARIES)
    with start_workers(suite, threads, options) as workers:
        times = time_beside_busy_core(suite, workers, WORKLOADS[0], options)
    for percentile in PERCENTILES:
        print_row(percentile, *(duration(np.percentile(each, percentile)) for each in times))
