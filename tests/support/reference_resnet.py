"""ResNet-18 as timm builds it and prepares its input."""

import timm


def load_resnet():
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def make_transform(network):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(network))
