import numpy as np
from case_table import N, T, case, inexact


def over_dims(function):
    return lambda a, dims, keepdim: function(a, tuple(dims) or None, keepdims=keepdim)


for dims, keepdim in (([], False), ([0], True), ([-1], False), ([0, 2], False), ([1], False)):
    case("sum", over_dims(np.sum), T(N, 70, 90, low=0), dims, keepdim)
    case("mean", inexact(over_dims(np.mean)), T(N, 70, 90, low=0), dims, keepdim)
case("sum", np.sum, T())

for dims in ([], [0], [-1], [0, 2]):
    case("all", over_dims(np.all), T(N, 70, 5, low=0), dims, False)
    case("any", over_dims(np.any), T(N, 70, 2, low=0, high=1), dims, True)
