"""Small calls from Python on float32."""

import numpy as np

SMALL = np.float32([1, 2, 3, 4])
CALLS = {
    "a + b, 4 elements": lambda a, b: lambda: a + b,
    "a * 2.0": lambda a, _b: lambda: a * 2.0,
    "a.sum()": lambda a, _b: lambda: a.sum(),
    "a.reshape(2, 2)": lambda a, _b: lambda: a.reshape(2, 2),
    "a[1:3]": lambda a, _b: lambda: a[1:3],
}
WORKLOADS = list(CALLS)
ROUNDS, SECONDS = 31, 0.03
THREADS = [1]
UNRATED = ["NumPy"]


def gtensor(workload, _threads):
    from bridge import from_numpy

    return CALLS[workload](from_numpy(SMALL), from_numpy(SMALL))


def pytorch(workload, threads):
    import torch

    torch.set_num_threads(threads)
    return CALLS[workload](torch.tensor(SMALL), torch.tensor(SMALL))


def numpy(workload, _threads):
    return CALLS[workload](SMALL.copy(), SMALL.copy())


LIBRARIES = {"GTensor": gtensor, "PyTorch": pytorch, "NumPy": numpy}
