from case_table import N, T, by_torch, case
from torch.nn import functional

DTYPES = ["float16", "bfloat16", "float32"]
conv2d, linear = by_torch(functional.conv2d), by_torch(functional.linear)

case("conv2d", conv2d, T(N, 3, 12, 11), T(17, 3, 3, 2), T(17), dtypes=DTYPES)
case("conv2d", conv2d, T(N, 16, 9, 9), T(32, 16, 3, 3), None, [2, 1], [1, 2], dtypes=DTYPES)
case("conv2d", conv2d, T(N, 6, 9, 9), T(4, 3, 3, 3), dilation=[2], groups=2, dtypes=DTYPES)
case("conv2d", conv2d, T(N, 24, 8, 8), T(24, 1, 3, 3), T(24), groups=24, dtypes=DTYPES)
case("conv2d", conv2d, T(N, 8, 2, 2), T(8, 8, 1, 1), padding=[3], dtypes=DTYPES)

case("linear", linear, T(N, 5, 33), T(17, 33), T(17), dtypes=DTYPES)
case("linear", linear, T(64), T(10, 64), dtypes=DTYPES)
case("linear", linear, T(4, N), T(4, N), T(4), dtypes=DTYPES)
