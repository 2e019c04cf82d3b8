import numpy as np
from case_table import REALS, N, T, case

X = T(N, 70)
case("relu", lambda a: np.maximum(a, 0), X, dtypes=REALS)
