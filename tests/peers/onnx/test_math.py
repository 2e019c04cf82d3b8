"""ONNX's arithmetic, shape and signal operators, in the forms that its node tests leave out."""

import numpy as np
import pytest
from bridge import from_numpy
from onnx import TensorProto, numpy_helper
from onnx_cases import (
    case,
    check,
    check_refusal,
    each_case,
    floats,
    integers,
    load,
    make_model,
    run,
)

HUGE = 2**63 - 1
X = floats(2, 3, 4, 5)
EMPTY = floats(2, 0, 3)
SCALAR = floats()
SPECIAL = np.float32([0, 1, -1, np.inf, -np.inf, np.nan])
INT32 = integers(3, 4, dtype="int32")
DIVISORS = np.int32([-3, 2, -1, 7])
UNARY = "Abs Neg Ceil Round Sign Exp Tanh Sigmoid Relu Erf Softplus Softsign Mish Selu Gelu"
REDUCTIONS = "Sum Mean Prod Max Min L1 L2 SumSquare LogSum LogSumExp"


def elementwise_cases():
    for op in UNARY.split():
        yield from (case(op, x) for x in (X, SCALAR, EMPTY))
    for op in ("Add", "Sub", "Mul", "Div", "Less", "Equal", "Max", "Min"):
        yield case(op, X, floats(3, 1, 1))
        yield case(op, floats(5), X)
        yield case(op, SCALAR, floats())
        yield case(op, EMPTY, floats(3))
        yield case(op, INT32, DIVISORS)
    middle = floats(3, 4)
    yield case("Add", X, middle, opset=6, broadcast=1, axis=1, expect=[X + middle[..., None]])
    yield case("Mul", X, X, opset=1, consumed_inputs=[0, 0], expect=[X * X])
    yield case("Div", [-HUGE - 1, HUGE, 7], [-1, -2, 0], expect=[[-HUGE - 1, -(2**62) + 1, 0]])
    yield case("Div", np.uint64([2**64 - 1]), np.uint64([2]))
    yield from (case("Mod", INT32, DIVISORS, fmod=fmod) for fmod in (0, 1))
    yield case("Pow", abs(X), floats(5, dtype="float64"))
    yield case("Pow", X, np.int32(3))
    yield case("Pow", [16777217, 9], [1.0, 0.5])
    yield case("Pow", INT32, np.uint64(2), expect=[INT32 * INT32])
    yield from (case(op, floats(5), X, floats(4, 1)) for op in ("Sum", "Mean", "Min"))
    yield case("Sum", X)
    yield case("Where", X > 0, SCALAR, X)
    yield case("Where", X > 0, X > 1, X < -1, expect="reference")
    yield case("Xor", X > 0, floats(5) > 0)
    yield case("IsInf", SPECIAL, detect_negative=0, detect_positive=0)
    yield case("Cast", SPECIAL, to=TensorProto.BOOL)
    yield case("Cast", X * 9, to=TensorProto.INT32)
    yield case("CastLike", INT32, EMPTY)
    yield case("BitCast", X, to=TensorProto.INT32, opset=26, expect=[X.view("int32")])


def activation_cases():
    for x in (X, SCALAR, EMPTY, X.astype("float16")):
        yield case("LeakyRelu", x, alpha=0.3)
        yield case("HardSigmoid", x, alpha=0.7, beta=0.1)
        yield case("HardSigmoid", x, alpha=1 / 6)
        yield case("ThresholdedRelu", x, alpha=0.2)
        yield case("Shrink", x, lambd=0.4, bias=0.1)
        yield case("Swish", x, alpha=0.5, opset=24, expect=[x / (1 + np.exp(-x / 2))])
    yield from (case("Celu", X, alpha=alpha, expect="reference") for alpha in (1.0, 2.0, -2.0))
    yield case("Shrink", INT32, lambd=1.5, bias=1.5)
    yield case("ThresholdedRelu", X.astype("float64"), expect=[np.where(X > 1, X, np.float64(0))])
    yield case("Clip", X, opset=7, min=-0.5)
    yield case("Clip", X, None, 0.5)
    yield case("Clip", X, 1.0, -1.0)
    yield case("Clip", SCALAR, [0.0], [0.1], expect=[SCALAR.clip(0, 0.1)])
    yield case("Clip", [HUGE, HUGE - 2], HUGE - 1)
    yield from (case("PRelu", X, floats(*sizes)) for sizes in ((5,), (3, 1, 1), ()))
    yield case("PRelu", floats(5), floats(5))
    yield case("PRelu", INT32, DIVISORS, expect=[np.where(INT32 < 0, INT32 * DIVISORS, INT32)])
    slopes = floats(3, 1, 1)
    yield case("PRelu", X, slopes.ravel(), opset=6, expect=[np.where(X < 0, X * slopes, X)])


def reduction_cases():
    for name in REDUCTIONS.split():
        op = "Reduce" + name
        yield case(op, abs(X), opset=11, axes=[-1, 1], keepdims=0)
        yield case(op, abs(X), np.int64([]))
        yield case(op, abs(X), noop_with_empty_axes=1)
        yield case(op, abs(SCALAR))
        yield case(op, EMPTY, [2], keepdims=0)
        if "Log" not in name:
            yield case(op, INT32, [1])
    for op, end in (("ReduceMax", -(2**31)), ("ReduceMin", 2**31 - 1)):
        yield case(op, EMPTY.astype("int32"), [1], expect=[np.full((2, 1, 3), end, "int32")])
    yield case("ReduceMax", EMPTY > 0, expect=[[[[False]]]])
    yield case("ReduceLogSum", np.float16([6e4, 6e4]), expect=[np.float16([np.log(12e4)])])
    for op in ("ArgMax", "ArgMin"):
        yield from (case(op, INT32 // 5, axis=-1, select_last_index=last) for last in (0, 1))
    yield from (case("CumSum", x, -2, exclusive=1, reverse=1) for x in (X, INT32, EMPTY))
    yield case(
        "CumProd", np.int32([2, 3, 4]), 0, opset=26, reverse=1, expect=[np.int32([24, 12, 4])]
    )
    yield case("TopK", X, opset=9, k=2, axis=1, n_outputs=2)
    yield from (case("TopK", INT32 // 5, [k], largest=0, n_outputs=2) for k in (0, 3))
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        yield from (case(op, x, opset=opset) for x in (X, EMPTY) for opset in (7, 11, 13))
        yield from (case(op, X, opset=opset, axis=-2) for opset in (12, 13))


def view_cases():
    for x in (X, SCALAR, EMPTY):
        yield from (case(op, x) for op in ("Shape", "Size", "Transpose", "Squeeze"))
        yield case("Shape", x, start=-9, end=-1)
        yield from (case("Flatten", x, axis=axis) for axis in (0, x.ndim))
        yield case("Unsqueeze", x, opset=11, axes=[-1, 0])
        yield case("Expand", x, [2, 1, 1, 1, 1])
    yield case("Reshape", X, [0, -1, 2])
    yield case("Reshape", X, opset=1, shape=[6, 20], expect=[X.reshape(6, 20)])
    yield case("Reshape", floats(1, 1), np.int64([]))
    yield case("Reshape", EMPTY, [0, 6], allowzero=1)
    yield case("Squeeze", floats(1, 3, 1), opset=7, axes=[2])
    yield case("Slice", X, opset=9, starts=[1, -3], ends=[HUGE, -1], axes=[3, 1])
    yield case("Slice", X, [-1, HUGE], [-HUGE, -HUGE - 1], [0, -1], [-1, -2])
    yield case("Slice", X, [-99], [-99], [2], [-1])
    yield case("Slice", X, np.int32([3]), np.int32([1]))
    yield case("Slice", X, [0], [5], [3], [HUGE], expect=[X[..., :1]])
    yield case("Slice", EMPTY, [-1], [-9], [1], [-1], expect=[EMPTY])
    yield case("Split", X, opset=11, axis=-1, split=[0, 2, 3], n_outputs=3)
    yield case("Split", X, opset=13, axis=2, n_outputs=2)
    yield case("Split", X, axis=3, num_outputs=3, n_outputs=3)
    yield case("Split", floats(40), [1] * 40, n_outputs=40)


def rearranging_cases():
    yield from (case("Concat", X, X + 1, X, axis=axis) for axis in range(4))
    yield case("Concat", floats(2, 3, 0, 5), X, axis=2)
    yield case("Concat", floats(0), X, axis=2, expect=[X])
    yield case("Concat", [1, 2], np.int64([]), [3], axis=-1)
    yield from (case("Tile", x, np.int64([2, 1, 3, 1][: x.ndim])) for x in (X, SCALAR, EMPTY))
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield case("Pad", X, [0, 1, 2, 1, 1, 0, 1, 2], mode=mode)
        yield case("Pad", X, [-1, 2, 1, -1], None, [-1, 2], mode=mode)
    yield case("Pad", X, opset=7, pads=[0, 0, 1, 1, 0, 0, 2, -2], value=1.5)
    yield case("Pad", EMPTY, [0, 1, 0, 0, 1, 0], 2.0)
    for pads in ([-4, 2], [3, -5], [-9, 6]):
        yield case("Pad", floats(3), pads, 2.5, expect="reference")
    yield case("Pad", [1], [1, 0], [HUGE], expect=[[HUGE, 1]])
    yield case("CenterCropPad", X, [7, 2], axes=[2, -1], expect="reference")
    yield from (
        case("DepthToSpace", floats(2, 8, 2, 3), blocksize=2, mode=m) for m in ("DCR", "CRD")
    )
    yield case("SpaceToDepth", floats(2, 2, 6, 3), blocksize=3)
    yield case("ReverseSequence", X, [1, 2, 2])
    yield case("ReverseSequence", X, [3, 2], batch_axis=0, time_axis=1)
    yield from (case("Trilu", X, -1, upper=upper) for upper in (0, 1))


def indexing_cases():
    for indices in (-1, [2], np.int32(1), [[0, -3], [1, 1]], np.int64([])):
        yield case("Gather", X, indices, axis=1)
    indices = integers(1, 2, 6, 3, low=-4, high=4)
    yield case("GatherElements", X, indices, axis=2)
    yield case("GatherND", X, integers(2, 3, 2, low=-3, high=3), batch_dims=1)
    yield case("GatherND", X, [1, 2, 3, 4])
    yield case("GatherND", X, integers(0, 2))
    yield case("Scatter", X, indices[:, :, :1], floats(1, 2, 1, 3), axis=2, opset=10)
    for reduction in ("add", "mul", "max", "min"):
        yield case("ScatterElements", X, indices, floats(1, 2, 6, 3), axis=2, reduction=reduction)
        yield case("ScatterND", X, [[1, -1], [0, 0], [1, 2]], floats(3, 4, 5), reduction=reduction)
    yield case(
        "ScatterND",
        np.float16([1, 2]),
        [[0], [0]],
        np.float16([3, 4]),
        reduction="add",
        expect=[np.float16([8, 2])],
    )
    yield case("ScatterND", X, [1, 2, 3, 4], SCALAR)
    yield case(
        "TensorScatter",
        X,
        floats(2, 3, 3, 5),
        [7, 1],
        mode="circular",
        opset=24,
        expect="reference",
    )
    yield case("Compress", X, [True, False, True], axis=-1)
    yield case("Compress", X, [False, False])
    yield from (case("NonZero", x) for x in (X > 0, EMPTY, SPECIAL))
    yield case("NonZero", 1.0, expect=[integers(0, 1)])
    yield case("OneHot", [[0, -1], [3, -4]], 3, [2.0, 5.0], axis=1)
    yield case("OneHot", [1, -1], [2], [0, 1], opset=9, expect=[[[0, 1], [0, 0]]])
    repeats = np.tile(integers(3, 4, 7, low=0, high=2), (1, 2, 1)).astype("float32")
    for is_sorted in (0, 1):
        yield case("Unique", repeats, sorted=is_sorted, n_outputs=4)
        yield case("Unique", repeats, sorted=is_sorted, axis=1, n_outputs=4)
    yield case("Unique", floats(0), n_outputs=4)


def creation_cases():
    seven = numpy_helper.from_array(np.int8([7]))
    yield from (
        case("ConstantOfShape", np.int64(sizes), value=seven) for sizes in ([], [0], [2, 3])
    )
    yield case("ConstantOfShape", [2, 3])
    yield case("Range", 0.5, -2.0, -0.3)
    yield case("Range", 5, 5, 1)
    yield case("Range", np.int16(9), np.int16(0), np.int16(-4))
    yield case("EyeLike", INT32, k=-1, dtype=TensorProto.DOUBLE)
    yield case("Dropout", X, opset=7, ratio=0.3)
    yield case("Dropout", X, 0.3, False, n_outputs=2)


def product_cases():
    for a, b in (((5,), (5,)), ((2, 1, 4, 5), (3, 5, 2)), ((4, 0), (0, 3)), ((2, 4, 5), (5,))):
        yield case("MatMul", floats(*a), floats(*b))
    yield case("MatMul", INT32, INT32.T)
    for c in (None, SCALAR, floats(3), floats(4, 1)):
        yield case("Gemm", floats(4, 5), floats(3, 5), c, transB=1)
        yield case("Gemm", floats(5, 4), floats(5, 3), c, transA=1, alpha=0.5, beta=2.0)
    yield case("Gemm", floats(2, 0), floats(0, 3), floats(3), expect="reference")
    yield case("Gemm", [[1.0]], [[2.0]], [np.nan], beta=0.0)
    yield case("Einsum", INT32, equation="ij->i")
    yield case("Einsum", X, floats(5, 2), equation="...j, jk -> ...k")
    yield from (case("Det", floats(*sizes)) for sizes in ((2, 3, 6, 6), (1, 1), (0, 2, 2)))
    yield case("Det", [[1.0, 2.0], [2.0, 4.0]])


def signal_cases():
    # Lengths with only small factors, and with a large one.
    for length in (1, 16, 30, 143, 17, 202):
        signal = floats(2, length, 3, 2, dtype="float64")
        yield from (case("DFT", signal, opset=17, inverse=i, expect="reference") for i in (0, 1))
    for length in (None, 3, 8, 9):
        yield case("DFT", X[..., :1], length, 1, onesided=1, expect="reference")
        yield case("DFT", X[..., :2], length, inverse=1, onesided=1, expect="reference")
    halves = floats(2, 6, 2, dtype="float16")
    spectrum = np.fft.fft(halves.astype("float64").view("complex128"), axis=1)[:, :4].view(
        "float64"
    )
    yield case("DFT", halves, onesided=1, expect=[spectrum.astype("float16")])
    for n_parts in (1, 2):
        yield case("DFT", floats(0, 4, n_parts), expect=[floats(0, 4, 2)])
    yield case("STFT", floats(2, 90, 1), 7, floats(20))
    yield case("STFT", floats(2, 40), 9, None, 12)
    signal = floats(1, 8, 2)
    spectrum = np.fft.fft(signal.view("complex64").reshape(1, 2, 4, 1), axis=2).view("float32")
    yield case("STFT", signal, 4, None, 4, onesided=0, expect=[spectrum])
    yield case("STFT", signal, 4, None, 4, expect=[spectrum[:, :, :3]])
    for name in ("Hann", "Hamming", "Blackman"):
        yield case(name + "Window", 7, periodic=0, output_datatype=TensorProto.DOUBLE)
    yield case("MelWeightMatrix", 40, 400, 16000, 20.0, 7600.0)
    for mode in ("TF", "IDF", "TFIDF"):
        yield case("TfIdfVectorizer", integers(3, 30, low=0, high=3), **GRAMS, mode=mode)


GRAMS = {
    "pool_int64s": [2, 0, 1, 0, 0, 1, 1, 0, 2],
    "ngram_counts": [0, 2, 6],
    "ngram_indexes": [0, 1, 2, 3, 4],
    "weights": [0.5, 1.5, 2.0, 3.0, 4.0],
    "min_gram_length": 1,
    "max_gram_length": 3,
    "max_skip_count": 2,
}
FAMILIES = [
    elementwise_cases,
    activation_cases,
    reduction_cases,
    view_cases,
    rearranging_cases,
    indexing_cases,
    creation_cases,
    product_cases,
    signal_cases,
]


@each_case([case for family in FAMILIES for case in family()])
def test_agrees_with_the_reference(case):
    check(case)


@each_case(
    [
        case("Add", X, INT32, expect="must hold float32"),
        case("Add", X, floats(4), expect="do not broadcast"),
        case("Sqrt", INT32, expect="must hold floats"),
        case("Sum", X, None, X, expect="input 1 is missing"),
        case("BitShift", INT32, INT32, direction="UP", expect="UP"),
        case("Cast", X, to=TensorProto.STRING, expect="string is not supported"),
        case("BitCast", X, to=TensorProto.INT64, opset=26, expect="differ in width"),
        case("Clip", X, [0.0, 1.0], expect="2 elements"),
        case("PRelu", floats(1), floats(3), expect="do not broadcast"),
        case("ReduceSum", X, [4], expect="out of range"),
        case("ArgMax", EMPTY, axis=1, expect="no elements"),
        case("TopK", X, [6], n_outputs=2, expect="6"),
        case("Softmax", X, axis=HUGE, expect="out of range"),
        case("Reshape", X, [-1, -1], expect="negative"),
        case("Reshape", X, [1, 1, 1, 120, 0], expect="copies dimension 4"),
        case("Reshape", X, [1.0], expect="integers"),
        case("Unsqueeze", X, expect="“axes” is missing"),
        case("Unsqueeze", X, list(range(13)), expect="limit of 16"),
        case("Transpose", X, perm=[0, 0, 1, 2], expect="twice"),
        case("Expand", X, [HUGE, 1, 1, 1, 1], expect="too large"),
        case("Slice", X, [0], [1], [0], [0], expect="step cannot be 0"),
        case("Slice", X, [0, 0], [1], expect="differ in length"),
        case("Split", X, [1, 2], n_outputs=2, expect="cannot be split"),
        case("Split", X, axis=1, opset=13, n_outputs=2, expect="equal parts"),
        case("Concat", X, floats(2, 3, 4), axis=1, expect="cannot be joined"),
        case("Tile", X, [2], expect="one for each"),
        case("Pad", X, [1, 1], expect="two for each"),
        case("Pad", floats(3), [-5, 1], expect="crop more"),
        case("Pad", floats(3), [-4, 2], mode="edge", expect="no element"),
        case("Pad", floats(2), [HUGE, HUGE], expect="too large"),
        case("DepthToSpace", X, blocksize=0, expect="block size 0"),
        case("SpaceToDepth", X, blocksize=2, expect="do not divide"),
        case("ReverseSequence", X, [1, 3, 1], expect="length 3"),
        case("Gather", X, 2, expect="index 2 is out of range"),
        case("GatherElements", X, integers(2, 4, 4, 5), expect="do not suit"),
        case("GatherND", X, [0, -4], expect="index -4 is out of range"),
        case("ScatterND", X, [[0]], X, expect=r"sizes \[1, 3, 4, 5\]"),
        case("TensorScatter", X, X, [0, 1], opset=24, expect="out of range"),
        case("Compress", X, [False, False, True], axis=0, expect="out of range"),
        case("OneHot", [0], -1, [0, 1], expect="negative"),
        case("ConstantOfShape", [-1], expect="negative"),
        case("ConstantOfShape", [2**40], expect="past the limit"),
        case("Expand", X, [2**30, 1, 1, 1, 1], expect="past the limit"),
        case("Range", 0, 1, 0, expect="step cannot be 0"),
        case("Dropout", X, 1.0, True, expect="ratio"),
        case("Gemm", floats(2, 3), floats(2, 3), expect="cannot be multiplied"),
        case("Det", X, expect="square"),
        case("DFT", X, expect="1 for a real signal"),
        case("STFT", floats(1, 8, 1), 0, None, 4, expect="frame_step"),
        case("MelWeightMatrix", 4, 16, 8000, 900.0, 100.0, expect="range of frequencies"),
        case(
            "TfIdfVectorizer",
            [1],
            **GRAMS | {"ngram_counts": [0, 3]},
            mode="TF",
            expect="do not describe",
        ),
    ]
)
def test_bad_arguments_are_named(case):
    check_refusal(case)


N = 20000


@pytest.mark.parametrize(
    ("case", "mean", "deviation"),
    [
        (case("RandomUniform", shape=[N], low=1.0, high=4.0, seed=1.0), 2.5, 0.75**0.5),
        (case("RandomUniformLike", integers(N), dtype=TensorProto.DOUBLE, seed=2.0), 0.5, 12**-0.5),
        (case("RandomNormal", shape=[N], mean=3.0, scale=2.0, seed=3.0), 3, 2),
        (case("RandomNormalLike", floats(N), seed=4.0), 0, 1),
        (case("Bernoulli", [0.2] * N, seed=5.0), 0.2, 0.4),
        (
            case("Multinomial", np.log(np.float32([[4, 0.0001, 1]])), sample_size=N, seed=6.0),
            0.4,
            0.8,
        ),
        (case("Dropout", [1.0] * N, 0.2, True, seed=7), 1, 0.5),
    ],
    ids=str,
)
def test_a_seed_starts_a_stream_at_load(case, mean, deviation):
    tensors = {name: from_numpy(x) for name, x in case.feeds.items()}
    model = load(make_model(case))
    (first,), (second,) = run(model, tensors), run(model, tensors)
    assert first.mean() == pytest.approx(mean, abs=0.04 * deviation)
    assert first.std() == pytest.approx(deviation, rel=0.04)
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(run(load(make_model(case)), tensors)[0], first)
