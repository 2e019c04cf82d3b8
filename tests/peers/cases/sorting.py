import numpy as np
from case_table import ORDERED, N, T, case


def topk(a, k, dim, largest):
    order = np.argsort(a.astype(float) * (-1 if largest else 1), dim, kind="stable")
    indices = np.take(order, range(k), dim)
    return np.take_along_axis(a, indices, dim), indices


for k, dim, largest in ((5, -1, True), (40, 1, False), (0, 1, True), (1, 2, False)):
    case("topk", topk, T(N, 40, 70), k, dim, largest, dtypes=ORDERED)
