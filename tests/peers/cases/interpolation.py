import numpy as np
from case_table import FLOATS, N, T, by_torch, case
from PIL import Image
from torch.nn import functional


@by_torch
def interpolate(x, sizes, mode, antialias=False, align_corners=None):
    name = mode if mode == "nearest" else f"bi{mode}"
    return functional.interpolate(x, sizes, None, name, align_corners, antialias=antialias)


def pillow(pixels, sizes, _mode, _antialias):
    return np.asarray(Image.fromarray(pixels).resize(sizes[::-1], Image.Resampling.BICUBIC))


IMAGES = T(N, 2, 21, 30)

for sizes in ([8, 13], [50, 31], [21, 2]):
    case("interpolate", interpolate, IMAGES, sizes, "nearest", dtypes=[*FLOATS, "uint8"])
    for mode in ("linear", "cubic"):
        for flags in ((False, False), (True, False), (False, True), (True, True)):
            case("interpolate", interpolate, IMAGES, sizes, mode, *flags, dtypes=FLOATS, slack=4)
    pixels = T(40, 50, low=0, high=255)
    case("interpolate", pillow, pixels, sizes, "cubic", True, dtypes=["uint8"], slack=1)
