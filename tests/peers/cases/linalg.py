from functools import partial

import numpy as np
from case_table import INEXACT, NUMBERS, N, T, case

DTYPES = ["int16", *INEXACT]
matrix_case = partial(case, dtypes=DTYPES, slack=20)


def by_numpy(function, is_complex=False):
    """Computes in double precision, and rounds to the precision that PyTorch gives."""

    def reference(*args, **named):
        wide = [a.astype(np.result_type(a, float)) if hasattr(a, "astype") else a for a in args]
        results = function(*wide, **named)

        def convert(result):
            result = np.asarray(result, complex if is_complex else None)
            if args[0].dtype in (np.float64, np.complex128) or result.dtype.kind == "i":
                return result
            return result.astype(np.complex64 if result.dtype.kind == "c" else np.float32)

        return tuple(map(convert, results)) if isinstance(results, tuple) else convert(results)

    return reference


def regular(*sizes):
    return T(*sizes, low=-3, high=3, boost=12)


def definite(*sizes):
    return T(*sizes, low=-2, high=2, hermitian=True, boost=24)


def solve_triangular(a, b, upper=False):
    return np.linalg.solve(np.triu(a) if upper else np.tril(a), b)


for name, solve in ("solve", np.linalg.solve), ("solve_triangular", solve_triangular):
    for a, b in [
        (regular(N, 4, 4), T(N, 4, 2)),
        (regular(N, 4, 4), T(4)),
        (regular(N, N), T(N)),
        (regular(4, 4), T(4, N)),
        (regular(1, 4, 4), T(2, N, 4, 3)),
        (regular(2, 1, 3, 3), T(N, 3, 1)),
    ]:
        matrix_case(name, by_numpy(solve), a, b)
matrix_case("solve_triangular", by_numpy(solve_triangular), regular(N, 4, 4), T(4, 2), True)

for square in regular(N, 2, 3, 3), regular(N, N), regular(1, 1):
    for name in "inv", "det", "slogdet":
        matrix_case(name, by_numpy(getattr(np.linalg, name)), square)
    for power in -3, -1, 0, 1, 2, 3:
        matrix_case("matrix_power", by_numpy(np.linalg.matrix_power), square, power, dtypes=INEXACT)
# These need pivots.
for name in "inv", "det", "slogdet":
    matrix_case(name, by_numpy(getattr(np.linalg, name)), T(N, 3, 3, boost=1), slack=200)
case("matrix_power", np.linalg.matrix_power, T(N, 3, 3), 5, dtypes=["int8", "int64", "uint32"])


def turn_columns(vectors):
    """The factors of magnitude 1 that make the first row positive."""
    first = vectors[..., :1, :]
    return np.conj(np.sign(first)) if first.shape[-2] else np.ones((), vectors.dtype)


def settle_eigh(values, vectors):
    return values, vectors * turn_columns(vectors)


def settle_eig(values, vectors=None):
    order = np.argsort(values.real + 0.37 * values.imag)
    if vectors is None:
        return [np.take_along_axis(values, order, -1)]
    vectors = np.take_along_axis(vectors, order[..., None, :], -1)
    return np.take_along_axis(values, order, -1), vectors * turn_columns(vectors)


def settle_svd(u, s, vh):
    turns = turn_columns(u)
    return u * turns, s, vh * (np.conj(turns).mT if turns.ndim else turns)


for upper in False, True:
    for square in definite(N, 2, 4, 4), definite(N, N):
        matrix_case("cholesky", by_numpy(np.linalg.cholesky), square, upper=upper)
    for square in T(N, 4, 4, hermitian=True), T(N, N, hermitian=True):
        matrix_case(
            "eigh", by_numpy(lambda a, _: np.linalg.eigh(a)), square, upper, settle=settle_eigh
        )
        matrix_case("eigvalsh", by_numpy(lambda a, _: np.linalg.eigvalsh(a)), square, upper)

for name in "eig", "eigvals":
    for square in T(N, 5, 5, boost=1), T(N, N, boost=1):
        matrix_case(
            name, by_numpy(getattr(np.linalg, name), True), square, settle=settle_eig, slack=50
        )

ORDERS = {
    "frobenius": "fro",
    "nuclear": "nuc",
    "max_singular_value": 2,
    "min_singular_value": -2,
    "max_column_sum": 1,
    "min_column_sum": -1,
    "max_row_sum": np.inf,
    "min_row_sum": -np.inf,
}


def matrix_norm(a, order="frobenius", keepdim=False):
    return np.linalg.matrix_norm(a, ord=ORDERS[order] if a.size else "fro", keepdims=keepdim)


def pinv(a, rtol=1e-9):
    return np.linalg.pinv(a, rtol=rtol)


# Gradients through the vectors that only complete a basis are refused, so test_linalg.py has those.
for sizes in (N, 4, 4), (2, 5, N), (2, N, 5), (1, 1):
    matrices = T(*sizes, boost=1)
    matrix_case("qr", by_numpy(np.linalg.qr), matrices)
    matrix_case("svd", by_numpy(np.linalg.svd), matrices, full_matrices=False, settle=settle_svd)
    matrix_case("svdvals", by_numpy(np.linalg.svdvals), matrices)
    matrix_case("pinv", by_numpy(pinv), regular(*sizes))
    matrix_case("matrix_norm", by_numpy(matrix_norm), matrices)
for order in ORDERS:
    matrix_case("matrix_norm", by_numpy(matrix_norm), T(2, N, 4, boost=1), order, True)

TOLERANCES = T(N, low=0.4, high=0.5, dtype="float32")
matrix_case(
    "pinv", by_numpy(pinv), T(N, 4, 3, boost=1), TOLERANCES, dtypes=["float64", "complex128"]
)
for sizes in (N, 4, 3), (3, 5):
    case("matrix_rank", np.linalg.matrix_rank, T(*sizes), dtypes=["int16", "float32", "complex128"])
    case(
        "matrix_rank", np.linalg.matrix_rank, T(N, *sizes[-2:]), rtol=TOLERANCES, dtypes=["float64"]
    )


def trace(a, offset=0):
    return np.linalg.trace(a, offset=offset)


def cross(a, b, dim=-1):
    return np.cross(a, b, axis=dim)


for offset in 0, 1, -2, 9:
    case("trace", trace, T(N, 4, 3), offset, dtypes=NUMBERS, slack=0)
case("cross", cross, T(N, 2, 3), T(2, 3), dtypes=NUMBERS)
case("cross", cross, T(3, N, 1), T(3, 1, 2), 0, dtypes=NUMBERS)
