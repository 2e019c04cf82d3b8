"""Graphs that the compiler fuses, against ONNX Runtime with its own optimisations off."""

import numpy as np
import pytest
from onnx_cases import floats, integers
from onnx_graphs import check

ACTIVATIONS = [
    "y = Relu(z)",
    "y = Clip(z, low, high)",
    "y = LeakyRelu<alpha = 0.3>(z)",
    "y = Tanh(z)",
    "y = Gelu(z)",
    'y = Gelu<approximate = "tanh">(z)',
    "g = Sigmoid(z) y = Mul(z, g)",
    "g = HardSigmoid<alpha = 0.16666667>(z) y = Mul(z, g)",
    "d = Div(z, root) e = Erf(d) g = Add(e, one) h = Mul(z, g) y = Mul(h, half)",
    "y = HardSigmoid<alpha = 0.3, beta = 0.4>(z)",
    "a = Add(z, three) g = Clip(a, zero, six) h = Mul(z, g) y = Div(h, six)",
    "a = Sigmoid(z) b = Sub(a, half) d = Div(b, root) y = Clip(d, zero, half)",
]
NUMBERS = {"low": -0.5, "high": 1.5, "root": 2**0.5, "one": 1.0, "half": 0.5}
NUMBERS |= {"zero": 0.0, "three": 3.0, "six": 6.0}


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("channels", "groups"), [(5, 1), (32, 1), (19, 19), (12, 3), (24, 3), (3, 3)]
)
def test_convolution_with_all_that_follows(channels, groups, activation):
    body = f"""c = Conv<pads = [1, 1, 1, 1], group = {groups}>(x, w)
        n = BatchNormalization(c, scale, shift, mean, variance) r = Neg(x) z = Add(r, n)"""
    constants = {name: floats(channels) / 2 for name in ("scale", "shift", "mean")}
    constants |= {"variance": floats(channels) ** 2 + 1}
    constants |= {"w": floats(channels, channels // groups, 3, 3) / 20} | NUMBERS
    check(f"{body} {activation}", {"x": floats(2, channels, 9, 11)}, constants, "Neg FusedConv")


@pytest.mark.parametrize("residual", [(2, 24, 9, 11), (24, 1, 1), (3, 1, 1, 1, 1)])
@pytest.mark.parametrize("groups", [1, 24])
def test_what_follows_an_activation(groups, residual):
    body = f"""c = Conv<pads = [1, 1, 1, 1], group = {groups}>(x, w)
        a = Add(c, three) g = Clip(a, zero, six) h = Mul(c, g) s = Div(h, six) p = PRelu(s, slopes)
        n = BatchNormalization(p, scale, shift, scale, variance) y = Add(r, n)"""
    constants = {"scale": floats(24), "shift": floats(24), "variance": floats(24) ** 2 + 1}
    constants |= {"w": floats(24, 24 // groups, 3, 3) / 9, "slopes": floats(24, 1, 1)}
    # As PaddlePaddle writes its numbers.
    constants |= {name: np.float32([NUMBERS[name]]) for name in ("zero", "three", "six")}
    check(body, {"x": floats(2, 24, 9, 11), "r": floats(*residual)}, constants, "FusedConv")


@pytest.mark.parametrize(
    ("kernel", "window"),
    [
        ((2, 2), "strides = [2, 2]"),
        ((4, 4), "strides = [2, 2], pads = [1, 1, 1, 1]"),
        ((9, 9), "strides = [3, 3], pads = [4, 4, 4, 4], output_padding = [2, 2]"),
        ((4, 3), "strides = [2, 1], pads = [7, 0, 0, 5], output_padding = [1, 0]"),
        ((6, 2), 'strides = [3, 2], auto_pad = "SAME_UPPER"'),
    ],
)
@pytest.mark.parametrize("filters", [1, 12])
def test_transposed_convolution(kernel, window, filters):
    body = f"""c = ConvTranspose<{window}>(x, w, shift)
        n = BatchNormalization(c, scale, shift, scale, variance) y = PRelu(n, slopes)"""
    constants = {
        "scale": floats(filters),
        "shift": floats(filters),
        "slopes": floats(filters, 1, 1),
    }
    constants |= {"w": floats(16, filters, *kernel) / 9, "variance": floats(filters) ** 2 + 1}
    check(body, {"x": floats(2, 16, 7, 10)}, constants, "FusedConvTranspose")


@pytest.mark.parametrize("residual", [(4, 7, 20), (7, 1), (1,), (3, 1, 1, 20)])
@pytest.mark.parametrize("activation", ACTIVATIONS[1:3])
def test_linear_with_a_residual_that_broadcasts(residual, activation):
    body = f"a = MatMul(x, w) b = Add(bias, a) c = Mul(b, half) z = Add(c, r) {activation}"
    constants = {"w": floats(9, 20), "bias": floats(20)} | NUMBERS
    check(body, {"x": floats(4, 7, 9), "r": floats(*residual)}, constants, "FusedLinear")


@pytest.mark.parametrize("sides", [(5, 6), (61, 47)], ids=["in turn", "in bands"])
@pytest.mark.parametrize("expands", [False, True])
@pytest.mark.parametrize(
    "window",
    [
        "pads = [1, 1, 1, 1]",
        "pads = [0, 0, 1, 1], strides = [2, 2]",
        "pads = [9, 2, 7, 2], dilations = [2, 2]",
    ],
)
def test_depthwise_block(sides, expands, window):
    body = "a = Conv(x, e) b = Relu(a)" if expands else "b = Identity(x)"
    body += f" c = Conv<group = 36, {window}>(b, d) t = Tanh(c) u = Conv(t, p) y = Add(u, r)"
    constants = {"e": floats(36, 5, 1, 1), "d": floats(36, 1, 3, 3) / 9, "p": floats(7, 36, 1, 1)}
    inputs = {"x": floats(2, 5 if expands else 36, *sides), "r": floats(2, 7, 1, 1)}
    check(body, inputs, constants, "FusedConv")


@pytest.mark.parametrize("groups", [40, 5])
def test_expansion_without_a_projection(groups):
    body = f"""a = Conv(x, e) b = Relu(a) c = Conv<group = {groups}, pads = [2, 2, 2, 2]>(b, d)
        t = Sigmoid(c) y = Add(t, r)"""
    constants = {"e": floats(40, 5, 1, 1), "d": floats(40, 40 // groups, 5, 5) / 25}
    check(body, {"x": floats(2, 5, 61, 47), "r": floats(2, 40, 61, 47)}, constants, "FusedConv")


def test_an_empty_batch():
    check("y = MatMul(x, w)", {"x": floats(0, 9)}, {"w": floats(9, 20)}, "FusedLinear")


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("per_column", [(), (21,)])
def test_quantized_linear(dtype, per_column):
    body = """q, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(q, w, z, zero)
        f = Cast<to = 1>(i) both = Mul(s, scale) p = Mul(f, both) y = Add(p, bias)"""
    # Without VNNI, ONNX Runtime saturates on int8 weights that need more than seven bits.
    low, high = (-64, 64) if dtype == "int8" else (0, 256)
    constants = {
        "w": integers(33, 21, low=low, high=high, dtype=dtype),
        "zero": integers(*per_column, low=low, high=high, dtype=dtype),
        "scale": floats(*per_column),
        "bias": floats(21),
    }
    check(body, {"x": floats(2, 5, 33)}, constants, "DynamicQuantizeLinear Mul FusedLinear")


def test_layer_norm():
    body = """m = ReduceMean<axes = [-1]>(x) c = Sub(x, m) p = Mul(c, c)
        v = ReduceMean<axes = [-1]>(p) e = Add(v, half) s = Sqrt(e) n = Div(c, s)
        a = Mul(n, w) y = Add(a, b)"""
    constants = {"w": floats(10), "b": floats(10), "half": 0.5}
    check(body, {"x": floats(2, 3, 10)}, constants, "LayerNormalization", opset=11)


# Only some of these are attention once the ranks are known.
@pytest.mark.parametrize("opset", [11, 20])
@pytest.mark.parametrize("axis", [-1, 3, 1])
@pytest.mark.parametrize("mask", [(2, 1, 1, 19), (50, 19), (2, 1, 1, 1, 1)])
def test_attention(opset, axis, mask):
    body = f"""s = MatMul(q, k) t = Mul(s, half) u = Add(t, m) p = Softmax<axis = {axis}>(u)
        y = MatMul(p, v)"""
    sizes = {"q": (2, 3, 50, 8), "k": (2, 3, 8, 19), "v": (2, 1, 19, 5), "m": mask}
    inputs = {name: floats(*each) for name, each in sizes.items()}
    check(body, inputs, {"half": 0.5}, "FusedAttention", opset)


@pytest.mark.parametrize("weights", ["w = Identity(p)", "n = IsNaN(p) w = Where(n, zero, p)"])
@pytest.mark.parametrize("score", [1, np.nan, np.inf])
def test_attention_keeps_or_replaces_nan_as_written(weights, score):
    body = f"s = MatMul(q, k) u = Add(s, m) p = Softmax(u) {weights} y = MatMul(w, v)"
    inputs = {"q": [[score]], "k": [[1]], "v": [[1]], "m": [[[0]], [[-np.inf]]]}
    inputs = {name: np.float32(x) for name, x in inputs.items()}
    check(body, inputs, {"zero": 0.0}, "FusedAttention")


def test_a_scale_does_not_overflow_the_weights():
    constants = {"w": np.float32([[4], [-3.5]]), "c": 2e38}
    check("p = MatMul(x, w) y = Mul(p, c)", {"x": np.float32([[1, 1]])}, constants, "FusedLinear")


@pytest.mark.parametrize(
    ("x", "epsilon", "remaining"),
    [
        ([[5]], 1e-5, "LayerNormalization"),
        ([[5, 9]], -1.0, "ReduceMean Sub Mul ReduceMean FusedElementwise"),
    ],
)
def test_what_only_resembles_layer_norm(x, epsilon, remaining):
    body = """m = ReduceMean<axes = [-1]>(x) c = Sub(x, m) p = Mul(c, c)
        v = ReduceMean<axes = [-1]>(p) e = Add(v, epsilon) s = Sqrt(e) n = Div(c, s)
        a = Mul(n, w) y = Add(a, b)"""
    constants = {"w": np.float32([1, 2]), "b": np.float32([3, 4]), "epsilon": epsilon}
    check(body, {"x": np.float32(x)}, constants, remaining, opset=11)


@pytest.mark.parametrize("op", ["Gelu", "HardSwish", "Mish"])
def test_an_activation_of_an_expanded_input(op):
    constants = {"sizes": np.array([3, 70])}
    check(f"e = Expand(x, sizes) y = {op}(e)", {"x": floats(3, 1)}, constants, f"Expand {op}")
