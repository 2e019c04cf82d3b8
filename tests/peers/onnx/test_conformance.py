"""The node tests of the onnx package, which makes them in memory."""

import json
import warnings

from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests
from programs import BUILD, EMULATOR, SOURCE, run

CONVERTERS = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
}


def write_values(folder, kind, ports, values):
    for i, (port, value) in enumerate(zip(ports, values, strict=True)):
        convert = CONVERTERS[port.type.WhichOneof("value")]
        message = value if isinstance(value, TensorProto) else convert(value)
        (folder / f"{kind}_{i}.pb").write_bytes(message.SerializeToString())


def write_test(folder, test):
    folder.mkdir()
    (folder / "model.onnx").write_bytes(test.model.SerializeToString())
    (folder / "data.json").write_text(json.dumps({"rtol": test.rtol, "atol": test.atol}))
    for i, (inputs, outputs) in enumerate(test.data_sets):
        data_set = folder / f"test_data_set_{i}"
        data_set.mkdir()
        write_values(data_set, "input", test.model.graph.input, inputs)
        write_values(data_set, "output", test.model.graph.output, outputs)


def test_node_tests(tmp_path):
    # Some answers are made by overflowing on purpose.
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    for test in tests:
        write_test(tmp_path / test.name, test)
    listed = SOURCE / "tests/model/onnx/conformance/onnx.txt"
    process = run(*EMULATOR, BUILD / "tests/model-conformance", listed, tmp_path)
    print(process.stdout)
    assert process.returncode == 0, process.stderr
