from case_table import FLOATS, N, T, by_torch, case
from torch.nn import functional

IMAGES = T(N, 17, 11, 10)
max_pool2d, avg_pool2d = by_torch(functional.max_pool2d), by_torch(functional.avg_pool2d)

for window in ([[2], [], [0]], [[3], [2], [1]], [[3, 2], [2, 3], [0, 1]]):
    for ceil_mode in (False, True):
        case("max_pool2d", max_pool2d, IMAGES, *window, [1], ceil_mode, dtypes=[*FLOATS, "uint8"])
        case("max_pool2d", max_pool2d, IMAGES, *window, [2], ceil_mode, dtypes=["float32"])
        for counts_padding in (False, True):
            case(
                "avg_pool2d", avg_pool2d, IMAGES, *window, ceil_mode, counts_padding, dtypes=FLOATS
            )
