from functools import partial

import numpy as np
import pytest
from bridge import from_numpy, to_numpy
from case_table import FLOATS, N, T, by_torch, case, check
from gi.repository import GLib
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


def rotated(x, cos, sin, interleaved=False):
    """Takes each pair for a complex number."""
    n = cos.shape[-1]
    first, second = (
        (np.s_[: 2 * n : 2], np.s_[1 : 2 * n : 2]) if interleaved else (np.s_[:n], np.s_[n : 2 * n])
    )
    turned = (x[..., first] + 1j * x[..., second]) * (cos + 1j * sin)
    result = x.copy()
    result[..., first], result[..., second] = turned.real, turned.imag
    return result


rotary = partial(case, "rotary_embedding", rotated, dtypes=FLOATS)

rotary(T(N, 2, 5, 40), S(5, 20), S(5, 20))
rotary(T(2, N, 7), S(2, 1, 2), S(N, 2))
rotary(T(N, 5, 9), S(5, 3), S(5, 3), interleaved=True)
rotary(T(6), S(3, dtype="float32"), S(3, dtype="float32"), interleaved=True)


@check("rotary_embedding")
def tables_must_fit():
    x = from_numpy(np.ones((3, 4)))
    for cos, sin, message in [
        (x[:, :3], x[:, :3], "cannot rotate 6 of a head's 4 features"),
        (x[:, :2], x[:, :1], "“sin” gives angles of sizes"),
        (x[:2, :2], x[:, :2], "“cos” gives angles of sizes"),
        (x[:, :2] > 0, x[:, :2], "“cos” must hold floats"),
    ]:
        with pytest.raises(GLib.Error, match=message):
            x.rotary_embedding(cos, sin)
