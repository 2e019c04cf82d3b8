"""ONNX's layers, in the forms that its node tests leave out."""

import numpy as np
import pytest
import torch
from bridge import from_numpy
from gi.repository import Gio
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
    run,
)
from torch.nn import functional

X = floats(2, 4, 7, 6)
# Enough channels for the vectors with some left over, and pixels for two chunks of a norm.
WIDE = floats(2, 18, 17, 19)
NO_BATCH = floats(0, 4, 7, 6)
FILTERS = floats(6, 2, 3, 2)
PER_CHANNEL = [floats(18), floats(18)]
DOUBLE = [1.0, 1.0, 2.0, 2.0]
NO_REALS = np.float32([])
BOXES = np.float32([[0, 1, 4, 5], [-3, -2, 2.5, 3], [2, 2, 2, 2], [-90, -80, 400, 300]])


def quantized(*sizes, dtype="uint8"):
    return integers(*sizes, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max + 1, dtype=dtype)


def scales(*sizes):
    return np.asarray(abs(floats(*sizes)) / 100 + 0.002, "float32")


def in_torch(function, *arrays, **options):
    return [function(*map(torch.from_numpy, arrays), **options).numpy()]


def recurrent(op, direction="forward", lengths=None, batch=5, units=19, steps=6, **attributes):
    """A layer with all its inputs and outputs."""
    n = 2 if direction == "bidirectional" else 1
    width = {"RNN": 1, "GRU": 3, "LSTM": 4}[op] * units
    inputs = [
        floats(steps, batch, 3),
        floats(n, width, 3) / 2,
        floats(n, width, units) / 8,
        floats(n, 2 * width) / 2,
    ]
    inputs += [lengths and np.int32(lengths), floats(n, batch, units)]
    if op == "LSTM":
        inputs += [floats(n, batch, units), floats(n, 3 * units)]
    return case(
        op,
        *inputs,
        n_outputs=3 if op == "LSTM" else 2,
        direction=direction,
        hidden_size=units,
        **attributes,
    )


WINDOWS = [
    case(
        "Conv", X, FILTERS, floats(6), group=2, pads=[2, 0, 0, 1], strides=[2, 1], dilations=[1, 2]
    ),
    case("Conv", X, FILTERS, group=2, auto_pad="SAME_UPPER", strides=[3, 1], opset=7),
    case("Conv", NO_BATCH, FILTERS, group=2, expect=[floats(0, 6, 5, 5)]),
    case("Conv", X.astype("float64"), floats(3, 4, 2, 2, dtype="float64"), expect="reference"),
    case(
        "ConvTranspose",
        X,
        floats(4, 3, 3, 2),
        floats(6),
        group=2,
        strides=[2, 3],
        pads=[1, 0, 2, 1],
        output_padding=[1, 2],
    ),
    case("ConvTranspose", X, floats(4, 3, 3, 2), strides=[2, 2], auto_pad="SAME_LOWER"),
    case("ConvTranspose", X, floats(4, 3, 3, 2), strides=[2, 2], output_shape=[12, 13]),
    case(
        "DeformConv",
        X,
        FILTERS,
        2 * floats(2, 24, 3, 6),
        floats(6),
        floats(2, 12, 3, 6),
        group=2,
        offset_group=2,
        strides=[2, 1],
        pads=[0, 1, 0, 0],
        expect="reference",
    ),
    case(
        "Col2Im",
        floats(2, 12, 9),
        [5, 4],
        [3, 2],
        pads=[1, 0, 1, 1],
        strides=[2, 1],
        dilations=[1, 2],
    ),
    case("MaxPool", WIDE, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1], opset=7),
    case("MaxPool", X, kernel_shape=[3, 2], pads=[2, 0, 1, 1], dilations=[1, 2], n_outputs=2),
    case("MaxPool", floats(2, 2, 4, 5, 3), kernel_shape=[2, 2, 2], storage_order=1, n_outputs=2),
    case(
        "MaxPool",
        quantized(1, 2, 5, 5, dtype="int8"),
        kernel_shape=[2, 2],
        strides=[2, 2],
        ceil_mode=1,
    ),
    case("MaxPool", NO_BATCH, kernel_shape=[2, 2], n_outputs=2),
    case(
        "MaxUnpool",
        floats(1, 1, 2, 2),
        np.int64([[[[6, 8], [15, 18]]]]),
        [1, 1, 5, 5],
        kernel_shape=[2, 2],
        strides=[2, 2],
    ),
    case("AveragePool", WIDE, kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_LOWER", opset=7),
    case(
        "AveragePool",
        X,
        kernel_shape=[3, 3],
        pads=[1, 1, 2, 0],
        count_include_pad=1,
        expect=in_torch(lambda x: functional.avg_pool2d(functional.pad(x, (1, 0, 1, 2)), 3, 1), X),
    ),
    case(
        "AveragePool",
        X,
        kernel_shape=[2, 2],
        pads=[1, 1, 1, 1],
        strides=[3, 2],
        dilations=[2, 2],
        count_include_pad=1,
        ceil_mode=1,
    ),
    case("LpPool", X, kernel_shape=[3, 3], strides=[3, 2], pads=[1, 0, 0, 0], p=3, ceil_mode=1),
    *(case(f"Global{kind}Pool", WIDE) for kind in ("Average", "Max", "Lp")),
]

NORMS = [
    case("BatchNormalization", WIDE, *PER_CHANNEL, floats(18), abs(floats(18)), opset=9),
    case("BatchNormalization", X, *(abs(floats(4, 7, 6)) for _ in range(4)), spatial=0, opset=7),
    case(
        "BatchNormalization",
        WIDE,
        *PER_CHANNEL,
        *PER_CHANNEL,
        training_mode=1,
        momentum=0.7,
        n_outputs=3,
    ),
    case("InstanceNormalization", WIDE, *PER_CHANNEL),
    case(
        "InstanceNormalization", WIDE.astype("float16"), *(x.astype("float16") for x in PER_CHANNEL)
    ),
    case(
        "InstanceNormalization",
        WIDE + 9999,
        *PER_CHANNEL,
        expect=in_torch(
            lambda x, w, b: functional.instance_norm(
                x.double(), weight=w.double(), bias=b.double()
            ).float(),
            WIDE + 9999,
            *PER_CHANNEL,
        ),
    ),
    case("GroupNormalization", WIDE, *PER_CHANNEL, num_groups=3),
    case(
        "GroupNormalization", WIDE, floats(3), floats(3), num_groups=3, opset=18, expect="reference"
    ),
    case("LayerNormalization", X, floats(6), floats(7, 1), axis=2, n_outputs=3, expect="reference"),
    case("LayerNormalization", X, floats(2, 1, 1, 6), expect="reference"),
    case("LayerNormalization", NO_BATCH, floats(6), expect=[NO_BATCH]),
    case("RMSNormalization", X, floats(6), axis=-2, opset=23, expect="reference"),
    case("LRN", WIDE, size=5, alpha=0.3, beta=0.6, bias=2.0),
    case("LpNormalization", X * np.float32([0, 1, 1, 1, 1, 1]), axis=1),
    case("MeanVarianceNormalization", X, axes=[1, 3], expect="reference"),
]

RAGGED = [6, 1, 2, 3, 6]
RECURRENT = [
    *(
        recurrent(op, direction, RAGGED)
        for op in ("RNN", "GRU", "LSTM")
        for direction in ("forward", "reverse", "bidirectional")
    ),
    recurrent("GRU", "bidirectional", RAGGED, linear_before_reset=1, clip=0.8),
    recurrent("LSTM", "bidirectional", [0, 2], batch=2),
    recurrent("GRU", batch=1, units=1, steps=1, opset=7),
    recurrent("LSTM", "reverse", batch=2, input_forget=1, clip=0.8),
    recurrent(
        "LSTM",
        "bidirectional",
        activations=["HardSigmoid", "Elu", "Softsign", "Sigmoid", "ScaledTanh", "LeakyRelu"],
        activation_alpha=[0.3, 0.7, 1.5, 0.2],
        activation_beta=[0.4, 0.6],
    ),
    recurrent("RNN", "bidirectional", activations=["Relu", "Softplus"]),
    recurrent(
        "RNN",
        "bidirectional",
        activations=["Affine", "ThresholdedRelu"],
        activation_alpha=[0.5, 0.3],
        activation_beta=[0.1, 0.0],
    ),
]

TRANSFORMS = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric"
RESAMPLING = [
    *(
        case(
            "Resize",
            X,
            None,
            [1.0, 1.0, 0.7, 2.3],
            mode=mode,
            coordinate_transformation_mode=transform,
        )
        for mode in ("nearest", "linear", "cubic")
        for transform in TRANSFORMS.split()
    ),
    *(case("Resize", WIDE, None, DOUBLE, mode=mode) for mode in ("nearest", "linear")),
    *(
        case("Resize", X, [1.0, 1.0, 0.6, 1.5], mode=mode, opset=10)
        for mode in ("nearest", "linear")
    ),
    case("Resize", X, NO_REALS, NO_REALS, [2, 4, 3, 14], opset=11),
    case(
        "Resize",
        WIDE,
        None,
        None,
        [5, 4],
        axes=[-1, 2],
        mode="cubic",
        antialias=1,
        exclude_outside=1,
        expect=in_torch(functional.interpolate, WIDE, size=(4, 5), mode="bicubic", antialias=True),
        cubic_coeff_a=-0.5,
    ),
    case("Resize", quantized(1, 2, 3, 3), None, DOUBLE, mode="linear", expect="reference"),
    case("Resize", integers(1, 2, 3, 3, dtype="int32"), None, DOUBLE, nearest_mode="ceil"),
    case("Resize", NO_BATCH, None, DOUBLE, expect=[floats(0, 4, 14, 12)]),
    case("Upsample", X, scales=[1.0, 1.0, 1.5, 3.0], mode="linear", opset=7),
    case("Upsample", X, DOUBLE, opset=9),
    *(
        case(
            "GridSample",
            WIDE,
            2 * floats(2, 3, 4, 2),
            mode=mode,
            padding_mode=padding,
            align_corners=int(mode == "bicubic"),
            opset=16,
        )
        for mode in ("nearest", "bilinear", "bicubic")
        for padding in ("zeros", "border", "reflection")
    ),
    case("GridSample", floats(1, 2, 3, 1, 4), 2 * floats(1, 2, 2, 3, 3), padding_mode="reflection"),
    case(
        "GridSample",
        X[:1, :1],
        np.float32([[[[np.nan, 0], [0, np.inf]]]]),
        expect=[np.zeros((1, 1, 1, 2), "float32")],
    ),
    case("AffineGrid", floats(2, 3, 4), [2, 1, 3, 2, 4]),
    *(
        case("RoiAlign", WIDE, BOXES, [1, 0, 1, 0], output_height=2, output_width=3, opset=opset)
        for opset in (10, 16)
    ),
    case("RoiAlign", WIDE, BOXES, [1, 0, 1, 0], mode="max", sampling_ratio=1, spatial_scale=0.5),
    case("RoiAlign", X, floats(0, 4), integers(0), expect=[floats(0, 4, 1, 1)]),
    case("MaxRoiPool", WIDE, np.insert(BOXES, 0, [1, 0, 1, 0], 1), pooled_shape=[3, 2]),
    case("NonMaxSuppression", floats(2, 40, 4), floats(2, 3, 40).round(1), [9], [0.2], [-0.5]),
    case(
        "NonMaxSuppression",
        abs(floats(1, 40, 4)),
        floats(1, 2, 40),
        [2**62],
        [0.4],
        center_point_box=1,
    ),
    case("NonMaxSuppression", floats(1, 5, 4), floats(1, 2, 5)),
    case("NonMaxSuppression", floats(1, 0, 4), floats(1, 2, 0), [3]),
]

# Their sums are far past what float32 holds exactly.
BRIGHT = integers(3, 3000, low=250, high=256, dtype="uint8")
BRIGHT_IMAGES = integers(2, 64, 9, 9, low=250, high=256, dtype="uint8")


def scaled_product(left, right, left_scale, right_scale):
    """QLinearMatMul of ones, with scales that leave nothing to round."""
    a, b = np.ones(left, "uint8"), np.ones(right, "uint8")
    scales = [np.float32(left_scale), np.float32(right_scale)]
    zeros = [np.zeros_like(scale, "uint8") for scale in scales]
    answer = np.uint8((a * scales[0]) @ (b * scales[1]))
    inputs = [a, scales[0], zeros[0], b, scales[1], zeros[1], 1.0, np.uint8(0)]
    return case("QLinearMatMul", *inputs, expect=[answer])


QUANTIZED = [
    case("QuantizeLinear", X, scales(), opset=10),
    case("QuantizeLinear", X, scales(7), quantized(7, dtype="int8"), axis=-2),
    case(
        "QuantizeLinear",
        X,
        scales(2, 4, 3, 6),
        quantized(2, 4, 3, 6, dtype="int16"),
        axis=2,
        block_size=3,
    ),
    case("QuantizeLinear", NO_BATCH, scales(4), expect=[quantized(0, 4, 7, 6)]),
    case("DequantizeLinear", quantized(2, 4, 3, 3), scales(4), quantized(4), opset=13),
    case("DequantizeLinear", integers(5, low=-(2**30), high=2**30, dtype="int32"), scales(1)),
    *(case("DynamicQuantizeLinear", x, n_outputs=3) for x in (WIDE, X + 9, 0 * X)),
    case("MatMulInteger", BRIGHT, BRIGHT.T.copy()),
    case("MatMulInteger", quantized(2, 3, 258), quantized(258, 5), quantized(), quantized(5)),
    case(
        "MatMulInteger",
        np.uint8([0, 255]),
        np.uint8([[1, 2], [3, 4]]),
        None,
        np.uint8([1, 2]),
        expect=[np.int32([510, 510])],
    ),
    case("MatMulInteger", quantized(5), quantized(5), quantized(), quantized()),
    scaled_product([3], [2, 3, 2], 1, [[[1, 2]], [[3, 4]]]),
    scaled_product([2, 3], [3], [[1], [2]], 3),
    case(
        "QLinearMatMul",
        quantized(3, 9, dtype="int8"),
        0.1,
        np.int8(-3),
        quantized(9, 5, dtype="int8"),
        scales(5),
        np.zeros(5, "int8"),
        0.02,
        np.int8(7),
    ),
    case("ConvInteger", BRIGHT_IMAGES, BRIGHT_IMAGES[:, :, :3, :3].repeat(32, 0), pads=[1] * 4),
    case(
        "QLinearConv",
        quantized(2, 4, 5, 5),
        0.02,
        quantized(),
        quantized(6, 2, 3, 3),
        scales(6),
        np.full(6, 120, "uint8"),
        0.05,
        quantized(),
        integers(6, low=-999, high=999, dtype="int32"),
        group=2,
        auto_pad="SAME_UPPER",
    ),
]

QUERY, KEY, VALUE = floats(2, 4, 3, 8), floats(2, 2, 3, 8), floats(2, 2, 3, 5)
ANGLES = floats(9, 3)
TARGETS = integers(2, 7, 6, low=-1, high=4)
OTHERS = [
    case(
        "Attention",
        QUERY,
        KEY,
        VALUE,
        floats(4, 3, 6),
        KEY,
        VALUE,
        is_causal=1,
        n_outputs=3,
        opset=23,
        expect="reference",
    ),
    case(
        "Attention",
        QUERY[:, :, :1],
        KEY[:, :, :1],
        VALUE[:, :, :1],
        None,
        KEY,
        VALUE,
        is_causal=1,
        opset=23,
        expect="reference",
    ),
    case(
        "Attention",
        QUERY,
        KEY,
        VALUE,
        np.bool_([True, True]),
        None,
        None,
        [1, 3],
        opset=24,
        expect=in_torch(
            functional.scaled_dot_product_attention,
            QUERY,
            KEY,
            VALUE,
            np.arange(3) < np.reshape([1, 2], (2, 1, 1, 1)),
            enable_gqa=True,
        ),
    ),
    case(
        "Attention",
        QUERY[:0],
        KEY[:0],
        VALUE[:0],
        is_causal=1,
        opset=23,
        expect=[floats(0, 4, 3, 5)],
    ),
    case(
        "RotaryEmbedding",
        QUERY,
        ANGLES,
        floats(9, 3),
        integers(2, 3, low=0, high=9),
        rotary_embedding_dim=6,
        interleaved=1,
        opset=23,
    ),
    case("NegativeLogLikelihoodLoss", X, TARGETS, abs(floats(4)), ignore_index=-1, opset=13),
    case(
        "SoftmaxCrossEntropyLoss",
        X,
        TARGETS.astype("int32"),
        ignore_index=-1,
        reduction="none",
        n_outputs=2,
        opset=13,
    ),
]


@each_case(WINDOWS + NORMS + RECURRENT + RESAMPLING + QUANTIZED + OTHERS)
def test_agrees(case):
    check(case)


SIGNAL, LONG = floats(2, 5, 9), floats(1, 16, 17000)


@each_case(
    [
        case("ConvTranspose", SIGNAL, floats(5, 19, 8), floats(19), strides=[4], pads=[2, 2]),
        case("ConvTranspose", SIGNAL, floats(5, 3, 6), strides=[2], pads=[5, 9]),
        case("ConvTranspose", SIGNAL, floats(5, 3, 3), floats(3), strides=[3], output_padding=[2]),
        case("ConvTranspose", SIGNAL, floats(5, 3, 4), strides=[2], auto_pad="SAME_LOWER"),
        case("ConvTranspose", SIGNAL, floats(5, 3, 4), strides=[2], output_shape=[17]),
        case("ConvTranspose", SIGNAL[:0], floats(5, 3, 4), strides=[2], expect=[floats(0, 3, 20)]),
        case("ConvTranspose", LONG, floats(16, 2, 4), floats(2), strides=[2], pads=[1, 1]),
        case("Conv", LONG, floats(3, 16, 7), floats(3), dilations=[12], pads=[36, 36]),
        case("Conv", LONG, floats(4, 8, 3), group=2, pads=[2, 0]),
        case("Conv", LONG, floats(3, 16, 3), pads=[1, 9]),
    ]
)
def test_signals_with_constant_weights(case):
    """These have drivers of their own."""
    model = load(make_model(case, constants=("x1", "x2")[: len(case.inputs) - 1]))
    assert_same(run(model, {"x0": from_numpy(case.inputs[0])}), expected_outputs(case), "packed")


def test_a_batch_first_layer_is_the_other_layout_transposed():
    """ONNX Runtime refuses this layout, and the reference has it in one direction only."""
    layer = recurrent("LSTM", "bidirectional", RAGGED)
    outputs, hidden, cells = expected_outputs(layer)
    for index in (0, 5, 6):
        layer.inputs[index] = layer.inputs[index].swapaxes(0, 1).copy()
    layer.attributes["layout"] = 1
    layer.expect = [outputs.transpose(2, 0, 1, 3), hidden.swapaxes(0, 1), cells.swapaxes(0, 1)]
    check(layer)


@each_case(
    [
        case("Conv", X, FILTERS, expect="do not match the channels"),
        case("Conv", X, FILTERS, group=2, pads=[1, 1], expect="“pads” needs 4 values"),
        case("Conv", X, FILTERS, group=2, kernel_shape=[3, 3], expect="kernel_shape"),
        case("Conv", X, FILTERS, group=2, auto_pad="SAME", expect="“SAME” is not a supported"),
        case("Conv", floats(*[1] * 6), floats(*[1] * 6), expect="1 to 3 dimensions"),
        case("ConvTranspose", X, floats(4, 1, 2, 2), output_shape=[9999, 7], expect="output_shape"),
        case("Col2Im", floats(1, 4, 5), [3, 3], [2, 2], expect="4 blocks"),
        case("MaxPool", X, kernel_shape=[2, 2], strides=[0, 1], expect="“stride” must be from 1"),
        case("MaxPool", X, kernel_shape=[1, 1], pads=[0, 0, 0, 1], expect="only padding"),
        case("AveragePool", X, kernel_shape=[8, 1], expect="does not fit"),
        case("MaxUnpool", floats(1, 1, 1), [[[2]]], kernel_shape=[2], expect="index 2"),
        case("BatchNormalization", X, *[floats(3)] * 4, expect=r"needs sizes \[4\]"),
        case("LayerNormalization", X, floats(5), expect=r"needs sizes \[6\]"),
        case("GroupNormalization", X, floats(4), floats(4), num_groups=3, expect="3 groups"),
        recurrent("GRU", lengths=[1, 2, 7, 1, 1], expect="from 0 to 6, not 7"),
        recurrent("RNN", activations=["Swish"], expect="“Swish” is not supported"),
        recurrent("LSTM", activations=["Tanh"], expect="needs 3 values"),
        case("Resize", X, expect="neither scales nor sizes"),
        case("Resize", X, None, DOUBLE, [2, 4, 1, 1], expect="both scales and sizes"),
        case("Resize", X, None, [1.0, 1.0, np.nan, 1.0], expect="above 0, not nan"),
        case("Resize", X, None, None, [2, 4, -1, 1], expect="cannot resize"),
        case("GridSample", X, floats(2, 3, 3, 3), expect="does not match"),
        case("RoiAlign", X, BOXES, [0, 1, 2, 0], expect="image 2, but the batch has 2"),
        case("RoiAlign", X, BOXES, [0] * 4, sampling_ratio=2**30, expect="the limit is 64"),
        case("NonMaxSuppression", floats(1, 4, 4), floats(1, 1, 5), expect=r"\[1, 5, 4\]"),
        case("QuantizeLinear", X, scales(3), expect=r"needs sizes \[4\]"),
        case("QuantizeLinear", X, scales(), output_dtype=17, expect="float8e4m3fn is not supp"),
        case("MatMulInteger", X, X, expect="int8 or uint8"),
        case("Attention", QUERY[:, :3], KEY, VALUE, opset=23, expect="do not match"),
        case("RotaryEmbedding", QUERY, ANGLES, ANGLES, [[0, 1, 2]], opset=23, expect="angles"),
        case("SoftmaxCrossEntropyLoss", X, TARGETS, expect="target -1 is not one of the 4"),
    ]
)
def test_refuses(case):
    check_refusal(case)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize(
    ("images", "window"),
    [
        ((1, 64, 330, 330), {"pads": [1, 1, 1, 1]}),
        ((2, 64, 301, 330), {"pads": [2, 0, 1, 1], "strides": [2, 1], "dilations": [2, 1]}),
        ((1, 64, 450, 330), {"strides": [4, 1]}),
        ((1, 64, 200, 600), {"pads": [70, 0, 90, 0]}),
        ((101, 64, 31, 30), {}),
    ],
)
def test_a_run_that_can_be_cancelled_convolves_in_bands(op, images, window):
    each = case(op, floats(*images), floats(64, 64, 3, 3), floats(64), **window)
    tensors = {name: from_numpy(x) for name, x in each.feeds.items()}
    outputs = load(make_model(each)).run(tensors, Gio.Cancellable())
    assert_same([np.asarray(outputs["y0"])], expected_outputs(each), "in bands")
