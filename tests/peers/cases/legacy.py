import numpy as np
from case_table import N, T, case

SOME = ["int8", "float32", "complex128"]

for op, function in (("legacy_add", np.add), ("legacy_mul", np.multiply)):
    case(op, function, T(N, 4, 5), T(4, 5), dtypes=SOME)
    case(op, lambda a, b, _, f=function: f(a, b[:, None]), T(N, 4, 5), T(4), 1, dtypes=SOME)
    case(op, lambda a, b, _, f=function: f(a, b[..., None]), T(N, 4, 5), T(1, 4), 0, dtypes=SOME)
    case(op, lambda a, b, f=function: f(a, b[0]), T(N), T(1, 1), dtypes=SOME)
