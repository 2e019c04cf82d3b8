import numpy as np
import torch
from case_table import N, T, by_torch, case

# One of each size of element.
SOME = ["bool", "float16", "float32", "int64", "complex128"]
ONCE = ["float32"]

case("cat", np.concatenate, [T(N, 4), T(2, 4), T(0, 4)], 0)
case("cat", np.concatenate, [T(N, 1, 2), T(N, 70, 2)], -2, dtypes=SOME)
case("cat", np.concatenate, [T(2, dtype="int8"), T(N, dtype="uint8")], 0, dtypes=ONCE)
case("cat", np.concatenate, [T(90, 50 + i) for i in range(20)], 1, dtypes=ONCE)
for dim in (0, 1, -1):
    case("stack", np.stack, [T(N, 5)] * 3, dim, dtypes=SOME)
case("stack", np.stack, [T(), T()], dtypes=SOME)


def split(a, sizes, dim):
    return by_torch(torch.split)(a, sizes[0] if len(sizes) == 1 else sizes, dim)


for sizes, dim in (([3], 1), ([2, 0, 5], -1), ([99], 1), ([2], 0)):
    case("split", split, T(N, 7), sizes, dim, dtypes=ONCE)
for dim in (0, -1):
    case("unstack", by_torch(torch.unbind), T(N, 4), dim, dtypes=ONCE)
case(
    "broadcast_tensors",
    lambda arrays: np.broadcast_arrays(*arrays),
    [T(N, 1), T(4, dtype="uint64"), T()],
    dtypes=["int8", "float32"],
)

for shifts, dims in (
    ([2], [1]),
    ([-7, 13], [0, -1]),
    ([1], [0, 1, 2]),
    ([1, 2], [1, 1]),
    ([9], []),
):
    case(
        "roll",
        lambda a, shifts, dims: np.roll(a, shifts, dims or None),
        T(N, 4, 5),
        shifts,
        dims,
        dtypes=SOME,
    )

for repeats in ([2, 3], [4], [2, 1, 1, 2], [0, 2], []):
    case("tile", np.tile, T(N, 5), repeats, dtypes=SOME)
case("tile", np.tile, T(), [], dtypes=ONCE)
case(
    "tile", np.tile, T(2, 1, 2, 1, 2, 2, 1, 2, 3), [2, 2, 1, 2, 1, 1, 2, 1, 2, 1], dtypes=["int16"]
)

case("repeat_interleave", np.repeat, T(N, 9, 2), T(9, low=0, dtype="int32"), 1, dtypes=SOME)
case("repeat_interleave", np.repeat, T(N, 4), T(N, low=0, dtype="int64"), 0, dtypes=ONCE)
for count in (0, 1, 3):
    case(
        "repeat_interleave",
        np.repeat,
        T(N, 4),
        T(low=count, high=count, dtype="uint8"),
        -1,
        dtypes=SOME,
    )


def numpy_pad(a, amounts, mode, value=None):
    pairs = [(0, 0)] * (a.ndim - len(amounts) // 2) + np.reshape(amounts, (-1, 2))[::-1].tolist()
    crop = tuple(slice(max(-b, 0), n + min(e, 0)) for n, (b, e) in zip(a.shape, pairs, strict=True))
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    named = {} if value is None else {"constant_values": value}
    return np.pad(a[crop], np.maximum(pairs, 0), mode, **named)


for mode in ("constant", "reflect", "replicate", "circular"):
    case("pad", by_torch(torch.nn.functional.pad), T(2, 3, 5, 6), [1, 2, 3, -1], mode, dtypes=ONCE)
    for amounts in ([2, 1, 0, 3], [17, 23, 9, 0], [-1, 4, 2, -3], []):
        case("pad", numpy_pad, T(N, 4, 5), amounts, mode, dtypes=SOME)
case("pad", numpy_pad, T(N, 4), [1, -4, 2, 2], "constant", T(), dtypes=SOME)
