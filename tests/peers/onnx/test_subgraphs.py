"""Patterns that cross the edge of an If or a Loop, and the profile of what is inside."""

import numpy as np
import pytest
from onnx_cases import floats, integers
from onnx_graphs import check

CONSTANTS = {"w": floats(8, 8), "b": floats(8), "q": integers(8, 8, dtype="int8"), "s": 0.05}


def branches(before, then, otherwise):
    return f"""{before} y = If(c) <then_branch = t () => (yes) {{ {then} }},
        else_branch = e () => (no) {{ {otherwise} }}>"""


@pytest.mark.parametrize(
    ("body", "when_true", "when_false"),
    [
        (branches("", "p = MatMul(x, w) yes = Add(p, b)", "no = Neg(x)"), "FusedLinear", "Neg"),
        (branches("p = MatMul(x, w)", "yes = Relu(p)", "no = Neg(x)"), "FusedLinear", "Neg"),
        (branches("p = Exp(x)", "yes = Neg(p)", "no = Abs(p)"), "Exp Neg", "Exp Abs"),
        (
            branches("v = DequantizeLinear(q, s)", "yes = MatMul(x, v)", "no = Gemm(x, v, b)"),
            "FusedLinear",
            "FusedLinear",
        ),
    ],
)
def test_if(body, when_true, when_false):
    for condition, remaining in [(True, when_true), (False, when_false)]:
        check(body, {"x": floats(3, 8), "c": np.array(condition)}, CONSTANTS, f"{remaining} If")


def test_loop():
    body = """v = DequantizeLinear(q, s) e = Exp(x)
        y = Loop(n, , x) <body = step (int64 i, bool c, float[3, 8] h) => (bool d, float[3, 8] o) {
            d = Identity(c) p = MatMul(h, v) a = Add(p, e) o = Tanh(a) }>"""
    check(body, {"x": floats(3, 8), "n": np.array(4)}, CONSTANTS, "Exp FusedLinear Loop")
