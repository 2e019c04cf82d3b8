import torch
from case_table import FLOATS, N, T, by_torch, case
from torch.nn import functional

batch_norm = by_torch(functional.batch_norm)

for sizes in ((N, 17), (N, 17, 5), (N, 17, 5, 6)):
    statistics = T(17), T(17, low=1)
    case("batch_norm", batch_norm, T(*sizes), *statistics, T(17), T(17), dtypes=FLOATS)
    case("batch_norm", batch_norm, T(*sizes), *statistics, dtypes=FLOATS)
    case("batch_norm", batch_norm, T(*sizes), *statistics, None, T(17), dtypes=FLOATS)

for dim in (0, 1, -1):
    case("softmax", by_torch(torch.softmax), T(N, 20, 70), dim, dtypes=FLOATS)
case("softmax", by_torch(torch.softmax), T(N, 5000, low=-200, high=200), 1, dtypes=FLOATS)
