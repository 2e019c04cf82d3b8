"""A float32 CSR matrix of 4096×4096 at 1% density, times a dense one, all called from Python."""

import warnings

import numpy as np

SIDE = 4096
DENSITY = 0.01
WORKLOADS = {
    "CSR × vector": (),
    "CSR × 16 columns": (16,),
    "CSR × 64 columns": (64,),
    "CSR × 512 columns": (512,),
}


def operands(workload):
    rng = np.random.default_rng(0)
    matrix = rng.random((SIDE, SIDE), np.float32) * (rng.random((SIDE, SIDE)) < DENSITY)
    return matrix, rng.random((SIDE, *WORKLOADS[workload]), np.float32)


def gtensor(workload, _threads):
    from bridge import from_numpy

    matrix, dense = map(from_numpy, operands(workload))
    sparse = matrix.to_sparse_csr()
    return lambda: sparse.matmul(dense)


def scipy(workload, _threads):
    from scipy.sparse import csr_array

    matrix, dense = operands(workload)
    sparse = csr_array(matrix)
    return lambda: sparse @ dense


def pytorch(workload, threads):
    import torch

    torch.set_num_threads(threads)
    matrix, dense = map(torch.from_numpy, operands(workload))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        wide = matrix.to_sparse_csr()
        # MKL takes 32-bit indices, so wider ones would be converted on every call.
        indices = wide.crow_indices().int(), wide.col_indices().int()
        sparse = torch.sparse_csr_tensor(*indices, wide.values(), wide.shape)
    return lambda: sparse @ dense


LIBRARIES = {"GTensor": gtensor, "SciPy": scipy, "PyTorch": pytorch}
