import numpy as np
import torch
from case_table import N, T, by_torch, case

SOME = ["int8", "float32", "complex128"]

case("reshape", np.reshape, T(N, 4, 6), [-1, 2, 12], dtypes=SOME)
case("reshape", np.reshape, T(1, 1), [], dtypes=SOME)
case("permute", np.transpose, T(N, 4, 5), [2, -3, 1], dtypes=SOME)
case("transpose", np.swapaxes, T(N, 4, 5), -1, 0, dtypes=SOME)
case("narrow", by_torch(torch.narrow), T(N, 9), 1, -5, 3, dtypes=SOME)
case("narrow", by_torch(torch.narrow), T(N, 9), 1, 9, 0, dtypes=SOME)
case("unsqueeze", np.expand_dims, T(N, 4), -2, dtypes=SOME)
case("expand", by_torch(torch.Tensor.expand), T(N, 1), [2, -1, 4], dtypes=SOME)
# Every input of every case is made by as_strided too.
case("as_strided", lambda a, sizes, _: np.full(sizes, a), T(), [2, 3], [0, 0], dtypes=SOME)
