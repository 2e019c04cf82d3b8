"""One row times a 10,240×10,240 matrix, from Python: 210 MB in 16 bits, and 420 MB in float32."""

import statistics
import sys

import numpy as np
from harness import OURS, duration, measure, print_header, print_row, ratio_cell, start_workers

SIDE = 10240
DTYPES = ["float32", "bfloat16", "float16"]
CALLS = ["linear", "x @ w", "x @ w.T"]
WORKLOADS = [f"{call}, {dtype}" for call in CALLS for dtype in DTYPES]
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


def tabulate(options):
    print_header("Call", "Dtype", "Threads", OURS, "Speed over our float32", "PyTorch")
    for threads in options.threads:
        with start_workers(sys.modules[__name__], threads, options) as workers:
            for call in CALLS:
                times = [
                    measure(sys.modules[__name__], workers, f"{call}, {dtype}", options)
                    for dtype in DTYPES
                ]
                for dtype, (ours, theirs) in zip(DTYPES, times, strict=True):
                    print_row(
                        f"`{call}`",
                        dtype,
                        threads,
                        duration(statistics.median(ours)),
                        ratio_cell(ours, times[0][0])[1] if dtype != DTYPES[0] else "",
                        f"{duration(statistics.median(theirs))}, {ratio_cell(ours, theirs)[1]}",
                    )
