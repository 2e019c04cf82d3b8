"""Conversions from dense tensors. test_sparse.py has the operators on sparse ones."""

import numpy as np
import torch
from bridge import DTYPES, GTensor, from_numpy, to_numpy
from case_table import check
from scipy.sparse import csr_array

MATRIX = np.array([[0, 0, 3, 1], [0, 0, 0, 0], [2, 0, 0, 5]])


@check("to_sparse_coo")
def lists_nonzeros():
    for name in DTYPES:
        array = MATRIX.astype(name)
        coo = from_numpy(array.T).transpose(0, 1).to_sparse_coo()
        np.testing.assert_array_equal(to_numpy(coo.get_indices()), np.nonzero(array))
        np.testing.assert_array_equal(to_numpy(coo.get_values()), array[array != 0], strict=True)


@check("to_sparse_csr")
def compresses_rows():
    array = MATRIX * 1j
    array[1, 1] = np.nan
    csr, expected = from_numpy(array).to_sparse_csr(), csr_array(array)
    np.testing.assert_array_equal(to_numpy(csr.get_row_pointers()), expected.indptr)
    np.testing.assert_array_equal(to_numpy(csr.get_columns()), expected.indices)
    np.testing.assert_array_equal(to_numpy(csr.get_values()), expected.data)


@check("coalesce")
def merges_blocks():
    indices, values = np.array([[2, 0, 2, 1], [1, 1, 1, 0]]), np.arange(8.0).reshape(4, 2)
    coo = GTensor.SparseCooTensor.new(from_numpy(indices), from_numpy(values), [3, 2, 2]).coalesce()
    expected = torch.sparse_coo_tensor(indices, values, (3, 2, 2), check_invariants=True).coalesce()
    np.testing.assert_array_equal(to_numpy(coo.get_indices()), expected.indices())
    np.testing.assert_array_equal(to_numpy(coo.get_values()), expected.values())
