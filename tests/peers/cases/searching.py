import numpy as np
from case_table import INTEGERS, ORDERED, MayBeEmpty, N, T, case

case("nonzero", np.argwhere, T(N, 30, 50, low=0, high=1))
case("nonzero", np.argwhere, T(5000))
case("isin", np.isin, T(N, 70, low=-30, high=30), T(4, N), dtypes=ORDERED)
case("isin", np.isin, T(90), T(N, 5), invert=True, dtypes=ORDERED)


def bincount(a, weights=None, minlength=0):
    dtype = np.int64 if weights is None else weights.sum().dtype
    return np.bincount(a.astype(np.int64), weights, minlength).astype(dtype)


case("bincount", bincount, T(MayBeEmpty(300), low=0, high=40), dtypes=["bool", *INTEGERS])
case("bincount", bincount, T(70_000, low=0), minlength=30, dtypes=["int64"])
case("bincount", bincount, T(300, low=0, dtype="int32"), T(300), 4, dtypes=ORDERED)
