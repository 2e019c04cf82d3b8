"""Gives a classifier a second output, “maps”: python3 class_maps.py MODEL. Needs the onnx package.

The network must end by averaging its features over the image and applying one linear layer, as
ResNets do. That layer applied at each position instead gives a class activation map for every class
(Zhou et al., 2016), of sizes (batch, classes, rows, columns). A map's mean is its class's logit.
"""

import sys

import onnx
from onnx import TensorProto, helper

ENDING = ["GlobalAveragePool", "Flatten", "Gemm"]


def add_class_maps(model: onnx.ModelProto) -> None:
    graph = model.graph
    if [node.op_type for node in graph.node[-3:]] != ENDING:
        raise ValueError(f"The graph does not end in {', '.join(ENDING)}.")
    pool, _, linear = graph.node[-3:]
    if not any(each.name == "transB" and each.i for each in linear.attribute):
        raise ValueError("The last layer's weights do not have a row for each class.")

    _, weight, *bias = linear.input
    graph.initializer.append(helper.make_tensor("maps.sizes", TensorProto.INT64, [4], [0, 0, 1, 1]))
    graph.node.append(helper.make_node("Reshape", [weight, "maps.sizes"], ["maps.filters"]))
    graph.node.append(helper.make_node("Conv", [pool.input[0], "maps.filters", *bias], ["maps"]))
    sizes = ["batch", "classes", "rows", "columns"]
    graph.output.append(helper.make_tensor_value_info("maps", TensorProto.FLOAT, sizes))


if __name__ == "__main__":
    try:
        (path,) = sys.argv[1:]
        classifier = onnx.load(path, load_external_data=False)
        add_class_maps(classifier)
    except (OSError, ValueError) as error:
        sys.exit(f"{error}\nUsage: class_maps.py MODEL")
    onnx.save(classifier, path)
