"""ONNX Runtime's operators on bytes and on weights of a few bits, each alone against it."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from bridge import from_numpy
from onnx_cases import (
    assert_same,
    case,
    check,
    check_refusal,
    each_case,
    expected_outputs,
    floats,
    integers,
    load,
    make_model,
    microsoft,
    plain_session,
    run,
)

BYTES = ("uint8", "int8")


def levels(*sizes, dtype="uint8", share=1):
    """Over a `share` of the range, around its middle."""
    middle, reach = 128 if dtype == "uint8" else 0, int(128 * share)
    return integers(*sizes, low=middle - reach, high=middle + reach, dtype=dtype)


def scales(*sizes, around=0.02):
    return np.asarray(around * np.exp(floats(*sizes) / 4), "float32")


def scaling(dtype, around=0.02):
    return [scales(around=around), levels(dtype=dtype, share=0.2)]


def quantized(*sizes, dtype):
    return [levels(*sizes, dtype=dtype), *scaling(dtype)]


def on_bytes(dtype):
    x, to = quantized(2, 5, 7, 6, dtype=dtype), scaling(dtype)
    yield microsoft("QuantizeLinear", floats(3, 4), *to)
    yield microsoft("QuantizeLinear", floats(3, 4), scales(3), levels(3, dtype=dtype), axis=0)
    yield microsoft("DequantizeLinear", *x)
    yield microsoft("DequantizeLinear", x[0], scales(7), levels(7, dtype=dtype), axis=2)
    yield microsoft("QLinearSigmoid", *x, *scaling(dtype, 0.007))
    yield microsoft("QLinearLeakyRelu", *x, *to, alpha=0.3)
    yield microsoft("QLinearLeakyRelu", *x[:2], None, to[0], None)
    for op, sizes in itertools.product(["QLinearAdd", "QLinearMul"], [(2, 5, 7, 6), (5, 1, 1), ()]):
        yield microsoft(op, *x, *quantized(*sizes, dtype=dtype), *scaling(dtype, 0.04))
    yield microsoft("QLinearAdd", *x, *quantized(6, dtype=dtype), 0.0513)
    yield microsoft("QLinearWhere", floats(7, 1) > 0, *x, *quantized(6, dtype=dtype), *to)
    yield microsoft("QLinearConcat", *to, *x, *quantized(2, 3, 7, 6, dtype=dtype), axis=1)
    yield microsoft("QLinearConcat", *x[1:], *x, *x, *x, axis=-1)
    for is_last in (0, 1):
        yield microsoft(
            "QLinearGlobalAveragePool", *x, *scaling(dtype, 0.007), channels_last=is_last
        )
        for window in [
            {"strides": [2, 1]},
            {"pads": [1, 0, 1, 1]},
            {"pads": [1, 1, 1, 1], "count_include_pad": 1},
            {"strides": [2, 2], "ceil_mode": 1},
            {"auto_pad": "SAME_UPPER"},
        ]:
            options = {"kernel_shape": [3, 2], "channels_last": is_last, **window}
            yield microsoft("QLinearAveragePool", *x, *to, **options)


@each_case([each for dtype in BYTES for each in on_bytes(dtype)])
def test_on_bytes(case):
    check(case)


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize(
    "options", [{"opset": 13}, {"opset": 13, "axis": 1}, {"opset": 11, "axis": 1}]
)
def test_softmax(dtype, options):
    lowest = np.asarray(np.iinfo(dtype).min, dtype)
    node = microsoft("QLinearSoftmax", *quantized(2, 5, 7, dtype=dtype), 1 / 256, lowest)
    node.attributes = options
    check(node)


def products():
    # Without VNNI, ONNX Runtime saturates on int8 weights that need more than seven bits.
    for dtype, columns in itertools.product(BYTES, [(), (21,)]):
        a, bias = quantized(5, 33, dtype="uint8"), floats(21)
        b = levels(33, 21, dtype=dtype, share=0.5)
        scale, zero = scales(*columns), levels(*columns, dtype=dtype, share=0.1)
        offsets = integers(21, low=-9999, high=9999, dtype="int32")
        yield microsoft("QGemm", *a, b, scale, zero)
        yield microsoft("QGemm", *a, b, scale, zero, offsets, *scaling("uint8", 0.2))
        yield microsoft("QGemm", *a, b.T.copy(), scale, zero, offsets, transB=1, alpha=0.5)
        yield microsoft("QGemm", a[0].T.copy(), *a[1:], b, scale, zero, offsets[None], transA=1)
        yield microsoft("MatMulIntegerToFloat", levels(2, 5, 33), b, a[1], scale)
        yield microsoft("MatMulIntegerToFloat", a[0], b, a[1], scale, a[2], zero, bias)
        yield microsoft("DynamicQuantizeMatMul", floats(2, 5, 33), b, scale)
        yield microsoft("DynamicQuantizeMatMul", floats(5, 33), b, scale, zero, bias)
    batches = levels(2, 5, 33), levels(2, 33, 21)
    yield microsoft("MatMulIntegerToFloat", *batches, 0.1, 0.2, np.uint8(3), np.uint8(130))


@each_case(products())
def test_products(case):
    check(case)


def lstms():
    for direction, dtype, columns in [
        ("forward", "int8", ()),
        ("reverse", "uint8", ()),
        ("bidirectional", "int8", (32,)),
    ]:
        count = 2 if direction == "bidirectional" else 1
        weights = [levels(count, rows, 32, dtype=dtype, share=0.5) for rows in (10, 8)]
        zero = np.full((count, *columns), 128 * (dtype == "uint8"), dtype)
        quantization = [scales(count, *columns, around=0.01), zero] * 2
        states = [floats(count, 3, 8), floats(count, 3, 8)]
        given = [floats(count, 64), np.int32([4, 4, 4]), *states, floats(count, 24)]
        options = {"hidden_size": 8, "direction": direction, "n_outputs": 3}
        for optional, more in [([None] * 5, {}), (given, {"clip": 1.5, "input_forget": 1})]:
            inputs = [floats(4, 3, 10), *weights, *optional, *quantization]
            yield microsoft("DynamicQuantizeLSTM", *inputs, **options, **more)


@each_case(lstms())
def test_lstm(case):
    check(case)


def n_bits(rows, k, n, bits=4, block=32, zeros=None, more=(), dtype="float32", **options):
    n_blocks = -(-k // block)
    zero_points = {
        None: None,
        "packed": levels(n, -(-n_blocks * bits // 8)),
        "float": np.abs(floats(n, n_blocks, dtype=dtype)),
    }[zeros]
    weights = [
        levels(n, n_blocks, block * bits // 8),
        scales(n, n_blocks).astype(dtype),
        zero_points,
    ]
    options |= {"K": k, "N": n, "bits": bits, "block_size": block}
    return microsoft("MatMulNBits", floats(*rows, k, dtype=dtype), *weights, *more, **options)


def few_bits():
    for bits, block, zeros in itertools.product([2, 4, 8], [16, 32, 128], [None, "packed"]):
        yield n_bits((1,), 256, 40, bits, block, zeros)
        yield n_bits((2, 19), 150, 21, bits, block, zeros, [None, floats(21)])
    yield n_bits((3,), 96, 21, zeros="float")
    yield n_bits((3,), 96, 21, zeros="packed", dtype="float16")
    # With groups, ONNX Runtime ignores zero points.
    yield n_bits((3,), 96, 21, more=[np.arange(96, dtype="int32") % 3])
    for kind, (k, block) in itertools.product([0, 1], [(128, 64), (48, 32), (25, 16)]):
        weights = levels((21 * k + 1) // 2), scales(-(-21 * k // block))
        options = {"K": k, "N": 21, "block_size": block, "quant_type": kind}
        yield microsoft("MatMulBnb4", floats(2, 3, k), *weights, **options)


@each_case(few_bits())
def test_weights_of_a_few_bits(case):
    check(case)


@each_case([n_bits((rows,), 150, 21, 4, block, "packed") for rows in (1, 9) for block in (32, 128)])
def test_int8_accuracy(case):
    """Rounding the input to int8 costs us no more than it costs ONNX Runtime."""
    (exact,) = expected_outputs(case)
    case.attributes["accuracy_level"] = 4
    model, x = make_model(case, constants=list(case.feeds)[1:]), case.inputs[0]
    (ours,) = run(load(model), {"x0": from_numpy(x)})
    (theirs,) = plain_session(model).run(None, {"x0": x})
    assert np.linalg.norm(ours - exact) <= 1.1 * np.linalg.norm(theirs - exact)


def nibbles(*sizes, dtype):
    low = -8 if dtype == "int4" else 0
    return integers(*sizes, low=low, high=low + 16).astype(getattr(ml_dtypes, dtype))


def four_bit_cases(dtype):
    """The first input of each is the only one that is no constant."""
    ids, table = integers(2, 3, low=-20, high=20), nibbles(20, 48, dtype=dtype)
    for axes in [{}, {"gather_axis": 1}, {"quantize_axis": 0}]:
        blocks = (2, 48) if "quantize_axis" in axes else (20, 3)
        for zero_points in (None, nibbles(*blocks, dtype=dtype)):
            inputs = [table, ids, scales(*blocks), zero_points]
            yield microsoft("GatherBlockQuantized", *inputs, block_size=16, **axes), "x1"
    yield case("DequantizeLinear", table, scales()), "x1"
    yield (
        case("DequantizeLinear", table[:, :7].copy(), scales(20), nibbles(20, dtype=dtype), axis=0),
        "x1",
    )
    yield (
        case("DequantizeLinear", table, scales(20, 3), nibbles(20, 3, dtype=dtype), block_size=16),
        "x1",
    )


@pytest.mark.parametrize(
    ("case", "port"), [*four_bit_cases("int4"), *four_bit_cases("uint4")], ids=str
)
def test_4_bit_constants(case, port):
    model = make_model(case, constants=[name for name in case.feeds if name != port])
    expected = plain_session(model).run(None, {port: case.feeds[port]})
    assert_same(run(load(model), {port: from_numpy(case.feeds[port])}), expected, "")


def packed_tables():
    for bits, has_zero_points in itertools.product([2, 4, 8], [False, True]):
        zero_points = levels(20, -(-3 * bits // 8)) if has_zero_points else None
        inputs = [levels(20, 6 * bits), integers(2, 3, low=0, high=20), scales(20, 3), zero_points]
        yield microsoft("GatherBlockQuantized", *inputs, bits=bits, block_size=16)


@each_case(packed_tables())
def test_packed_tables(case):
    check(case)


def short_of_levels():
    node = n_bits((3,), 96, 21, expect="“x1” must hold uint8")
    node.inputs[1] = node.inputs[1][1:]
    return node


@each_case(
    [
        n_bits((3,), 96, 21, bits=3, expect="2, 4 or 8"),
        n_bits((3,), 96, 21, block=24, expect="power of 2"),
        n_bits((3,), 96, 21, more=[np.full(96, 3, "int32")], expect="3"),
        short_of_levels(),
        microsoft("GatherBlockQuantized", levels(4, 64), [4], scales(4, 1), expect="4"),
        microsoft("QLinearAdd", *quantized(3, dtype="uint8"), expect="input 3"),
    ]
)
def test_refusals(case):
    check_refusal(case)
