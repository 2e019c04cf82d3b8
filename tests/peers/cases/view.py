import numpy as np
import torch
from bridge import DTYPES, from_numpy, to_numpy
from case_table import N, T, by_torch, case, check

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

for dims in ((0, -1), (1, 2), (-2, -2)):
    case("flatten", by_torch(torch.flatten), T(N, 4, 5, 2), *dims, dtypes=SOME)
case("flatten", by_torch(torch.flatten), T(), dtypes=SOME)
case("squeeze", np.squeeze, T(1, N, 1, 4), dtypes=SOME)
case("squeeze", lambda a, dims: np.squeeze(a, tuple(dims)), T(1, N, 1, 1), [-1, 0], dtypes=SOME)
for source, destination in (([0], [-1]), ([-1, 1], [0, 2]), ([], [])):
    case("movedim", np.moveaxis, T(N, 4, 5, 2), source, destination, dtypes=SOME)
case("flip", np.flip, T(N, 4, 5), dtypes=SOME)
case("flip", np.flip, T(N, 4, 5), [-1, 0], dtypes=SOME)
case("select", by_torch(torch.select), T(N, 4, 5), -2, -1, dtypes=SOME)
for bounds in ((1, 8, 3), (-1, -99, -1), (7, 2, -2), (5, 5, 1), (-(2**63), 2**63 - 1, 2**63 - 1)):
    case("slice_dim", lambda a, _, *bounds: a[:, slice(*bounds)], T(N, 9), 1, *bounds, dtypes=SOME)
for offset in (0, 2, -1, 7, -9):
    case("diagonal", np.diagonal, T(N, 2, 5), offset, -1, 0, dtypes=SOME)
case("view_dtype", np.ndarray.view, T(N, 4), "int32", dtypes=["float32", "uint32"])


@check("view_dtype")
def between_sizes():
    array = np.arange(48, dtype=np.int16).reshape(3, 16)
    tensor = from_numpy(array).narrow(1, 4, 8)
    for name in ("uint8", "int64", "complex64"):
        viewed = to_numpy(tensor.view_dtype(DTYPES[name]))
        np.testing.assert_array_equal(viewed, array[:, 4:12].view(name), strict=True)
