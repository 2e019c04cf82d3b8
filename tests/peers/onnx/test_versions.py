"""What the newest opsets brought, and what old exporters wrote outside the standard."""

import re

import numpy as np
import pytest
import torch
from bridge import from_numpy
from onnx import AttributeProto, TensorProto, defs, helper
from onnx_cases import (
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

HUGE = 2**63 - 1
X = floats(2, 3, 4, 6)
LACKING = "DequantizePacked ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit"


def newest(op, *inputs, expect="reference", **options):
    return case(op, *inputs, opset=29, expect=expect, **options)


def codes(*sizes, radix=256):
    return integers(*sizes, low=0, high=radix, dtype="uint8")


def newest_cases():
    yield from (newest(op, abs(X) * 1e-8) for op in ("Expm1", "Log1p"))
    yield newest("SwiGLU", X, X[::-1], alpha=1.5)
    yield newest("GeGLU", X, X[::-1], approximate="tanh")
    yield newest("SpaceToDepth", X, blocksize=2, mode="CRD")
    yield newest("MeanVarianceNormalization", X, axes=[1, -1], epsilon=0.5)
    yield newest("Range", *np.float16([2040, 2056, 4]), stash_type=1)
    special = np.float32([[-np.inf, -np.inf, 1e30, np.inf, np.inf], [0, -18, np.nan, 1, np.inf]])
    for x, axis in ((X * 50, 1), (special, -1), (floats(3, 0), 1)):
        answer = torch.from_numpy(x).logcumsumexp(axis).numpy()
        yield newest("LogCumSumExp", x, axis=axis, expect=[answer])

    yield newest("Gemm", X, floats(5, 4), floats(3, 1, 5), transA=1, transB=1, alpha=0.5)
    yield from (newest("Gemm", x, floats(6, 5), floats(5)) for x in (X, floats(6)))
    yield newest("Gemm", floats(6), floats(6, 5), floats(5), transA=1)
    yield newest("Gemm", [[1.0, 1.0]], [[4.0], [-3.5]], alpha=2e38, expect=[np.float32([[1e38]])])
    groups = integers(20, 3, low=0, high=4, dtype="int32")
    yield newest("GroupedMatMul", floats(20, 6), floats(5, 6, 7), groups)
    yield newest("GroupedMatMul", floats(20, 6), floats(4, 7, 6), groups, floats(4, 7), transB=1)

    rows = np.int32([[1, -1], [0, 0], [1, 2]])
    yield newest("GatherND", X, rows)
    for x in (X, integers(2, 3, 4, 6, dtype="int8")):
        yield newest("ScatterND", x, rows, x[0], reduction="mean")
        yield newest("ScatterND", x[0], integers(2, 0), x, reduction="mean")
        indices = integers(2, 3, 4, 6, low=-2, high=2)
        yield newest("ScatterElements", x, indices, x[::-1], axis=2, reduction="mean")
    yield newest(
        "ScatterND", [HUGE], [[0], [0]], [HUGE, HUGE - 1], reduction="mean", expect=[[HUGE - 1]]
    )


def packing_cases():
    formats = [{"bits": bits} for bits in (1, 3, 8)]
    formats += [{"radix": r, "group_size": g} for r, g in ((3, 5), (3, 39), (256, 7), (2, 62))]
    for format_ in formats:
        x = codes(2, 83, 3, radix=format_.get("radix") or 2 ** format_["bits"])
        for word in (TensorProto.UINT8, TensorProto.UINT32):
            packing = newest("Pack", x, axis=1, output_type=word, **format_)
            yield packing
            (words,) = expected_outputs(packing)
            yield newest("Unpack", words, 83, axis=1, expect=[x], **format_)


def unofficial_cases():
    """ONNX Runtime gives the answers."""
    yield case("Scale", X, scale=3.0, opset=9)
    for op in ("Affine", "ScaledTanh", "ParametricSoftplus"):
        yield case(op, X, alpha=2.0, beta=-0.5, opset=9)
    yield case("ImageScaler", X, scale=0.5, bias=[1.0, 2.0, 3.0], opset=9)
    yield case("Crop", X, border=[2, 1, 1, 0], opset=9)
    yield case("Crop", X, border=[2, 1, 0, 0], scale=[2, 3], opset=9)
    yield case("DynamicSlice", X, [1, -3], [9, -1], [1, 3], opset=9)
    yield case("ThresholdedRelu", X, alpha=0.5, opset=8)
    for across, normalizes in ((0, 1), (1, 1), (0, 0)):
        options = {"across_channels": across, "normalize_variance": normalizes}
        yield case("MeanVarianceNormalization", X, **options, opset=8)
    yield case("LayerNormalization", X, floats(6), floats(6), opset=11)
    yield case("SimplifiedLayerNormalization", X, floats(6), epsilon=0.1, opset=14)


@each_case([*newest_cases(), *packing_cases(), *unofficial_cases()])
def test_agrees(case):
    check(case)


@each_case(
    [
        case("Gemm", X, floats(6, 5), opset=28, expect="needs rank 2"),
        newest("SwiGLU", X, X[0], expect="needs sizes"),
        newest("GroupedMatMul", floats(1, 2), floats(3, 2, 2), [[-1]], expect="index -1"),
        newest("ScatterND", [True], [[0]], [True], reduction="mean", expect="not bool"),
        newest("Pack", codes(4), bits=2, radix=3, expect="either “bits”"),
        newest("Pack", codes(4), radix=2, group_size=63, expect="63 bits"),
        newest("Pack", np.uint8([4]), bits=2, expect="radix of 4"),
        newest("Unpack", np.uint8([243]), 5, radix=3, group_size=5, expect="radix of 3"),
        newest("Unpack", codes(2), 9, bits=2, expect="take 3 words, not 2"),
        newest("Unpack", codes(2), HUGE, bits=8, expect="too large"),
        case("ImageScaler", X, bias=[1.0], opset=9, expect="needs 3 values"),
        case("Crop", X, border=[4, 0, 3, 0], opset=9, expect="crop more"),
    ]
)
def test_refuses(case):
    check_refusal(case)


def test_old_image_operators_in_a_row():
    proto = make_model(case("ImageScaler", X[:1, :1, :2, :2], scale=2.0, bias=[3.0], opset=7))
    proto.graph.node[0].output[0] = "scaled"
    proto.graph.node.append(helper.make_node("Crop", ["scaled"], ["last"], border=[1, 1, 0, 0]))
    proto.graph.node.append(helper.make_node("Affine", ["last"], ["y0"], alpha=2.0))
    (y,) = run(load(proto), {"x0": from_numpy(np.float32([[[[1, 2], [3, 4]]]]))})
    assert y.tolist() == [[[[22]]]]


def test_the_next_opset_is_refused():
    newest_opset = defs.onnx_opset_version()
    load(make_model(case("Abs", X, opset=newest_opset)))
    with pytest.raises(Exception, match=f"opsets 7 to {newest_opset} are supported"):
        load(make_model(case("Abs", X, opset=newest_opset + 1)))


def find_complaint(schema, opset, attribute):
    proto = make_model(case(schema.name, *[X] * schema.min_input, opset=opset))
    if attribute is not None:
        proto.graph.node[0].attribute.append(
            AttributeProto(name=attribute.name, type=attribute.type.value)
        )
    try:
        load(proto)
    except Exception as error:
        return str(error)
    return ""


@pytest.mark.parametrize("opset", range(7, defs.onnx_opset_version() + 1))
def test_every_operator_and_attribute_is_known(opset):
    for name in {each.name for each in defs.get_all_schemas() if each.domain == ""} - {"Constant"}:
        if not defs.has(name, opset):
            continue
        schema = defs.get_schema(name, opset)
        is_lacking = "needs operators" in find_complaint(schema, opset, None)
        assert is_lacking == (name in LACKING.split()), name
        for attribute in schema.attributes.values():
            complaint = find_complaint(schema, opset, attribute)
            assert not re.search("attribute .* (is not supported|has the wrong type)", complaint)
