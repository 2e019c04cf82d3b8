from functools import partial

import numpy as np
from bridge import from_numpy, to_numpy
from case_table import FLOATS, N, T, by_torch, case, check
from torch.nn import functional

# Small values keep the softmax from magnifying the rounding of the scores.
S = partial(T, low=-1, high=1)


@by_torch
def reference(query, key, value, mask=None, **named):
    return functional.scaled_dot_product_attention(query, key, value, mask, **named)


attention = partial(case, "attention", reference, dtypes=FLOATS, slack=2)

attention(S(N, 2, 7, 16), S(N, 2, 19, 16), S(N, 2, 19, 5))
attention(S(2, 1, 5, 8), S(3, 6, 8), S(1, 6, 8), scale=0.7)
attention(S(4, 8), S(N, 8), S(N, 6))
attention(S(N, 200, 8), S(N, 150, 8), S(N, 150, 20), is_causal=True)
attention(S(N, 5, 8), S(N, 40, 8), S(N, 40, 20), is_causal=True)
attention(S(N, 2, 9, 8), S(N, 2, 3, 8), S(N, 2, 3, 4), T(N, 1, 9, 3, dtype="bool"))
attention(S(N, 9, 8), S(N, 21, 8), S(N, 21, 4), S(1, 21))


@check("attention")
def masks_combine_and_may_hide_every_key():
    zeros, values = from_numpy(np.zeros((3, 1))), from_numpy(np.array([[1.0], [3], [8]]))
    allowed = np.array([[False, True, True], [True, True, True], [False, True, True]])
    for mask in allowed, np.where(allowed, 0, -np.inf):
        result = zeros.attention(zeros, values, from_numpy(mask), True, 0)
        assert to_numpy(result).tolist() == [[0], [2], [5.5]]
