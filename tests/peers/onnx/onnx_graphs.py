"""Graphs in ONNX's text syntax, against ONNX Runtime with its own optimisations off."""

import numpy as np
import onnx
from bridge import from_numpy
from onnx import numpy_helper
from onnx_cases import MICROSOFT, assert_same, channels_last, load, plain_session, run, transposed


def parse(body, ports, constants, opset=20, outputs="y"):
    opsets = f'["": {opset}, "{MICROSOFT}": 1]'
    proto = onnx.parser.parse_model(
        f"<ir_version: 10, opset_import: {opsets}> g ({ports}) => ({outputs}) {{ {body} }}"
    )
    for name, value in constants.items():
        array = np.asarray(value, "float32" if isinstance(value, float) else None)
        proto.graph.initializer.append(numpy_helper.from_array(array, name))
    return proto


def declare(inputs):
    renamed = {"float32": "float", "float64": "double"}
    kinds = {name: renamed.get(x.dtype.name, x.dtype.name) for name, x in inputs.items()}
    return ", ".join(
        f"{kinds[name]}{list(x.shape) if x.ndim else ''} {name}" for name, x in inputs.items()
    )


def check(body, inputs, constants, remaining, opset=20, compare=assert_same):
    """`body` computes y. `remaining` lists the nodes that must run."""
    proto = parse(body, declare(inputs), constants, opset)
    expected = plain_session(proto).run(None, inputs)
    model = load(proto)
    for layout in (from_numpy, transposed, channels_last):
        tensors = {name: layout(x) for name, x in inputs.items()}
        compare(run(model, tensors), expected, layout.__name__)
        for name, x in inputs.items():
            np.testing.assert_array_equal(tensors[name], x, f"{name} was changed")
    found = [node.get_operator() for node in model.profile(tensors, None)]
    assert found == remaining.split(), found
