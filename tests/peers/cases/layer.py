from case_table import FLOATS, N, T, by_torch, case
from torch.nn import functional


def layer(op, *args, **named):
    case(op, by_torch(getattr(functional, op)), *args, dtypes=FLOATS, **named)


layer("conv1d", T(N, 4, 300), T(6, 2, 5), T(6), [3], [2], [2], 2)
layer("conv1d", T(N, 5, 20), T(5, 1, 4), padding=[3], groups=5)

layer("conv2d", T(N, 3, 12, 11), T(17, 3, 3, 2), T(17))
layer("conv2d", T(N, 16, 9, 9), T(32, 16, 3, 3), None, [2, 1], [1, 2])
layer("conv2d", T(N, 6, 9, 9), T(4, 3, 3, 3), dilation=[2], groups=2)
layer("conv2d", T(N, 24, 8, 8), T(24, 1, 3, 3), T(24), groups=24)
layer("conv2d", T(N, 8, 2, 2), T(8, 8, 1, 1), padding=[3])
layer("conv2d", T(N, 8, 5, 6), T(9, 8, 1, 1), T(9))

layer("conv3d", T(N, 4, 5, 6, 7), T(6, 2, 2, 3, 3), T(6), [1, 2, 1], [1, 0, 2], [2, 1, 1], 2)

layer("conv_transpose1d", T(N, 4, 19), T(4, 3, 5), T(6), [3], [2], [1], 2, [2])
layer("conv_transpose2d", T(N, 16, 6, 5), T(16, 17, 4, 4), T(17), [2], [1])
layer("conv_transpose2d", T(N, 8, 6, 5), T(8, 1, 3, 2), None, [2, 3], [0], [1, 2], 8)
layer("conv_transpose2d", T(N, 3, 4, 4), T(3, 2, 2, 2), T(2), output_padding=[2], dilation=[3])
layer("conv_transpose3d", T(N, 4, 3, 4, 5), T(4, 3, 2, 3, 3), T(6), [2, 1, 2], [0, 1, 1], groups=2)

layer("linear", T(N, 5, 33), T(17, 33), T(17))
layer("linear", T(64), T(10, 64))
layer("linear", T(4, N), T(4, N), T(4))
