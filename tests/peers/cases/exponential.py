import numpy as np
from case_table import N, T, case, inexact

X = T(N, 70)
case("exp", inexact(np.exp), X)
case("log", inexact(np.log), X)
