"""Sparse operators against SciPy, and against PyTorch for what SciPy lacks."""

import numpy as np
import pytest
import torch
from bridge import DType, GTensor, Tensor, from_numpy, to_numpy
from scipy import sparse

DTYPES = ["int32", "float32", "float64", "complex128"]
each_dtype = pytest.mark.parametrize("dtype", DTYPES)
each_layout = pytest.mark.parametrize("layout", ["coo", "csr"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_dense(rng, sizes, dtype):
    values = rng.uniform(-9, 9, sizes) + 1j * rng.uniform(-9, 9, sizes)
    return (values if "complex" in dtype else values.real).astype(dtype)


def random_matrix(rng, layout, dtype, sizes=(210, 130), nnz=3000):
    """With duplicates, and with entries in no order. Returns SciPy's matrix and ours."""
    rows, columns = (rng.integers(0, size, nnz) for size in sizes)
    values = random_dense(rng, nnz, dtype)
    if layout == "coo":
        ours = GTensor.SparseCooTensor.new(from_numpy([rows, columns]), from_numpy(values), sizes)
        return sparse.coo_array((values, (rows, columns)), sizes), ours
    pointers = np.searchsorted(np.sort(rows), np.arange(sizes[0] + 1))
    ours = GTensor.SparseCsrTensor.new(*map(from_numpy, (pointers, columns, values)), sizes)
    return sparse.csr_array((values, columns, pointers), sizes), ours


def assert_close(tensor, expected):
    expected = expected.toarray() if sparse.issparse(expected) else np.asarray(expected)
    tolerance = {"float32": 2e-6, "float64": 1e-13, "complex128": 1e-13}.get(expected.dtype.name, 0)
    np.testing.assert_allclose(
        to_numpy(tensor.to_dense()),
        expected,
        rtol=0,
        atol=tolerance * np.abs(expected).max(),
        strict=True,
    )


@each_layout
@each_dtype
def test_conversions(rng, layout, dtype):
    theirs, ours = random_matrix(rng, layout, dtype)
    assert_close(ours, theirs)
    assert not ours.is_coalesced()

    expected = theirs.tocsr(copy=True)
    expected.sum_duplicates()
    csr, coo = ours.to_sparse_csr().coalesce(), ours.to_sparse_coo().coalesce()
    np.testing.assert_array_equal(to_numpy(csr.get_row_pointers()), expected.indptr)
    np.testing.assert_array_equal(to_numpy(csr.get_columns()), expected.indices)
    np.testing.assert_array_equal(to_numpy(coo.get_indices()), expected.tocoo().coords)
    assert_close(csr.get_values(), expected.data)
    assert_close(coo.get_values(), expected.data)


@each_layout
@each_dtype
def test_arithmetic(rng, layout, dtype):
    a, ours_a = random_matrix(rng, layout, dtype)
    b, ours_b = random_matrix(rng, "csr", dtype)
    dense = random_dense(rng, a.shape, dtype)
    three = Tensor.new_int_scalar(3)

    for result, expected in [
        (ours_a.add(ours_b), a + b),
        (ours_a.sub(ours_b), a - b),
        (ours_a.neg(), -a),
        (three.mul(ours_a), a * 3),
        (ours_a.transpose(0, 1), a.T),
    ]:
        assert type(result) is type(ours_a)
        assert_close(result, expected)
    assert_close(
        ours_a.div(three), (a.toarray() / 3).astype("float32" if dtype == "int32" else dtype)
    )
    assert_close(from_numpy(dense).sub(ours_a), dense - a)


@each_layout
@each_dtype
@pytest.mark.parametrize("axis", [0, 1, None])
def test_sum(rng, layout, dtype, axis):
    theirs, ours = random_matrix(rng, layout, dtype)
    result = to_numpy(ours.sum([] if axis is None else [axis], False))
    expected = theirs.toarray().sum(axis)
    np.testing.assert_allclose(result, expected, rtol=1e-6, atol=1e-4, strict=True)


@each_layout
@each_dtype
@pytest.mark.parametrize("width", [(), (3,), (64,), (261,)], ids=str)
def test_products(rng, layout, dtype, width):
    theirs, ours = random_matrix(rng, layout, dtype)
    right = random_dense(rng, (theirs.shape[1], *width), dtype)
    left = random_dense(rng, (*width, theirs.shape[0]), dtype)
    assert_close(ours.matmul(from_numpy(right)), theirs @ right)
    assert_close(from_numpy(left).matmul(ours), left @ theirs)


def test_a_vector_product_is_the_same_at_any_thread_count(rng):
    theirs, ours = random_matrix(rng, "csr", "float32", (4096, 4096), 170_000)
    vector = random_dense(rng, 4096, "float32")
    results = []
    try:
        for n_threads in (1, 3):
            GTensor.set_num_threads(n_threads)
            results.append(ours.matmul(from_numpy(vector)))
    finally:
        GTensor.set_num_threads(0)
    assert results[0].equal(results[1])
    assert_close(results[0], theirs @ vector)


@each_layout
def test_products_promote(rng, layout):
    theirs, ours = random_matrix(rng, layout, "int32")
    right = random_dense(rng, (theirs.shape[1], 9), "float64")
    assert_close(ours.matmul(from_numpy(right)), theirs @ right)


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_halves_add_in_float32(rng, name):
    theirs, ours = random_matrix(rng, "csr", "int32")
    right = random_dense(rng, (theirs.shape[1], 20), "int32")
    dtype = getattr(DType, name.upper())
    result = ours.cast(dtype).matmul(from_numpy(right).cast(dtype))
    expected = torch.tensor(theirs @ right).to(getattr(torch, name)).float()
    assert result.get_dtype() == dtype
    np.testing.assert_array_equal(to_numpy(result), expected)


def test_dense_dimensions(rng):
    sizes, indices = (4, 5, 3, 2), rng.integers(0, 4, (2, 12))
    values = random_dense(rng, (12, 3, 2), "float64")
    theirs = torch.sparse_coo_tensor(indices, values, sizes, check_invariants=True)
    ours = GTensor.SparseCooTensor.new(from_numpy(indices), from_numpy(values), sizes)
    assert_close(ours.add(ours), (theirs + theirs).to_dense())
    assert_close(ours.transpose(1, 3), theirs.to_dense().transpose(1, 3))
    assert_close(ours.sum([0, 2], False), torch.sparse.sum(theirs, [0, 2]).to_dense())


def test_a_cast_adds_duplicates_first():
    halves = GTensor.SparseCooTensor.new(from_numpy([[1, 1]]), from_numpy([0.5, 0.5]), [2])
    assert halves.cast(DType.INT8).to_dense().to_ints() == [0, 1]


@pytest.mark.parametrize("size", [2, 30_000])
def test_twenty_million_duplicates(size):
    count = 20_000_000
    index, ones = Tensor([[1]]).expand([1, count]), Tensor([1.0]).expand([count])
    matrix = GTensor.SparseCooTensor.new(index, ones, [size])
    added = Tensor.zeros([size])
    added.index_put("?", [index[0]], ones, True)
    for result in (
        matrix.to_dense(),
        matrix.coalesce().to_dense(),
        added,
        Tensor.zeros([size]).index_add(0, index[0], ones),
        Tensor.zeros([size]).scatter(0, index[0], ones, GTensor.ScatterReduce.ADD),
    ):
        assert result[:2].tolist() == [0, count]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("subscript", ["?", ":, ?", "?, ?"])
def test_long_dense_sums_in_a_view(rng, dtype, subscript):
    whole = random_dense(rng, (6, 7), dtype)
    indices = [rng.integers(-3, 3, 2_500_000) for _ in range(subscript.count("?"))]
    key = (slice(None),) * subscript.count(":") + tuple(indices)
    ours, expected = from_numpy(whole), whole.astype("complex128")
    values = random_dense(rng, whole[::-2, 1::2][key].shape, dtype)

    np.add.at(expected[::-2, 1::2], key, values)
    ours[::-2, 1::2].index_put(subscript, [*map(from_numpy, indices)], from_numpy(values), True)
    np.testing.assert_allclose(to_numpy(ours), expected, rtol=1e-7)
