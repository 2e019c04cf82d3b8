import numpy as np
from case_table import NUMBERS, REALS, N, T, case, inexact

for sizes in ([(N, 70), (N, 70)], [(N, 1, 5), (40, 5)], [(N, 70), ()], [(), (N, 70)], [(), ()]):
    a, b = (T(*each) for each in sizes)
    case("add", np.add, a, b)
    case("sub", np.subtract, a, b, dtypes=NUMBERS)
    case("mul", np.multiply, a, b)
    case("div", inexact(np.divide), a, b)

X = T(N, 70)
case("add", np.add, X, T(70, dtype="int8"), dtypes=["uint8", "int32", "float32"])
case("reciprocal", inexact(np.reciprocal), X)
case("square", np.square, X, dtypes=NUMBERS)
case("sqrt", inexact(np.sqrt), X)
case("rsqrt", inexact(lambda a: 1 / np.sqrt(a)), X)
case("positive", np.positive, X, dtypes=NUMBERS)
case("neg", np.negative, X, dtypes=NUMBERS)
case("abs", np.abs, X)
case("sign", np.sign, X, dtypes=NUMBERS)
case("conj", np.conj, X, dtypes=NUMBERS)
case("real", np.real, X)
case("imag", np.imag, X)
for a, b in ((X, X), (X, T()), (T(), X)):
    case("hypot", inexact(np.hypot), a, b, dtypes=REALS)
    case("copysign", inexact(np.copysign), a, b, dtypes=REALS)
