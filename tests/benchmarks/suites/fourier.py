"""Fourier transforms in single precision, of one line and of many, all called from Python."""

import numpy as np

# Each length, and the lines in its batch.
BATCHES = {400: 3000, 512: 1024, 4096: 256, 1_000_003: 4}
WORKLOADS = {
    f"{function}, {n_lines:,} × {length:,}": (function, n_lines, length)
    for function in ("rfft", "fft")
    for length, batch in BATCHES.items()
    for n_lines in (1, batch)
}


def operand(workload):
    function, *sizes = WORKLOADS[workload]
    parts = np.random.default_rng(0).standard_normal((2, *sizes), np.float32)
    return function, parts[0] if function == "rfft" else parts[0] + 1j * parts[1]


def gtensor(workload, _threads):
    from bridge import from_numpy

    function, lines = operand(workload)
    return getattr(from_numpy(lines), function)


def numpy(workload, _threads):
    function, lines = operand(workload)
    transform = getattr(np.fft, function)
    return lambda: transform(lines)


def pytorch(workload, threads):
    import torch

    torch.set_num_threads(threads)
    function, lines = operand(workload)
    transform, tensor = getattr(torch.fft, function), torch.from_numpy(lines)
    return lambda: transform(tensor)


LIBRARIES = {"GTensor": gtensor, "NumPy": numpy, "PyTorch": pytorch}
