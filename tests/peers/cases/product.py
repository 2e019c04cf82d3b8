import numpy as np
from case_table import EVERY_DTYPE, N, T, case

WIDE = ["int64", "float32", "float64", "complex64"]

case("matmul", np.matmul, T(N, 37), T(37, 21), slack=2)
case("matmul", np.matmul, T(4, N), T(N, 4))
case("matmul", np.matmul, T(2, 1, 7, 5), T(N, 5, 18))
case("matmul", np.matmul, T(N, 9, 40), T(40), slack=2)
case("matmul", np.matmul, T(40), T(N, 40, 35), slack=2)
case("matmul", np.matmul, T(N), T(N))
case("matmul", np.matmul, T(53, 300), T(300, 290), dtypes=WIDE)
case("matmul", np.matmul, T(256, 257), T(257, 258), dtypes=["float32"], slack=2)
case("matmul", np.matmul, T(5, 20, dtype="uint8"), T(20, 33), dtypes=["int8", *WIDE])


def tensordot(a, b, dims, other_dims):
    return np.tensordot(a, b, (dims, other_dims))


case("tensordot", tensordot, T(N, 4, 5), T(5, 2, 4), [1, -1], [2, 0])
case("tensordot", tensordot, T(2, N), T(N, 1, 4), [1], [0])
case("tensordot", tensordot, T(2, N), T(4), [], [])


def vecdot(a, b, dim=-1):
    return np.vecdot(a, b, axis=dim)


case("vecdot", vecdot, T(N, 1, 70), T(4, 70), slack=2)
case("vecdot", vecdot, T(5, 70), T(5, 70), slack=2)
case("vecdot", vecdot, T(2, N, 5), T(N, 5), -2)
case("vecdot", vecdot, T(6, 2, 5), T(6, 5), 0)
case("vecdot", vecdot, T(N), T(N))

case("outer", np.outer, T(N), T(21))


def einsum(equation, *operands, dtypes=EVERY_DTYPE):
    def reference(equation, arrays):
        return np.einsum(equation, *arrays)

    case("einsum", reference, equation, list(operands), dtypes=dtypes, slack=2)


einsum("bij,bjk->bik", T(N, 4, 5), T(N, 5, 6))
einsum("ii", T(N, N))
einsum("iji->ji", T(4, N, 4))
einsum("ba", T(N, 4))
einsum("aB, c", T(N, 4), T(2))
einsum("ij->", T(N, 4))
einsum("ij,ij->i", T(N, 4), T(1, 4))
einsum("ij,jk->k", T(N, 1), T(5, 2))
einsum(",i->i", T(), T(N))
einsum("...ij,...jk", T(2, 1, 4, 5), T(N, 5, 2))
einsum("i...i,j...->...j", T(2, N, 4, 2), T(5, 4))
einsum("abcd,dbe->eca", T(2, N, 4, 5), T(5, N, 6))
einsum("ij,kl,jk,lm->mi", T(4, N), T(5, 6), T(N, 5), T(6, 2), dtypes=["bool", "int8", *WIDE])
einsum("bi,bj,bk,ijk->b", T(N, 2), T(N, 4), T(N, 5), T(2, 4, 5), dtypes=WIDE)
