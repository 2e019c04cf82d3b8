import numpy as np
from case_table import EVERY_DTYPE, N, T, case

for op in ("clone", "contiguous", "to_dense", "detach"):
    case(op, np.copy, T(N, 9, 17))
case("to_dnnl", np.copy, T(N, 9, 17), dtypes=["float32", "bfloat16", "float16", "int8", "uint8"])

# A float32 result would be taken for the 16-bit float under test.
for target in (name for name in EVERY_DTYPE if name != "bfloat16"):
    sources = [name for name in EVERY_DTYPE if target != "float32" or "float16" not in name]
    case("cast", np.ndarray.astype, T(N, 70, low=0, high=99), target, dtypes=sources)

for sizes in ((N, 5, 4, 9), (N, 17, 2, 3, 4)):
    case("to_channels_last", np.copy, T(*sizes), dtypes=["uint8", "float32", "complex128"])
