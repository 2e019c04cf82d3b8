import numpy as np
from case_table import NUMBERS, ORDERED, N, T, case

X = T(N, 70)
for a, b in ((X, X), (X, T()), (T(), X)):
    case("eq", np.equal, a, b)
    case("ne", np.not_equal, a, b)
    case("lt", np.less, a, b, dtypes=ORDERED)
    case("le", np.less_equal, a, b, dtypes=ORDERED)
    case("gt", np.greater, a, b, dtypes=ORDERED)
    case("ge", np.greater_equal, a, b, dtypes=ORDERED)
    case("maximum", np.maximum, a, b, dtypes=ORDERED)
    case("minimum", np.minimum, a, b, dtypes=ORDERED)

case("isclose", np.isclose, X, X, 0.31, 1.7, dtypes=NUMBERS)
case("isnan", np.isnan, X)
case("isinf", np.isinf, X)
case("isfinite", np.isfinite, X)
case("signbit", np.signbit, X, dtypes=ORDERED)

for bounds in ((X, T(70)), (T(high=0), T(low=1)), (X, None), (None, T())):
    case("clip", np.clip, X, *bounds, dtypes=ORDERED)
case("clip", lambda a, *_: a, X, None, None, dtypes=ORDERED)

case("where", np.where, T(N, 70, dtype="bool"), X, X)
case("where", np.where, T(N, 1, low=-1, high=1, dtype="int16"), T(70), T())
