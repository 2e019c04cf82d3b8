"""Prints the operations in the convolutions and matrix products of a workload of suites/models.py.

They are those of the graph as it is written, with the sizes that ONNX Runtime meets in running it.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import onnxruntime
import zoo
from suites.models import WORKLOADS


def multiply_adds(node):
    operator = node.get("op_name")
    if operator not in ("Conv", "Gemm", "MatMul", "MatMulInteger"):
        return 0
    inputs, outputs = (
        [next(iter(each.values())) for each in node[f"{side}_type_shape"]]
        for side in ("input", "output")
    )
    return math.prod(outputs[0]) * (
        math.prod(inputs[1][1:]) if operator == "Conv" else inputs[0][-1]
    )


def count(workload):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The profile leaves out the sizes of weights that were packed.
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        session = onnxruntime.InferenceSession(zoo.model_path(workload.model), options)
        session.run(None, workload.inputs())
        events = json.loads(Path(session.end_profiling()).read_bytes())
    return 2 * sum(multiply_adds(event["args"]) for event in events)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(count(WORKLOADS[name]))
