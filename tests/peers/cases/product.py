import numpy as np
from case_table import N, T, case

WIDE = ["int64", "float32", "float64", "complex64"]

case("matmul", np.matmul, T(N, 37), T(37, 21), slack=2)
case("matmul", np.matmul, T(4, N), T(N, 4))
case("matmul", np.matmul, T(2, 1, 7, 5), T(N, 5, 18))
case("matmul", np.matmul, T(N, 9, 40), T(40), slack=2)
case("matmul", np.matmul, T(40), T(N, 40, 35), slack=2)
case("matmul", np.matmul, T(N), T(N))
case("matmul", np.matmul, T(53, 300), T(300, 290), dtypes=WIDE, slack=0)
case("matmul", np.matmul, T(256, 257), T(257, 258), dtypes=["float32"], slack=2)
case("matmul", np.matmul, T(5, 20, dtype="uint8"), T(20, 33), dtypes=["int8", *WIDE])
