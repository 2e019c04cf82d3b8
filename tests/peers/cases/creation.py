import numpy as np
from case_table import case

ONCE = ["float32"]

case("empty", lambda sizes: np.empty(sizes, np.float32), [2, 0], dtypes=ONCE)
for op in ("zeros", "ones"):
    for dtype in ("bool", "int16", "float16", "complex128"):
        case(op, getattr(np, op), [2, 40], dtype, dtypes=ONCE)
