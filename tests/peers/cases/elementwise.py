import numpy as np
from case_table import NUMBERS, REALS, N, T, case, inexact

for sizes in ([(N, 70), (N, 70)], [(N, 1, 5), (40, 5)], [(N, 70), ()], [(), ()]):
    a, b = (T(*each) for each in sizes)
    case("add", np.add, a, b)
    case("sub", np.subtract, a, b, dtypes=NUMBERS)
    case("mul", np.multiply, a, b)
    case("div", inexact(np.divide), a, b)

case("add", np.add, T(N, 70), T(70, dtype="int8"), dtypes=["uint8", "int32", "float32"])
case("sqrt", inexact(np.sqrt), T(N, 70))
case("relu", lambda a: np.maximum(a, 0), T(N, 70), dtypes=REALS)
