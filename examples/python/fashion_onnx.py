"""Writes the network of fashion_network.py as an ONNX file. Needs the onnx package."""

from pathlib import Path
from typing import Any

import numpy as np
from fashion_network import N_CLASSES, SIDE, Block
from gi.repository.GTensor import Module
from onnx import TensorProto, checker, helper, numpy_helper, save

OPSET = 17
IR_VERSION = 8
CREDIT = "Fashion-MNIST, copyright 2017 Zalando SE, MIT licence"


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, network: Module) -> None:
        self.state = network.state_dict()
        self.nodes: list[Any] = []
        self.weights: list[Any] = []

    def add(self, operator: str, inputs: list[str], output: str = "", /, **attributes: Any) -> str:
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], output, **attributes))
        return output

    def take(self, layer: str, *parts: str) -> list[str]:
        names = [f"{layer}.{part}" for part in parts]
        self.weights += [numpy_helper.from_array(np.asarray(self.state[n]), n) for n in names]
        return names

    def convolve(self, x: str, conv: str, norm: str, stride: int) -> str:
        side = self.state[f"{conv}.weight"].shape[-1]
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4}
        x = self.add("Conv", [x, *self.take(conv, "weight")], **window)
        statistics = self.take(norm, "weight", "bias", "running_mean", "running_var")
        return self.add("BatchNormalization", [x, *statistics])

    def add_block(self, x: str, name: str, block: Block) -> str:
        y = self.add("Relu", [self.convolve(x, f"{name}.conv1", f"{name}.bn1", block.stride)])
        y = self.convolve(y, f"{name}.conv2", f"{name}.bn2", 1)
        if block.stride > 1:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", block.stride)
        return self.add("Relu", [self.add("Add", [y, x])])


def write_onnx(network: Module, path: Path) -> None:
    graph = Graph(network)
    x = graph.add("Relu", [graph.convolve("images", "conv1", "bn1", 2)])
    x = graph.add("MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for name in ("layer1", "layer2", "layer3"):
        x = graph.add_block(x, name, network.get_child(name))
    weight, bias = graph.take("fc", "weight", "bias")
    pooled = graph.add("Flatten", [graph.add("GlobalAveragePool", [x])])
    graph.add("Gemm", [pooled, weight, bias], "logits", transB=1)
    # The last layer, applied at each place, gives class activation maps (Zhou et al., 2016).
    sizes = graph.add("Constant", [], value_ints=[0, 0, 1, 1])
    graph.add("Conv", [x, graph.add("Reshape", [weight, sizes]), bias], "maps")

    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 1, SIDE, SIDE])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", N_CLASSES])
    maps = helper.make_tensor_value_info(
        "maps", TensorProto.FLOAT, ["batch", "classes", "rows", "columns"]
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "fashion", [images], [logits, maps], graph.weights),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="GTensor",
    )
    helper.set_model_props(model, {"data": CREDIT})
    checker.check_model(model)
    save(model, str(path))
