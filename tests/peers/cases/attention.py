import itertools
from functools import partial

import numpy as np
import pytest
import torch
from bridge import GTensor, from_numpy, to_numpy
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
attention(S(N, 3, 1, 16), S(N, 3, 300, 16), S(N, 3, 300, 32))
attention(S(N, 1, 3, 5), S(N, 1, 70, 5), S(N, 1, 70, 3), scale=-0.5)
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


def angles(positions, features, base=10000):
    turned = positions[..., None] / base ** (np.arange(0, features, 2) / features)
    return np.cos(turned).astype(np.float32), np.sin(turned).astype(np.float32)


case("rotary_tables", angles, T(N, 5), 12, dtypes=["int32", "int64", "float32"])
case("rotary_tables", angles, T(N), 64, 500.0, dtypes=["uint8", "float64"])


@check("rotary_tables")
def scalings_equal_those_of_transformers():
    from transformers import LlamaConfig
    from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

    positions, divisors = np.arange(0, 600, 7), np.linspace(1, 5, 32)
    original = {"original_max_position_embeddings": 256}
    for theirs, ours in [
        ({"rope_type": "linear"}, {"scaling": "linear"}),
        (
            {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **original},
            {"scaling": "llama3"},
        ),
        ({"rope_type": "yarn", **original}, {"scaling": "yarn"}),
        (
            {
                "rope_type": "yarn",
                "beta_fast": 9,
                "beta_slow": 2,
                "attention_factor": 1.5,
                **original,
            },
            {"scaling": "yarn", "high_turns": 9, "low_turns": 2, "magnitude": 1.5},
        ),
        (
            {"rope_type": "longrope", "attention_factor": 1.0, **original}
            | dict.fromkeys(["short_factor", "long_factor"], divisors.tolist()),
            {"divisors": from_numpy(divisors)},
        ),
    ]:
        parameters = {"rope_theta": 5e4, "factor": 8.0, **theirs}
        config = LlamaConfig(head_dim=64, max_position_embeddings=2048, rope_parameters=parameters)
        expected = LlamaRotaryEmbedding(config)(torch.zeros(1), torch.tensor(positions)[None])
        tables = from_numpy(positions).rotary_tables(64, 5e4, factor=8, original_length=256, **ours)
        for table, doubled in zip(tables, expected, strict=True):
            np.testing.assert_allclose(to_numpy(table), doubled[0, :, :32], atol=2e-4)


@check("cached_attention")
def turns_equal_attention_over_the_whole():
    rng = np.random.default_rng(0)
    q, k, v = (rng.standard_normal((300, heads, 32), np.float32) for heads in (6, 2, 2))
    distances = np.arange(300)[:, None] - np.arange(300)
    for window in 0, 20:
        allowed = (distances >= 0) & (distances < (window or 300))
        expected = reference(*(x.swapaxes(0, 1) for x in (q, k, v)), allowed, enable_gqa=True)
        for dtype, tolerance in ("float32", 1e-5), ("float16", 3e-3), ("bfloat16", 3e-2):
            caches = [GTensor.Tensor.empty([2, 310, 32], dtype) for _ in range(2)]
            for start, end in itertools.pairwise([0, 1, 100, 102, 290, 291, 300]):
                queries, *others = (from_numpy(x[start:end]) for x in (q, k, v))
                result = to_numpy(queries.cached_attention(*others, *caches, start, window))
                np.testing.assert_allclose(
                    result.swapaxes(0, 1), expected[:, start:end], atol=tolerance
                )


@check("cached_attention")
def it_refuses_a_gradient():
    x, caches = from_numpy(np.ones((1, 1, 4), np.float32)), GTensor.Tensor.zeros([2, 1, 3, 4])
    x.requires_grad = True
    with pytest.raises(GLib.Error, match="no gradient"):
        x.cached_attention(x, x, caches[0], caches[1]).sum().backward()
