"""Models of one ONNX node, and their comparison with ONNX Runtime."""

from dataclasses import dataclass, replace

import numpy as np
import onnxruntime
import pytest
from bridge import GLib, GTensor, from_numpy, to_numpy
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

MICROSOFT = "com.microsoft"
TOLERANCES = {"float16": 4e-3, "float32": 2e-5, "float64": 1e-6}
rng = np.random.default_rng(0)


def floats(*sizes, dtype="float32"):
    return np.asarray(rng.standard_normal(sizes), dtype)


def integers(*sizes, low=-9, high=10, dtype="int64"):
    return np.asarray(rng.integers(low, high, sizes), dtype)


@dataclass
class Case:
    op: str
    inputs: list
    attributes: dict
    opset: int
    n_outputs: int
    expect: object
    domain: str = ""
    unused_outputs: tuple = ()

    def __str__(self):
        inputs = ["none" if x is None else f"{x.dtype}{list(x.shape)}" for x in self.inputs]
        return f"{self.op}-{self.opset}({','.join(inputs)})".replace(" ", "")

    @property
    def feeds(self):
        return {f"x{i}": x for i, x in enumerate(self.inputs) if x is not None}


def case(op, *inputs, opset=21, n_outputs=1, expect=None, **attributes):
    """An input is an array, None, or Python numbers, which stand for int64 or float32.

    ONNX Runtime gives the answer, unless `expect` is "reference" for onnx.reference, or the outputs
    themselves. For check_refusal() it is a pattern that the error message has.
    """

    def as_array(value):
        array = np.asarray(value)
        is_python_float = array.dtype == float and not hasattr(value, "dtype")
        return array.astype("float32") if is_python_float else array

    arrays = [None if x is None else as_array(x) for x in inputs]
    return Case(op, arrays, attributes, opset, n_outputs, expect)


def microsoft(op, *inputs, unused_outputs=(), **options):
    """The same for an operator of ONNX Runtime's own."""
    return replace(case(op, *inputs, **options), domain=MICROSOFT, unused_outputs=unused_outputs)


def each_case(cases):
    return pytest.mark.parametrize("case", list(cases), ids=str)


def make_model(case, constants=(), copies=False):
    """With `copies` the node reads results of other nodes, which it is free to overwrite."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(case.inputs)]
    outputs = ["" if i in case.unused_outputs else f"y{i}" for i in range(case.n_outputs)]
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in case.feeds.items()
        if name not in constants
    ]
    stored = [numpy_helper.from_array(case.feeds[name], name) for name in constants]
    nodes = []
    if copies:
        stored.append(numpy_helper.from_array(np.array(True), "true"))
        nodes = [helper.make_node("Where", ["true", x, x], [x + "copy"]) for x in case.feeds]
        names = [name and name + "copy" for name in names]
    nodes.append(helper.make_node(case.op, names, outputs, domain=case.domain, **case.attributes))
    results = [helper.make_empty_tensor_value_info(name) for name in outputs if name]
    graph = helper.make_graph(nodes, "case", ports, results, stored)
    opsets = [helper.make_opsetid(*each) for each in ({case.domain: 1} | {"": case.opset}).items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def load(model):
    return GTensor.Model.new_from_bytes(GLib.Bytes.new(model.SerializeToString()))


def run(model, tensors):
    """The outputs as arrays."""
    return [to_numpy(tensor) for tensor in model.run(tensors, None).values()]


def transposed(array):
    return from_numpy(array.T).permute(list(range(array.ndim))[::-1])


def backwards_with_gaps(array):
    if array.ndim == 0:
        return from_numpy(array)
    return from_numpy(np.repeat(array[..., ::-1], 2, -1)).index("..., ::-2", [])


def channels_last(array):
    tensor = from_numpy(array)
    return tensor.to_channels_last() if array.ndim in (4, 5) else tensor


def plain_session(model):
    """ONNX Runtime with no optimisations, and with int8 products that do not saturate."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def expected_outputs(case):
    if isinstance(case.expect, list):
        return [np.asarray(output) for output in case.expect]
    if case.expect == "reference":
        return ReferenceEvaluator(make_model(case)).run(None, case.feeds)
    return plain_session(make_model(case)).run(None, case.feeds)


def assert_same(outputs, expected, how):
    for ours, theirs in zip(outputs, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), how
        if tolerance := TOLERANCES.get(ours.dtype.name):
            scale = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance * scale, err_msg=how)
        else:
            np.testing.assert_array_equal(ours, theirs, how)


def check(case):
    """Runs the node on inputs in several layouts, on ones that it may overwrite, and on weights."""
    expected = expected_outputs(case)
    names = list(case.feeds)
    models = {"inputs": load(make_model(case))}
    if case.opset >= 9:
        models["copies"] = load(make_model(case, copies=True))
    for kind, model in models.items():
        for layout in (from_numpy, transposed, backwards_with_gaps, channels_last):
            tensors = {name: layout(x) for name, x in case.feeds.items()}
            assert_same(run(model, tensors), expected, f"{kind}, {layout.__name__}")
            for name, x in case.feeds.items():
                np.testing.assert_array_equal(to_numpy(tensors[name]), x, f"{name} was changed")

    model = load(make_model(case, constants=names[1:]))
    tensors = {name: from_numpy(case.feeds[name]) for name in names[:1]}
    for how in ("weights", "weights again"):
        assert_same(run(model, tensors), expected, how)


def check_refusal(case):
    tensors = {name: from_numpy(x) for name, x in case.feeds.items()}
    with pytest.raises(Exception, match=f"{case.op}.*(?:{case.expect})"):
        run(load(make_model(case)), tensors)
