"""The array API's extension for linear algebra. Matrices lie in the last two axes."""

from math import inf
from typing import Literal, NamedTuple

from _gtensor.errors import refusal
from gi.repository.GTensor import DType, Tensor

from ._api import reductions
from ._api.arguments import Ints
from ._api.products import matmul, matrix_transpose, tensordot, vecdot

__all__ = [
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_MATRIX_NORMS: dict[float | str, str] = {
    "fro": "frobenius",
    "nuc": "nuclear",
    2: "max_singular_value",
    -2: "min_singular_value",
    1: "max_column_sum",
    -1: "min_column_sum",
    inf: "max_row_sum",
    -inf: "min_row_sum",
}


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Finds the x for which x1 @ x is x2. A singular matrix is a ValueError."""
    return Tensor.solve(x1, x2)


def inv(x: Tensor, /) -> Tensor:
    """Inverts matrices. A singular one is a ValueError."""
    return Tensor.inv(x)


def pinv(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """Computes the pseudo-inverse, without the singular values up to rtol times the largest."""
    return Tensor.pinv(x, rtol)


def matrix_rank(x: Tensor, /, *, rtol: float | Tensor | None = None) -> Tensor:
    """Counts the singular values above rtol times the largest."""
    return Tensor.matrix_rank(x, rtol)


def det(x: Tensor, /) -> Tensor:
    """Computes determinants."""
    return Tensor.det(x)


def slogdet(x: Tensor, /) -> SlogdetResult:
    """Computes the sign of each determinant, and the logarithm of its magnitude."""
    return SlogdetResult(*Tensor.slogdet(x))


def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """Computes the triangular factor of positive-definite matrices."""
    return Tensor.cholesky(x, upper)


def qr(x: Tensor, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Factorises matrices into orthonormal columns and an upper triangle."""
    return QRResult(*Tensor.qr(x, mode))


def eigh(x: Tensor, /) -> EigResult:
    """Computes ascending eigenvalues and their vectors, from the lower triangle."""
    return EigResult(*Tensor.eigh(x))


def eigvalsh(x: Tensor, /) -> Tensor:
    """Computes only the values of eigh()."""
    return Tensor.eigvalsh(x)


def eig(x: Tensor, /) -> EigResult:
    """Computes the complex eigenvalues and right eigenvectors of any square matrices."""
    return EigResult(*Tensor.eig(x))


def eigvals(x: Tensor, /) -> Tensor:
    """Computes only the values of eig()."""
    return Tensor.eigvals(x)


def svd(x: Tensor, /, *, full_matrices: bool = True) -> SVDResult:
    """Computes the singular value decomposition, with the values in descending order."""
    return SVDResult(*Tensor.svd(x, full_matrices))


def svdvals(x: Tensor, /) -> Tensor:
    """Computes only the values of svd()."""
    return Tensor.svdvals(x)


def matrix_norm(x: Tensor, /, *, keepdims: bool = False, ord: float | str = "fro") -> Tensor:
    """Computes a norm of each matrix."""
    if ord not in _MATRIX_NORMS:
        orders = ", ".join(map(repr, _MATRIX_NORMS))
        raise refusal("ARGUMENT", f"matrix_norm: ord must be one of {orders}, not {ord!r}")
    return Tensor.matrix_norm(x, _MATRIX_NORMS[ord], keepdims)


def vector_norm(
    x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """Computes a norm of the elements along some axes, by default all."""
    return reductions.reduce_axes(Tensor.vector_norm, x, axis, keepdims, ord)


def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """Multiplies each matrix by itself, or for a negative power its inverse."""
    return Tensor.matrix_power(x, n)


def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """Makes a view of a diagonal of each matrix."""
    return Tensor.diagonal(x, offset, -2, -1)


def trace(x: Tensor, /, *, offset: int = 0, dtype: DType | None = None) -> Tensor:
    """Adds up a diagonal of each matrix."""
    return reductions.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """Computes the cross products of vectors of three elements."""
    return Tensor.cross(x1, x2, axis)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Makes the matrix of each element of one vector times each of another."""
    return Tensor.outer(x1, x2)
