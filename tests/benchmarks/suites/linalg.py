"""Factorisations in float64, against the distribution's NumPy, which has the same LAPACK."""

import statistics
import sys
import time
import timeit

import numpy as np

SIZES = {"8×8": (8, 8), "64×64": (64, 64), "512×512": (512, 512), "4,096 of 4×4": (4096, 4, 4)}
FUNCTIONS = ["solve", "inv", "det", "cholesky", "qr", "eigh", "svd", "eig"]
WORKLOADS = {f"{name}, {label}": (name, SIZES[label]) for name in FUNCTIONS for label in SIZES}
SYSTEM_LIBRARIES = ["NumPy"]
ROUNDS, SECONDS = 5, 0.1


def prepare(workload, linalg, convert):
    name, sizes = WORKLOADS[workload]
    matrix, sides = np.random.default_rng(0).standard_normal((2, *sizes)) / sizes[-1] ** 0.5
    if name in ("cholesky", "eigh", "det"):
        matrix = matrix @ matrix.swapaxes(-1, -2) + np.eye(sizes[-1]) / 2
    operands = [convert(each) for each in (matrix, sides)[: 1 + (name == "solve")]]
    function = getattr(linalg, name)
    if name in ("qr", "eigh", "svd", "eig"):
        return lambda: function(*operands)[name != "eig"]
    return lambda: function(*operands)


def gtensor(workload, _threads):
    from bridge import from_numpy

    from gtensor import linalg

    return prepare(workload, linalg, from_numpy)


def numpy(workload, _threads):
    return prepare(workload, np.linalg, np.asarray)


LIBRARIES = {"GTensor": gtensor, "NumPy": numpy}


def time_after(before, call):
    time.sleep(0.2)
    times = []
    for _ in range(200):
        before()
        times.append(timeit.timeit(call, number=1))
    return statistics.median(times)


def tabulate_calls_that_follow():
    """The worst case: NumPy has loaded OpenBLAS, whose threads spin for their default time."""
    from bridge import Tensor
    from harness import duration, print_header, print_row

    matrix, images, filters = map(Tensor.randn, ([512, 512], [4, 64, 28, 28], [64, 64, 3, 3]))
    pause = min(timeit.repeat(matrix.inv, number=1))
    calls = {
        "Product of 512×512": lambda: matrix @ matrix,
        "Exponential of 200,000": images.exp,
        "Convolution": lambda: images.conv2d(filters),
    }
    print_header("A call", "After an inverse", "After a pause as long", "After itself")
    for name, call in calls.items():
        befores = matrix.inv, lambda: time.sleep(pause), call
        print_row(name, *(duration(time_after(before, call)) for before in befores))


def tabulate(options):
    from harness import measure, print_header, print_row, selected, start_workers

    suite, ratios = sys.modules[__name__], {}
    print_header("NumPy's time over ours", "Threads", *SIZES)
    for threads in options.threads:
        with start_workers(suite, threads, options) as workers:
            for name in selected(FUNCTIONS, options):
                keys = [(f"{name}, {label}", threads) for label in SIZES]
                for key in keys:
                    ours, theirs = map(statistics.median, measure(suite, workers, key[0], options))
                    ratios[key] = theirs / ours
                print_row(f"`{name}`", threads, *(f"{ratios[key]:.2f}×" for key in keys))
    print()
    tabulate_calls_that_follow()
    return ratios
