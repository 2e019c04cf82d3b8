"""ONNX Runtime's attention operators, each alone against it."""

from dataclasses import replace

import numpy as np
from onnx_cases import (
    check,
    check_refusal,
    each_case,
    expected_outputs,
    floats,
    integers,
    microsoft,
)

BATCH, TOKENS, PAST, HEADS, GROUPS, SIZE = 2, 5, 3, 4, 2, 16
WIDTH = HEADS * SIZE


def tokens(count=TOKENS, heads=HEADS, batch=BATCH):
    return floats(batch, count, heads * SIZE)


def paddings(n_keys):
    """Each way to say which keys count."""
    ends = np.int32([n_keys - 2, n_keys])
    flags = (np.arange(n_keys) < ends[:, None]).astype("int32")
    for_each_query = integers(BATCH, TOKENS, n_keys, low=0, high=2, dtype="int32")
    for_each_query[..., 0] = 1
    return [ends, flags, for_each_query]


def multi_head():
    def attention(*inputs, **options):
        return microsoft("MultiHeadAttention", *inputs, num_heads=HEADS, **options)

    own = [tokens(), tokens(), tokens()]
    past = [floats(BATCH, HEADS, PAST, SIZE) for _ in range(2)]
    yield attention(*own)
    yield attention(*own, floats(3 * WIDTH), scale=0.1, unidirectional=1)
    yield attention(tokens(), tokens(7), floats(BATCH, 7, HEADS * 8), floats(2 * WIDTH + HEADS * 8))
    yield attention(tokens(), *(floats(BATCH, HEADS, 7, SIZE) for _ in range(2)))
    yield attention(*own, n_outputs=3)
    for padding in paddings(TOKENS):
        yield attention(*own, None, padding)
        yield attention(*own, None, padding, mask_filter_value=-1.5)
    for leading in [(BATCH, HEADS), (1, HEADS), (BATCH, 1)]:
        yield attention(*own, None, paddings(TOKENS)[1], floats(*leading, TOKENS, TOKENS))
    for is_causal in (0, 1):
        padding = paddings(PAST + TOKENS)[1]
        yield attention(*own, None, padding, None, *past, n_outputs=3, unidirectional=is_causal)
    yield attention(tokens(1), tokens(1), tokens(1), None, None, None, *past, n_outputs=3)


@each_case(multi_head())
def test_multi_head_attention(case):
    check(case)


def projected():
    def attention(*inputs, **options):
        return microsoft("Attention", *inputs, num_heads=HEADS, **options)

    x, bias, past = (
        floats(BATCH, TOKENS, 24),
        floats(3 * WIDTH),
        floats(2, BATCH, HEADS, PAST, SIZE),
    )
    layer = [x, floats(24, 3 * WIDTH) / 4, bias]
    yield attention(*layer)
    yield attention(*layer, scale=0.1, unidirectional=1)
    for padding in [*paddings(TOKENS), np.int32([4, 5, 1, 2])]:
        yield attention(*layer, padding)
    yield attention(*layer, paddings(TOKENS)[1], mask_filter_value=-1.5)
    yield attention(*layer, None, None, floats(BATCH, HEADS, TOKENS, TOKENS))
    yield attention(*layer, paddings(PAST + TOKENS)[1], past, unidirectional=1, n_outputs=2)
    yield attention(x, floats(24, 96) / 4, floats(96), qkv_hidden_sizes=[16, 16, 64])

    levels = integers(BATCH, TOKENS, 24, low=0, high=256, dtype="uint8")
    for dtype, low in [("int8", -64), ("uint8", 64)]:
        weight = integers(24, 3 * WIDTH, low=low, high=low + 128, dtype=dtype)
        for columns in [(), (3 * WIDTH,)]:
            scales = [0.01, np.abs(floats(*columns)) / 200]
            zero_points = [
                np.uint8(120),
                integers(*columns, low=low + 60, high=low + 68, dtype=dtype),
            ]
            inputs = [levels, weight, bias, *scales, paddings(TOKENS)[0], *zero_points]
            yield microsoft("QAttention", *inputs, num_heads=HEADS)
    inputs = [levels, weight, bias, 0.01, 0.004, None, np.uint8(128), np.uint8(128), past]
    yield microsoft("QAttention", *inputs, num_heads=HEADS, unidirectional=1, n_outputs=2)


@each_case(projected())
def test_attention_with_a_projection(case):
    check(case)


def tables(n_rotated=SIZE):
    angles = floats(20, n_rotated // 2)
    return [np.cos(angles), np.sin(angles)]


def rotations():
    positions = integers(BATCH, TOKENS, low=0, high=20)
    for x in (tokens(), floats(BATCH, HEADS, TOKENS, SIZE)):
        for is_interleaved in (0, 1):
            yield microsoft("RotaryEmbedding", x, positions, *tables(), interleaved=is_interleaved)
        yield microsoft("RotaryEmbedding", x, [3], *tables())
        partly = {"rotary_embedding_dim": 8, "num_heads": HEADS}
        yield microsoft("RotaryEmbedding", x, positions, *tables(8), **partly)


@each_case(rotations())
def test_rotary_embedding(case):
    check(case)


def grouped(count, lengths, room, *more, is_packed=False, dtype="float32", **options):
    """`lengths` count the new tokens too, and the past has `room` for so many."""
    batch = len(lengths)
    heads = [tokens(count, n, batch) for n in (HEADS, GROUPS, GROUPS)]
    past = [None if room is None else floats(batch, GROUPS, room, SIZE) for _ in range(2)]
    inputs = [np.concatenate(heads, -1), None, None] if is_packed else heads
    inputs += [*past, np.int32(lengths) - 1, np.int32(max(lengths)), *more]
    inputs = [x.astype(dtype) if x is not None and x.dtype == "float32" else x for x in inputs]
    options = {"num_heads": HEADS, "kv_num_heads": GROUPS, "n_outputs": 3} | options
    return microsoft("GroupQueryAttention", *inputs, **options)


def grouped_cases():
    # A prompt, one token more, a second prompt, and samples of two lengths.
    for count, lengths, room in [(5, [5, 5], 0), (1, [7, 7], 6), (4, [7], 3), (1, [4, 7], 6)]:
        step, batch, total = (count, lengths, room), len(lengths), max(lengths)
        positions = integers(batch, count, low=0, high=20)
        yield grouped(*step)
        yield grouped(*step, dtype="float16")
        yield grouped(*step, is_packed=True, scale=0.1)
        yield grouped(*step, *tables(), do_rotary=1)
        yield grouped(*step, *tables(), do_rotary=1, rotary_interleaved=1, is_packed=True)
        if room > 0:
            yield grouped(*step, *tables(), positions, do_rotary=1)
        yield grouped(*step, local_window_size=2)
        yield grouped(*step, softcap=1.5)
        yield grouped(*step, smooth_softmax=1)
        yield grouped(*step, None, None, None, floats(batch, HEADS, count, total))
        yield grouped(*step, None, None, None, None, floats(HEADS))
        yield grouped(*step, qk_output=2, n_outputs=4)
    yield grouped(5, [5, 5], None)
    yield grouped(1, [7, 7], 6, qk_output=1, n_outputs=4)
    # A cache with room to spare.
    yield grouped(1, [4, 7], 12)


@each_case(grouped_cases())
def test_group_query_attention(case):
    check(case)


def test_norms_of_queries_and_keys():
    """ONNX Runtime has them only on graphics cards, so it gets heads that are normalised."""
    plain, weights = grouped(4, [7], 3, *tables(), do_rotary=1), [floats(SIZE), floats(SIZE)]
    normalised = replace(plain, inputs=list(plain.inputs))
    for i, weight in enumerate(weights):
        heads = plain.inputs[i].reshape(1, 4, -1, SIZE)
        heads = heads * weight / np.sqrt(np.mean(heads**2, -1, keepdims=True) + 0.5)
        normalised.inputs[i] = heads.reshape(1, 4, -1)
    plain.inputs += [*[None] * 5, *weights]
    plain.attributes = plain.attributes | {"qk_norm_epsilon": 0.5}
    check(replace(plain, expect=expected_outputs(normalised)))


@each_case(
    [
        grouped(1, [9], 3, expect="do not suit 1 new tokens after a cache of 3"),
        grouped(1, [4], 3, do_rotary=1, expect="input 7 is missing"),
        grouped(1, [4], 3, num_heads=5, expect="5 heads"),
        grouped(1, [4], 3, *[None] * 5, floats(1), expect="input 12.*not supported"),
        microsoft("RotaryEmbedding", tokens(), [19], *tables(), expect="20"),
        microsoft("Attention", tokens(), floats(WIDTH, 12), num_heads=2, do_rotary=1, expect="rot"),
    ]
)
def test_refusals(case):
    check_refusal(case)
