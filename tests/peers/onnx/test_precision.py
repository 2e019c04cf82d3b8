"""Models at a lower precision, against NumPy and ONNX Runtime."""

import numpy as np
import pytest
from bridge import GTensor, from_numpy
from onnx_cases import floats, load, plain_session, run
from onnx_graphs import declare, parse
from programs import multiplies_bfloat16


def rounded(rows, lowest, highest, steps):
    scale = (highest - lowest) / steps
    return np.rint(rows / scale) * scale


def test_int8_rounds_each_row_and_each_output():
    # A small row and a small output keep their accuracy beside large ones.
    x = floats(5, 96) * np.float32([[1], [1e-4], [50], [1], [1]])
    w = floats(96, 80) * np.logspace(-3, 3, 80, dtype="float32")
    model = load(parse("y = MatMul(x, w)", "x", {"w": w}))
    assert model.precision == GTensor.Precision.EXACT
    model.precision = "int8"
    (ours,) = run(model, {"x": from_numpy(x)})

    peaks, ends = np.abs(w).max(0), (x.min(1, keepdims=True), x.max(1, keepdims=True))
    expected = rounded(x, *ends, 255) @ rounded(w, -peaks, peaks, 254)
    units = np.abs(x).max(1, keepdims=True) * peaks
    np.testing.assert_allclose(ours / units, expected / units, rtol=0, atol=1e-4)
    np.testing.assert_array_equal(run(model.select_outputs(["y"]), {"x": from_numpy(x)})[0], ours)

    model.precision = GTensor.Precision.EXACT
    (exact,) = run(model, {"x": from_numpy(x)})
    np.testing.assert_allclose(exact / units, x @ w / units, rtol=0, atol=1e-5)


def test_what_follows_from_sizes_has_the_precision_of_its_run():
    body = "s = Shape(x) c = Expand(k, s) y = MatMul(c, w)"
    k, w, tensors = floats(96), floats(96, 80), {"x": from_numpy(floats(1, 96))}
    model = load(parse(body, "x", {"k": k, "w": w}))
    model.precision = "int8"
    assert np.abs(run(model, tensors)[0] - k @ w).max() > 1e-2
    model.precision = "exact"
    np.testing.assert_allclose(run(model, tensors)[0][0], k @ w, rtol=0, atol=1e-4)


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_narrow_layers_stay_exact(precision):
    x, w = floats(5, 96), floats(96, 3)
    model = load(parse("y = MatMul(x, w)", "x", {"w": w}))
    model.precision = precision
    np.testing.assert_allclose(run(model, {"x": from_numpy(x)})[0], x @ w, rtol=0, atol=1e-4)


def test_narrow_siblings_stay_exact():
    x, w = floats(1, 32, 5, 5), floats(8, 32, 1, 1)
    body = "a = Conv(x, w) b = Conv(x, v) y = Concat<axis = 1>(a, b)"
    model = load(parse(body, "x", {"w": w, "v": -w}))
    model.precision = "bfloat16"
    expected = np.einsum("nchw,ocij->nohw", x, np.concatenate([w, -w]))
    np.testing.assert_allclose(run(model, {"x": from_numpy(x)})[0], expected, rtol=0, atol=1e-4)


def check_bfloat16(body, inputs, constants, operator):
    """Each rounding is off by up to 2⁻⁸, and their errors mostly cancel."""
    proto = parse(body, declare(inputs), constants)
    (expected,), model = plain_session(proto).run(None, inputs), load(proto)
    model.precision = "bfloat16"
    tensors = {name: from_numpy(x) for name, x in inputs.items()}
    error = np.abs(run(model, tensors)[0] - expected).max() / np.ptp(expected)
    assert 1e-4 < error < 2**-6 if multiplies_bfloat16() else error < 1e-5
    assert [node.get_operator() for node in model.profile(tensors, None)] == [operator]


@pytest.mark.parametrize(
    ("queries", "keys", "features"), [(50, 19, 16), (33, 77, 17), (70, 601, 40), (197, 197, 64)]
)
def test_attention_in_bfloat16(queries, keys, features):
    body = "s = MatMul(q, k) t = Mul(s, c) u = Add(t, m) p = Softmax(u) y = MatMul(p, v)"
    sizes = {"q": (2, queries, features), "k": (2, features, keys), "v": (2, keys, features)}
    inputs = {name: floats(*each) for name, each in (sizes | {"m": (queries, keys)}).items()}
    check_bfloat16(body, inputs, {"c": 0.5 * features**-0.5}, "FusedAttention")


@pytest.mark.parametrize(("channels", "side"), [(16, 57), (23, 30), (40, 7)])
def test_blocks_in_bfloat16(channels, side):
    wide = 3 * channels
    body = f"""a = Conv(x, w) b = Relu(a) c = Conv<pads = [1, 1, 1, 1], group = {wide}>(b, v)
        d = Relu(c) y = Conv(d, u)"""
    sizes = {"w": (wide, channels, 1, 1), "v": (wide, 1, 3, 3), "u": (channels, wide, 1, 1)}
    constants = {name: floats(*each) for name, each in sizes.items()}
    check_bfloat16(body, {"x": floats(1, channels, side, side)}, constants, "FusedConv")


def test_an_unknown_precision():
    with pytest.raises(ValueError, match="int4"):
        load(parse("y = Relu(x)", "x", {})).precision = "int4"
