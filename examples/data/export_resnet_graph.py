"""Writes resnet18-graph.onnx, which has no weights of its own. Needs PyTorch, timm and onnx.

Each weight is external data at its place in the safetensors file that fetch_resnet.py fetches.
"""

import io
import json

import fetch_resnet
import onnx
import timm
import torch
from class_maps import add_class_maps
from safetensors.torch import load

LENGTH_BYTES = 8


def main() -> None:
    weights = (fetch_resnet.ensure_model() / fetch_resnet.WEIGHTS).read_bytes()
    data_start = LENGTH_BYTES + int.from_bytes(weights[:LENGTH_BYTES], "little")
    header = json.loads(weights[LENGTH_BYTES:data_start])
    network = timm.create_model("resnet18")
    network.load_state_dict(load(weights))

    exported = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        torch.zeros(1, 3, 224, 224),
        exported,
        input_names=["images"],
        output_names=["logits"],
        dynamic_axes={"images": {0: "batch", 2: "height", 3: "width"}, "logits": {0: "batch"}},
        opset_version=17,
        do_constant_folding=False,  # It would change the weights.
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    for tensor in model.graph.initializer:
        begin, end = header[tensor.name]["data_offsets"]
        onnx.external_data_helper.set_external_data(
            tensor, fetch_resnet.WEIGHTS, data_start + begin, end - begin
        )
        tensor.ClearField("raw_data")
    add_class_maps(model)
    fetch_resnet.GRAPH.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
