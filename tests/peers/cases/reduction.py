import numpy as np
from case_table import N, T, case, inexact


def over_dims(function):
    return lambda a, dims, keepdim: function(a, tuple(dims) or None, keepdims=keepdim)


for dims, keepdim in (([], False), ([0], True), ([-1], False), ([0, 2], False), ([1], False)):
    case("sum", over_dims(np.sum), T(N, 70, 90, low=0), dims, keepdim)
    case("mean", inexact(over_dims(np.mean)), T(N, 70, 90, low=0), dims, keepdim)
case("sum", np.sum, T())
