"""ONNX Runtime's fusions of activations, norms, products and embeddings, each alone against it."""

import itertools

import numpy as np
from onnx_cases import check, check_refusal, each_case, floats, integers, microsoft

X, ROW = floats(2, 5, 24), floats(24)


@each_case(
    [
        microsoft("Gelu", X),
        microsoft("BiasGelu", X, ROW),
        microsoft("FastGelu", X),
        microsoft("FastGelu", X, ROW),
        microsoft("QuickGelu", X),
        microsoft("QuickGelu", X, alpha=1.0),
    ]
)
def test_activations(case):
    check(case)


def skip_norms():
    for op, n_vectors in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        vectors = [floats(24) for _ in range(n_vectors)]
        for count in range(1, n_vectors + 1):
            yield microsoft(op, X, floats(2, 5, 24), *vectors[:count])
        for skip in (floats(1, 5, 24), floats(5, 24)):
            yield microsoft(op, X, skip, *vectors, epsilon=0.5, n_outputs=4, unused_outputs=(1, 2))
        yield microsoft(op, *(x.astype("float16") for x in (X, floats(2, 5, 24), *vectors)))
    yield microsoft("SkipLayerNormalization", X, X, ROW, None, floats(24))


@each_case(skip_norms())
def test_skip_norms(case):
    check(case)


def products():
    for trans_a, trans_b, batch_a, batch_b in itertools.product([0, 1], repeat=4):
        a, b = floats(2, 3, *(4, 5)[:: 1 - 2 * trans_a]), floats(2, 3, *(5, 6)[:: 1 - 2 * trans_b])
        a, b = np.moveaxis(a, -2, 0) if batch_a else a, np.moveaxis(b, -2, 0) if batch_b else b
        turns = {"transA": trans_a, "transB": trans_b}
        turns |= {"transBatchA": batch_a, "transBatchB": batch_b}
        yield microsoft("FusedMatMul", a.copy(), b.copy(), alpha=0.3, **turns)
    yield microsoft("FusedMatMul", X, floats(7, 24), transB=1)
    yield microsoft("FusedMatMul", X, ROW)

    image, weight, bias = floats(2, 4, 7, 6), floats(6, 2, 3, 3), floats(6)
    window = {"group": 2, "pads": [1, 1, 1, 1]}
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.3]}
    activations |= {"Clip": [-0.5, 2.0], "HardSigmoid": [0.3, 0.4]}
    for name, values in activations.items():
        listed = {"activation_params": values} if values else {}
        yield microsoft("FusedConv", image, weight, bias, activation=name, **window, **listed)
    yield microsoft(
        "FusedConv", image, weight, None, floats(2, 6, 7, 6), activation="Relu", **window
    )
    yield microsoft("FusedConv", image, weight, group=2, strides=[2, 1], dilations=[1, 2])

    a, b = floats(5, 8), floats(8, 6)
    for name in ("Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"):
        yield microsoft("FusedGemm", a, b, bias, activation=name)
    for name in ("LeakyRelu", "Elu"):
        yield microsoft("FusedGemm", a, b, activation=name, activation_alpha=0.3)
    yield microsoft(
        *("FusedGemm", a.T.copy(), b.T.copy(), floats(5, 1)),
        transA=1,
        transB=1,
        alpha=0.5,
        beta=2.0,
        activation="HardSigmoid",
        activation_alpha=0.3,
        activation_beta=0.4,
    )


@each_case(products())
def test_products(case):
    check(case)


def embeddings():
    def ids(high):
        return integers(2, 5, low=0, high=high, dtype="int32")

    tables = [floats(9, 24), floats(7, 24), floats(2, 24), floats(24), floats(24)]
    mask = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
    op = "EmbedLayerNormalization"
    yield microsoft(op, ids(9), ids(2), *tables, n_outputs=2)
    yield microsoft(op, ids(9), ids(2), *tables, mask, n_outputs=3, epsilon=0.5, mask_index_type=1)
    yield microsoft(op, ids(9), None, *tables[:2], None, *tables[3:], mask, ids(7), n_outputs=2)
    yield microsoft(op, ids(9), ids(2), *tables, None, ids(7)[:1], n_outputs=2)

    for dtype in ("uint8", "int8"):
        levels = [integers(*table.shape, low=0, high=128, dtype=dtype) for table in tables]
        scales = list(np.float32([0.1, 0.2, 0.03, 0.01, 0.02]))
        zero_points = list(integers(5, low=40, high=90, dtype=dtype))
        for each_mask in (None, mask):
            inputs = [ids(9), ids(2), *levels, each_mask, *scales, *zero_points]
            yield microsoft("Q" + op, *inputs, n_outputs=2, epsilon=1e-5)


@each_case(embeddings())
def test_embeddings(case):
    check(case)


@each_case(
    [
        microsoft("FusedConv", X, floats(2, 5, 1), activation="Cube", expect="Cube"),
        microsoft("SkipSimplifiedLayerNormalization", X, X, ROW, n_outputs=3, expect="output 1"),
        microsoft("BiasGelu", X, floats(5), expect="5"),
    ]
)
def test_refusals(case):
    check_refusal(case)
