import itertools

import numpy as np
from bridge import GTensor, from_numpy, to_numpy
from case_table import FLOATS, REALS, N, T, by_torch, case, check
from PIL import Image
from torch.nn import functional

Interpolation = GTensor.Interpolation


@by_torch
def interpolate(x, sizes, mode, antialias=False, align_corners=None):
    name = ["", "bi", "tri"][len(sizes) - 1] + mode
    return functional.interpolate(x, sizes, None, name, align_corners, antialias=antialias)


def nearest(x, sizes, mode):
    """Takes the elements that PyTorch takes of a float32 tensor."""
    indices = np.arange(x.size, dtype=np.float32).reshape(x.shape)
    picked = by_torch(functional.interpolate)(indices, sizes, None, mode.replace("_", "-"))
    return x.ravel()[picked.astype(int)]


def pillow(pixels, sizes, *_options):
    return np.asarray(Image.fromarray(pixels).resize(sizes[::-1], Image.Resampling.BICUBIC))


IMAGES = T(N, 2, 21, 30)

for sizes in ([8, 13], [50, 31], [21, 2]):
    for mode in ("nearest", "nearest_exact"):
        case("interpolate", nearest, IMAGES, sizes, mode, dtypes=REALS)
    for mode in ("linear", "cubic"):
        for flags in ((False, False), (True, False), (False, True), (True, True)):
            case("interpolate", interpolate, IMAGES, sizes, mode, *flags, dtypes=FLOATS, slack=4)
    pixels = T(40, 50, low=0, high=255)
    case("interpolate", pillow, pixels, sizes, "cubic", True, dtypes=["uint8"], slack=1)

for x, sizes in ((T(N, 5, 30), [13]), (T(N, 5, 9), [31]), (T(N, 2, 6, 7, 9), [13, 4, 20])):
    for mode in ("nearest", "nearest_exact"):
        case("interpolate", nearest, x, sizes, mode, dtypes=["float32"])
    for corners in (False, True):
        case("interpolate", interpolate, x, sizes, "linear", False, corners, dtypes=FLOATS, slack=4)


@check("interpolate")
def nearest_picks_the_indices_of_pytorch():
    # Small images: for larger ones, PyTorch breaks a few ties of nearest-exact in another way.
    for n_inputs, n_outputs in itertools.product(range(2, 60, 4), range(1, 127)):
        x = np.arange(n_inputs, dtype=np.float32).reshape(1, 1, 1, -1)
        for mode in ("nearest", "nearest_exact"):
            choice = getattr(Interpolation, mode.upper())
            actual = from_numpy(x).interpolate([1, n_outputs], choice, False, False)
            assert actual.to_bytes().get_data() == nearest(x, [1, n_outputs], mode).tobytes()


@check("interpolate")
def a_photo_with_interleaved_channels_matches_pillow():
    pixels = np.random.default_rng(0).integers(0, 256, (700, 901, 3), np.uint8)
    planes = from_numpy(pixels).as_strided([3, 700, 901], [1, 3 * 901, 3], 0)
    for sizes in ([224, 300], [9, 7], [811, 1000]):
        resized = to_numpy(planes.interpolate(sizes, Interpolation.CUBIC, True, False))
        errors = np.abs(resized.transpose(1, 2, 0).astype(int) - pillow(pixels, sizes))
        assert errors.max() <= 2
        assert errors.mean() < 0.01
