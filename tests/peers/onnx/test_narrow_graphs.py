"""Graphs in int8, in 4 bits and in float16: their values, and that they stay narrow."""

import ml_dtypes
import numpy as np
import pytest
from bridge import from_numpy
from onnx_cases import assert_same, floats, integers, load, run
from onnx_graphs import check, declare, parse

each_dtype = pytest.mark.parametrize("dtype", ["uint8", "int8"])
# Convolutions: the input's channels, the sizes of the weights, and the attributes.
WINDOWS = {
    "pointwise": (24, (20, 24, 1, 1), ""),
    "dense": (32, (32, 32, 3, 3), "<pads = [1, 1, 1, 1]>"),
    "strided": (3, (20, 3, 5, 5), "<pads = [2, 2, 1, 1], strides = [2, 2]>"),
    "grouped": (12, (18, 4, 3, 2), "<group = 3, dilations = [2, 1]>"),
    "depthwise": (20, (20, 1, 3, 3), "<group = 20, pads = [1, 1, 1, 1], strides = [1, 2]>"),
}
each_window = pytest.mark.parametrize("window", WINDOWS)


def levels(*sizes, dtype):
    info = np.iinfo(dtype)
    return integers(*sizes, low=info.min, high=info.max + 1, dtype=dtype)


def scalings(dtype, **scales):
    """For each name, the constants NAME_s and NAME_z."""
    middle = 128 * (dtype == "uint8")
    constants = {f"{name}_s": scale for name, scale in scales.items()}
    return constants | {
        f"{name}_z": integers(low=middle - 20, high=middle + 20, dtype=dtype) for name in scales
    }


def weights(sizes, per_output, dtype, axis=0):
    """With a bias in the units of the sums, for an input of scale 0.021.

    They have the input's dtype, since ONNX Runtime saturates on uint8 times int8.
    """
    columns = [sizes[axis]] * per_output
    scales = np.exp(floats(*columns) / 4) / 64 / np.sqrt(np.prod(sizes) / sizes[axis])
    scales, middle = (
        np.asarray(scales, "float32"),
        np.full(columns, 128 * (dtype == "uint8"), dtype),
    )
    constants = {"w": levels(*sizes, dtype=dtype), "w_s": scales, "w_z": middle}
    bias = integers(sizes[axis], low=-3000, high=3000, dtype="int32")
    return constants | {"b": bias, "b_s": scales * np.float32(0.021)}


def nearly_the_same_bytes(outputs, expected, how):
    """Its float32 sums are not exact, so a value near a tie may round the other way."""
    ((ours,), (theirs,)) = outputs, expected
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), how
    differences = np.abs(ours.astype(int) - theirs)
    assert differences.max() <= 1 and differences.mean() < 0.002, how
    assert len(np.unique(theirs)) > 10


@each_dtype
@each_window
@pytest.mark.parametrize("per_output", [False, True])
@pytest.mark.parametrize("form", ["qdq", "qoperator"])
def test_convolution(form, per_output, window, dtype):
    channels, sizes, attributes = WINDOWS[window]
    body = {
        "qdq": f"""r = DequantizeLinear(x, x_s, x_z) v = DequantizeLinear<axis = 0>(w, w_s, w_z)
            c = DequantizeLinear<axis = 0>(b, b_s) p = Conv{attributes}(r, v, c) a = Relu(p)
            y = QuantizeLinear(a, y_s, y_z)""",
        "qoperator": f"y = QLinearConv{attributes}(x, x_s, x_z, w, w_s, w_z, y_s, y_z, b)",
    }[form]
    constants = scalings(dtype, x=0.021, y=0.043) | weights(sizes, per_output, dtype)
    inputs = {"x": levels(2, channels, 13, 12, dtype=dtype)}
    check(body, inputs, constants, "FusedConv", compare=nearly_the_same_bytes)


@pytest.mark.parametrize("bias", [-(2**31), 2**31 - 1, 2**31 - 1000])
def test_a_bias_at_the_end_of_its_range(bias):
    body = """r = DequantizeLinear(x, x_s, x_z) v = DequantizeLinear(w, w_s, w_z)
        c = DequantizeLinear(b, b_s) y = Conv(r, v, c)"""
    constants = scalings("int8", x=0.021) | weights((20, 24, 1, 1), False, "int8")
    constants["b"][3] = bias
    check(body, {"x": levels(1, 24, 5, 5, dtype="int8")}, constants, "FusedConv")


@each_window
def test_dynamic_convolution(window):
    channels, sizes, attributes = WINDOWS[window]
    body = f"""q, s, z = DynamicQuantizeLinear(x) i = ConvInteger{attributes}(q, w, z, w_z)
        f = Cast<to = 1>(i) both = Mul(s, w_s) p = Mul(f, both) t = Add(p, b) y = Relu(t)"""
    constants = scalings("uint8", w=0.003) | {"w": levels(*sizes, dtype="uint8")}
    constants["b"] = floats(sizes[0], 1, 1)
    check(
        body, {"x": floats(2, channels, 13, 12)}, constants, "DynamicQuantizeLinear Mul FusedConv"
    )


@each_dtype
@pytest.mark.parametrize(
    "body",
    [
        "y = QLinearMatMul(x, x_s, x_z, w, w_s, w_z, y_s, y_z)",
        "y = com.microsoft.QGemm(x, x_s, x_z, w, w_s, w_z, b, y_s, y_z)",
        """r = DequantizeLinear(x, x_s, x_z) v = DequantizeLinear(w, w_s, w_z)
        c = DequantizeLinear<axis = 0>(b, b_s) p = Gemm(r, v, c) y = QuantizeLinear(p, y_s, y_z)""",
    ],
)
def test_product(body, dtype):
    constants = scalings(dtype, x=0.021, y=0.043) | weights((70, 45), True, dtype, axis=1)
    inputs = {"x": levels(30, 70, dtype=dtype)}
    check(body, inputs, constants, "FusedLinear", compare=nearly_the_same_bytes)


@each_dtype
@pytest.mark.parametrize(
    ("middle", "remaining"),
    [
        ("m = Add(a, b)", "QuantizedAdd"),
        ("s = Add(a, b) m = Relu(s)", "QuantizedAdd QuantizedLookup"),
        ("m = Mul(a, b)", "QuantizedMul"),
        ("m = HardSwish(a)", "QuantizedLookup"),
        ("m = Clip(a, low, high)", "QuantizedLookup"),
        ("m = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(a)", "QuantizedLookup MaxPool"),
        ("m = AveragePool<kernel_shape = [3, 2], pads = [1, 1, 0, 1]>(a)", "QuantizedAveragePool"),
        ("m = GlobalAveragePool(a)", "QuantizedAveragePool"),
        ("m = Concat<axis = 0>(a, a)", "QuantizedLookup QuantizedLookup Concat"),
        ("m = Transpose(a)", "QuantizedLookup Transpose"),
    ],
)
def test_between_two_layers(middle, remaining, dtype):
    body = f"""a = DequantizeLinear(x, x_s, x_z) b = DequantizeLinear(u, u_s, u_z) {middle}
        y = QuantizeLinear(m, y_s, y_z)"""
    constants = scalings(dtype, x=0.02113, u=0.01371, y=0.01937) | {"low": -1.0, "high": 1.5}
    inputs = {"x": levels(2, 37, 5, 6, dtype=dtype), "u": levels(37, 1, 1, dtype=dtype)}
    check(body, inputs, constants, remaining, compare=nearly_the_same_bytes)


@pytest.mark.parametrize("dtype", ["int4", "uint4", "int8"])
@pytest.mark.parametrize("product", ["MatMul", "Conv"])
def test_only_the_weights_are_quantized(product, dtype):
    sizes, x = (
        ((20, 6, 3, 3), floats(2, 6, 7, 5)) if product == "Conv" else ((70, 20), floats(3, 70))
    )
    low, kind = -8 * (dtype != "uint4"), getattr(ml_dtypes, dtype, dtype)
    w, z = (integers(*each, low=low, high=low + 16).astype(kind) for each in (sizes, [20]))
    body = f"v = DequantizeLinear<axis = {sizes.index(20)}>(w, s, z) y = {product}(x, v)"
    remaining = "FusedConv" if product == "Conv" else "FusedLinear"
    check(body, {"x": x}, {"w": w, "s": floats(20), "z": z}, remaining, opset=21)


@pytest.mark.parametrize("dtype", ["int4", "uint4"])
def test_4_bit_activations_saturate(dtype):
    body = "q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z)"
    constants = {"s": 0.113, "z": np.asarray(3).astype(getattr(ml_dtypes, dtype))}
    check(body, {"x": floats(5, 33)}, constants, "QuantizeLinear DequantizeLinear", opset=21)


def test_float16_is_converted_only_at_the_ends():
    body = """h = Cast<to = 10>(x) a = Conv(h, w) r = Relu(a) p = GlobalAveragePool(r)
        f = Flatten(p) n = LayerNormalization(f, g) l = MatMul(n, m) s = Sigmoid(l) y = Mul(s, s)"""
    sizes = {"w": (20, 6, 3, 3), "g": (20,), "m": (20, 9)}
    constants = {name: floats(*each, dtype="float16") / 4 for name, each in sizes.items()}
    remaining = "FusedConv GlobalAveragePool Flatten LayerNormalization FusedLinear Mul Narrow"
    check(body, {"x": floats(2, 6, 7, 5)}, constants, remaining)


@pytest.mark.parametrize(
    ("op", "inputs"), [("SimplifiedLayerNormalization", "h, g"), ("GridSample", "image, h")]
)
def test_a_float32_result_of_a_float16_operand(op, inputs):
    def as_close_as_float16(outputs, expected, how):
        assert outputs[0].dtype == expected[0].dtype == "float32", how
        assert_same([outputs[0].astype("float16")], [expected[0].astype("float16")], how)

    # Eighths and halves, so that the product is exact.
    x = integers(1, 3, 3, 4, low=-2, high=3, dtype="float16") / 8
    constants = {"w": integers(4, 2, low=-2, high=3, dtype="float16") / 2}
    constants |= {"g": floats(2), "image": floats(1, 2, 4, 4)}
    body, remaining = f"h = MatMul(x, w) y = {op}({inputs})", f"Widen FusedLinear Narrow {op}"
    check(body, {"x": x}, constants, remaining, compare=as_close_as_float16)


def test_float32_values_stay_so_in_the_cache_of_float16_attention():
    """ONNX Runtime refuses this mix. By the standard, the cache is the old values and the new."""
    inputs = {name: floats(1, 2, 3, 4, dtype="float16") for name in ("x", "past_k")}
    inputs |= {name: floats(1, 2, 3, 4) for name in ("v", "past_v")}
    body = 'q = MatMul(x, w) p = Relu(past_k) y, k, values = Attention(q, q, v, "", p, past_v)'
    proto = parse(body, declare(inputs), {"w": floats(4, 4, dtype="float16")}, 23, "y, k, values")
    y, _, values = run(load(proto), {name: from_numpy(x) for name, x in inputs.items()})
    assert (y.dtype, values.dtype) == ("float16", "float32")
    np.testing.assert_array_equal(values, np.concatenate([inputs["past_v"], inputs["v"]], 2))
