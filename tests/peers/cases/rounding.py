import numpy as np
from case_table import NUMBERS, REALS, N, T, case

X = T(N, 70)
case("floor", np.floor, X, dtypes=REALS)
case("ceil", np.ceil, X, dtypes=REALS)
case("trunc", np.trunc, X, dtypes=REALS)
case("round", np.round, X, dtypes=NUMBERS)
