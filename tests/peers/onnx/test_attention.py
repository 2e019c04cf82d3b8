"""Attention and its recurrent kin, in the forms that ONNX's node tests leave out."""

from itertools import product

import numpy as np
from onnx_cases import case, check, check_refusal, each_case, floats

HUGE = 2**63 - 1
QUERY, KEY, VALUE = floats(2, 4, 5, 8), floats(2, 2, 7, 8), floats(2, 2, 7, 3)
CACHES = [[], [floats(2, 2, 2, 8), floats(2, 2, 2, 3)], [None, None, [3, 7]]]


def column(*values):
    return np.float32(values).reshape(1, 1, -1, 1)


def attention(*inputs, expect="reference", **options):
    return case("Attention", *inputs, **{"opset": 25} | options, expect=expect)


def window_cases():
    reaches = [(-1, -1), (0, -1), (2, 0), (1, 2), (-1, 1), (99, 99)]
    for cache, (back, ahead), causal in product(CACHES, reaches, (0, 1)):
        window = {"left_window_size": back, "right_window_size": ahead, "is_causal": causal}
        yield attention(QUERY, KEY, VALUE, None, *cache, **window)
        yield attention(QUERY, KEY, VALUE, floats(4, 5, 7), *cache, **window, softcap=1.5)
    yield attention(KEY, QUERY[:, :2], QUERY[:, :2], is_causal=1, left_window_size=1)
    yield attention(
        *[column(0, 0)] * 2,
        column(1, 3),
        left_window_size=HUGE,
        right_window_size=HUGE,
        expect=[column(2, 2)],
    )


def score_cases():
    allowed = floats(5, 7) > 0
    allowed[1] = False
    masks = [allowed, np.where(allowed, floats(5, 7), -np.inf).astype("float32")]
    for mask, mode, cap, opset in product(masks, range(4), (0.0, 2.0), (23, 24)):
        options = {"qk_matmul_output_mode": mode, "softcap": cap, "opset": opset}
        # In mode 0 the reference caps the scores. The specification and ONNX Runtime do not.
        expect = None if mode == 0 and cap else "reference"
        yield attention(QUERY, KEY, VALUE, mask, n_outputs=4, **options, expect=expect)
    for mask in ([[False]], [[-np.inf]]):
        outputs = [column(0), column(1), column(5), column(np.inf)]
        yield attention(column(np.inf), column(1), column(5), mask, n_outputs=4, expect=outputs)


def worked_cases():
    # Capping after the mask would turn the future's −∞ into −2.
    zeros = column(0, 0)
    yield attention(
        zeros, zeros, column(1, 1000), is_causal=1, softcap=2.0, expect=[column(1, 500.5)]
    )
    # The query is the last of the three keys.
    cache = [column(0), column(0, 0, 0, 0), column(10, 20, 30, 999), None, None, None]
    yield attention(*cache, [3], is_causal=1, opset=24, expect=[column(20)])
    yield attention(*cache, [-HUGE - 1], is_causal=1, expect=[column(0)])


def recurrence(queries=2, keys=2, values=0, tokens=9, rule="gated_delta", **options):
    """With 5 features for a key and 19 for a value, and a decay for each of the former."""
    states = values or keys
    return case(
        "LinearAttention",
        floats(3, tokens, queries * 5),
        floats(3, tokens, keys * 5) / 3,
        floats(3, tokens, states * 19),
        floats(3, states, 5, 19),
        -abs(floats(3, tokens, states * 5)) if "gated" in rule else None,
        abs(floats(3, tokens, states)) / 3 if "delta" in rule else None,
        q_num_heads=queries,
        kv_num_heads=keys,
        v_num_heads=values,
        update_rule=rule,
        **{"opset": 29, "n_outputs": 3, "expect": "reference"} | options,
    )


def recurrent_cases():
    for rule in ("linear", "gated", "delta", "gated_delta"):
        yield recurrence(queries=6, rule=rule)
        yield recurrence(values=4, rule=rule, scale=0.5)
    yield from (recurrence(tokens=n) for n in (0, 200))
    for length, taps, dilation in product((0, 2, 40), (1, 4), (1, 3)):
        inputs = [floats(2, 18, length), floats(18, 1, taps), floats(18)]
        for past in (None, floats(2, 18, (taps - 1) * dilation)):
            options = {"dilation": dilation, "activation": "silu", "expect": "reference"}
            yield case("CausalConvWithState", *inputs, past, opset=29, n_outputs=2, **options)


@each_case([*window_cases(), *score_cases(), *worked_cases(), *recurrent_cases()])
def test_agrees(case):
    check(case)


def convolution(*inputs, **options):
    return case("CausalConvWithState", floats(1, 2, 5), *inputs, opset=29, **options)


HEADS = {"q_num_heads": 2, "kv_num_heads": 2, "opset": 27}
TOKENS = floats(1, 3, 4)


@each_case(
    [
        attention(
            column(*[np.inf] * n_queries),
            column(1, 1),
            column(3, 5),
            np.full((n_queries, 2), -np.inf, "float32"),
            expect=[column(*[0] * n_queries)],
        )
        for n_queries in (1, 9)
    ]
)
def test_a_query_that_sees_no_key_gives_zeros_whatever_its_scores(case):
    check(case)


@each_case(
    [
        attention(QUERY, KEY, VALUE, left_window_size=-2, expect="at least -1, not -2"),
        recurrence(queries=3, expect="do not form groups"),
        recurrence(queries=4, values=4, expect="do not form groups"),
        case("LinearAttention", *[TOKENS] * 3, **HEADS, expect="rule “gated_delta”"),
        case(
            "LinearAttention",
            *[TOKENS[..., :3]] * 3,
            **HEADS,
            update_rule="linear",
            expect="do not split",
        ),
        case(
            "LinearAttention",
            *[TOKENS] * 3,
            None,
            TOKENS[..., :3],
            **HEADS,
            update_rule="gated",
            expect=r"needs sizes \[1, 3, 2\]",
        ),
        convolution(floats(3, 1, 2), expect=r"needs sizes \[2, 1, 2\]"),
        convolution(floats(2, 1, 3), None, floats(1, 2, 1), expect=r"needs sizes \[1, 2, 2\]"),
        convolution(floats(2, 1, 3), dilation=HUGE, expect="too large"),
    ]
)
def test_refuses(case):
    check_refusal(case)
