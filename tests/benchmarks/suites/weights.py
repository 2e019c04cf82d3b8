"""One row times a 10,240×10,240 matrix, from Python: 210 MB in 16 bits, and 420 MB in float32."""

import statistics
import sys
from contextlib import ExitStack
from itertools import product

import numpy as np
from harness import (
    OURS,
    duration,
    load_and_check,
    print_header,
    print_row,
    ratio_cell,
    start_workers,
    time_in_rounds,
)

SIDE = 10240
DTYPES = ["float32", "bfloat16", "float16"]
CALLS = ["linear", "x @ w", "x @ w.T"]
WORKLOADS = [f"{call}, {dtype}" for call in CALLS for dtype in DTYPES]
ROUNDS, SECONDS = 15, 0.08
# A bfloat16 result has eight bits.
TOLERANCES = dict.fromkeys(WORKLOADS, 1e-2)


def make_call(workload, convert, linear):
    call, dtype = workload.split(", ")
    random = np.random.default_rng(0)
    x, w = (convert(random.random((rows, SIDE), np.float32) - 0.5, dtype) for rows in (1, SIDE))
    turned = w.transpose(0, 1)
    calls = {"linear": lambda: linear(x, w), "x @ w": lambda: x @ w, "x @ w.T": lambda: x @ turned}
    return calls[call]


def gtensor(workload, threads):
    from bridge import GTensor, Tensor, from_numpy

    GTensor.set_num_threads(threads)
    call = make_call(workload, lambda a, dtype: from_numpy(a).cast(dtype).clone(), Tensor.linear)
    return lambda: call().cast("float32")


def pytorch(workload, threads):
    import torch

    torch.set_num_threads(threads)
    linear = torch.nn.functional.linear
    call = make_call(workload, lambda a, dtype: torch.tensor(a).to(getattr(torch, dtype)), linear)
    return lambda: call().float()


LIBRARIES = {OURS: gtensor, "PyTorch": pytorch}


def measure_dtypes(call, threads, options):
    """Our times and the peer's for each dtype. The dtypes alternate too, to be compared."""
    suite = sys.modules[__name__]
    with ExitStack() as stack:
        pairs = [stack.enter_context(start_workers(suite, threads, options)) for _ in DTYPES]
        for dtype, pair in zip(DTYPES, pairs, strict=True):
            load_and_check(suite, pair, f"{call}, {dtype}")
        times = time_in_rounds(suite, [worker for pair in pairs for worker in pair], options)
    return list(zip(times[::2], times[1::2], strict=True))


def tabulate(options):
    print_header("Call", "Dtype", "Threads", OURS, "Speed over our float32", "PyTorch")
    for threads, call in product(options.threads, CALLS):
        times = measure_dtypes(call, threads, options)
        for dtype, (ours, theirs) in zip(DTYPES, times, strict=True):
            print_row(
                f"`{call}`",
                dtype,
                threads,
                duration(statistics.median(ours)),
                ratio_cell(ours, times[0][0])[1] if dtype != DTYPES[0] else "",
                f"{duration(statistics.median(theirs))}, {ratio_cell(ours, theirs)[1]}",
            )
