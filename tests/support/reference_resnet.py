"""ResNet-18 as timm builds it and prepares its input."""

import timm
from fetch_resnet import ensure_model
from safetensors.torch import load_file


def load_resnet():
    network = timm.create_model("resnet18.a1_in1k")
    network.load_state_dict(load_file(ensure_model() / "model.safetensors"))
    return network.eval()


def make_transform(network):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(network))
