import gguf
import numpy as np
import pytest
from bridge import GTensor, from_numpy, to_numpy
from case_table import FLOATS, N, T, case, check
from gi.repository import GLib

FORMATS = ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q4_K", "Q5_K", "Q6_K"]


def unpack(tensor, name):
    """By the gguf package."""
    blocks = np.frombuffer(tensor.to_blocks().get_data(), np.uint8).reshape(*tensor.shape[:-1], -1)
    return gguf.dequantize(blocks, gguf.GGMLQuantizationType[name])


def quantize(values, name):
    return from_numpy(values).quantize(getattr(GTensor.Quantization, name))


def normal(*sizes):
    return np.random.default_rng(sizes).standard_normal(sizes, np.float32)


@check("quantize")
def blocks_equal_those_of_gguf():
    values = normal(37, 512) * np.logspace(-9, 3, 37, dtype=np.float32)[:, None]
    values[3], values[4], values[5] = 0, 1, np.arange(512) % 32 / 2 - 8
    for name in FORMATS[:5]:
        expected = gguf.quantize(values, gguf.GGMLQuantizationType[name])
        assert quantize(values, name).to_blocks().get_data() == expected.tobytes(), name


@check("quantize")
def k_formats_beat_those_of_their_size():
    values = normal(64, 512)
    errors = {name: np.std(unpack(quantize(values, name), name) - values) for name in FORMATS}
    assert errors["Q4_K"] < errors["Q4_1"] < errors["Q4_0"]
    assert errors["Q6_K"] < 0.55 * errors["Q5_K"] < 0.55 * errors["Q5_1"]


@check("dequantize")
def any_bits_unpack_as_in_gguf():
    rng = np.random.default_rng(0)
    for name in FORMATS:
        length, n_bytes = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[name]]
        blocks = GLib.Bytes(rng.bytes(2 * 37 * 3 * n_bytes))
        member = getattr(GTensor.Quantization, name)
        tensor = GTensor.QuantizedTensor.new_from_blocks(blocks, [2, 37, 3 * length], member)
        assert tensor.to_blocks().equal(blocks)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(to_numpy(tensor.dequantize()), unpack(tensor, name))


case("dequantize", np.float32, T(N, 70), dtypes=["float32", "float64"])


def linears(x, weights, biases=None):
    return [x @ w.T + b for w, b in zip(weights, biases or [0] * len(weights), strict=True)]


case("multi_linear", linears, T(N, 9), [T(4, 9), T(20, 9)], [T(4), T(20)], dtypes=FLOATS)
case("multi_linear", linears, T(2, N, 9), [T(4, 9)], dtypes=FLOATS)


@check("multi_linear")
def quantized_weights_round_the_input_to_8_bits():
    weights = [quantize(normal(50, 512), name) for name in FORMATS]
    for x in normal(512), normal(2, 5, 512):
        results = from_numpy(x).multi_linear(weights)
        for name, weight, result in zip(FORMATS, weights, results, strict=True):
            exact = x.astype(float) @ unpack(weight, name).T
            assert np.std(to_numpy(result) - exact) < 0.008 * np.std(exact)
            assert from_numpy(x).linear(weight).equal(result)
            np.testing.assert_allclose(to_numpy(from_numpy(x.astype(float)).linear(weight)), exact)
    with pytest.raises(GLib.Error, match="8 weights, but 1 biases"):
        from_numpy(x).multi_linear(weights, [from_numpy(normal(50))])


@check("multi_linear")
def gradients_pass_through_quantized_weights():
    x, bias, weight = (
        from_numpy(normal(3, 64)),
        from_numpy(normal(5)),
        quantize(normal(5, 64), "Q4_0"),
    )
    x.requires_grad = bias.requires_grad = True
    x.multi_linear([weight], [bias])[0].sum().backward()
    np.testing.assert_allclose(to_numpy(x.grad)[2], unpack(weight, "Q4_0").sum(0), atol=1e-5)
    assert bias.grad.tolist() == [3] * 5
