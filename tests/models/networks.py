"""The networks that are exported from PyTorch, each with its inputs and their symbolic axes."""

from dataclasses import dataclass
from functools import partial

import architectures
import samples
import timm
import torch
import torchvision
import transformers
import zoo
from decoders import Decoder
from torch import nn

OPSET = {False: 17, True: 18}
BATCH = {0: "batch"}
IMAGE = {0: "batch", 2: "height", 3: "width"}


@dataclass
class Network:
    module: nn.Module
    inputs: dict
    axes: dict  # For each input and then each output, in order, the names of its symbolic axes.
    # The newer exporter takes a size of 1 for a fixed one, so it traces larger inputs.
    traced: dict


class Call(nn.Module):
    """A network behind a function of positional tensors, which is what the exporters take."""

    def __init__(self, network, function):
        super().__init__()
        self.network = network
        self.function = function

    def forward(self, *inputs):
        return self.function(self.network, *inputs)


def on_photos(module, height, width, axes, **normalization):
    two = samples.photos(2, height, width, **normalization)
    return Network(module, {"pixel_values": two[:1]}, axes, {"pixel_values": two})


def classifier(network):
    module = Call(network, nn.Module.__call__)
    return on_photos(module, 224, 224, {"pixel_values": IMAGE, "logits": BATCH})


def seeded(make, side):
    """Untrained weights, with batch norms set from photos so that activations keep their scale."""
    torch.manual_seed(0)
    network = make()
    photos = samples.photos(len(samples.PHOTOS), side, side)
    torch.optim.swa_utils.update_bn([torch.from_numpy(photos)], network)
    return network


def unet():
    module = Call(seeded(architectures.UNet, 320), nn.Module.__call__)
    return on_photos(module, 320, 320, {"pixel_values": IMAGE, "mask": IMAGE})


def seeded_on_photos(make, height=224, width=224, output=lambda result: result):
    """A network for images of one size, as an app would export it."""
    module = Call(seeded(make, height), lambda network, pixels: output(network(pixels)))
    photo = {"pixel_values": samples.photos(1, height, width)}
    return Network(module, photo, {"pixel_values": {}, "output": {}}, photo)


def segformer():
    configuration = transformers.SegformerConfig(num_labels=150)
    make = partial(transformers.SegformerForSemanticSegmentation, configuration)
    return seeded_on_photos(make, 256, 256, lambda result: result.logits)


def denoiser(kind, n_frames):
    torch.manual_seed(0)
    frames = {"frames": torch.randn(1, n_frames, kind.BINS).numpy()}
    return Network(Call(kind(), nn.Module.__call__), frames, {"frames": {}, "gains": {}}, frames)


def vit():
    network = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    module = Call(network, lambda network, pixels: network(pixels).logits)
    return on_photos(module, 224, 224, {"pixel_values": BATCH, "logits": BATCH}, mean=0.5, std=0.5)


def detr():
    network = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    module = Call(network, lambda network, pixels: network(pixels)[:2])
    return on_photos(
        module, 320, 480, {"pixel_values": IMAGE, "logits": BATCH, "pred_boxes": BATCH}
    )


def whisper():
    """The encoder, on a sentence that the Piper voice speaks."""
    mel = samples.mel(zoo.model_path("piper"), zoo.load_inputs("piper"))
    encoder = transformers.WhisperModel.from_pretrained(samples.WHISPER).encoder
    module = Call(encoder, lambda network, features: network(features).last_hidden_state)
    axes = {"input_features": BATCH, "last_hidden_state": BATCH}
    return Network(module, {"input_features": mel}, axes, {"input_features": mel.repeat(2, 0)})


def decoder(name):
    """The inputs are the last token of a sentence, with the cache of the tokens before it."""
    module = Decoder(transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer(samples.SENTENCES[0], return_tensors="pt").input_ids
    inputs, traced = (
        {key: tensor.numpy() for key, tensor in module.inputs_after(*each).items()}
        for each in [(ids, ids.shape[1] - 1), (ids.repeat(2, 1), 5)]
    )
    return Network(module, inputs, module.inputs | module.outputs, traced)


NETWORKS = {
    "resnet18": lambda: classifier(timm.create_model("resnet18.a1_in1k", pretrained=True)),
    "resnet50": lambda: classifier(timm.create_model("resnet50.a1_in1k", pretrained=True)),
    "mobilenetv2": lambda: classifier(seeded(timm.models.mobilenetv2_100, 224)),
    "unet": unet,
    "vit": vit,
    "distilgpt2": lambda: decoder("distilbert/distilgpt2"),
    "smollm2": lambda: decoder("HuggingFaceTB/SmolLM2-135M-Instruct"),
    "whisper": whisper,
    "detr": detr,
    "squeezenet": lambda: classifier(seeded(torchvision.models.squeezenet1_1, 224)),
    "mobilenetv3": lambda: classifier(seeded(timm.models.mobilenetv3_small_100, 224)),
    "efficientnet": lambda: seeded_on_photos(timm.models.efficientnet_b0),
    "shufflenet": lambda: seeded_on_photos(torchvision.models.shufflenet_v2_x1_0),
    "mobilevit": lambda: seeded_on_photos(timm.models.mobilevit_xxs, 256, 256),
    "yunet": lambda: seeded_on_photos(architectures.FaceDetector, 256, 320),
    "yolo": lambda: seeded_on_photos(architectures.Yolo, 320, 320),
    "fsrcnn": lambda: seeded_on_photos(architectures.Upscaler, 135, 241),
    "regnet": lambda: seeded_on_photos(partial(timm.models.regnety_004, zero_init_last=False)),
    "ghostnet": lambda: seeded_on_photos(timm.models.ghostnet_100),
    "convnext": lambda: seeded_on_photos(timm.models.convnext_atto),
    "edgenext": lambda: seeded_on_photos(timm.models.edgenext_xx_small, 256, 256),
    "googlenet": lambda: seeded_on_photos(
        partial(torchvision.models.GoogLeNet, aux_logits=False, init_weights=True), 159, 159
    ),
    "lraspp": lambda: seeded_on_photos(
        partial(torchvision.models.segmentation.lraspp_mobilenet_v3_large, weights_backbone=None),
        257,
        257,
        lambda result: result["out"],
    ),
    "segformer": segformer,
    "nsnet2": lambda: denoiser(architectures.Denoiser, 100),
    "densenet": lambda: seeded_on_photos(torchvision.models.densenet121, 127, 127),
    "efficientformer": lambda: seeded_on_photos(timm.models.efficientformerv2_s0),
    "espcn": lambda: seeded_on_photos(architectures.subpixel_upscaler, 135, 241),
    "dtln": lambda: denoiser(architectures.Masker, 125),
}


@torch.no_grad()
def write(name, path):
    """Writes the network to the path, and returns its inputs."""
    dynamo = name.endswith(zoo.DYNAMO)
    network = NETWORKS[name.removesuffix(zoo.DYNAMO)]()
    inputs = list(network.inputs)
    if dynamo:
        symbolic = {"dynamic_shapes": (tuple(network.axes[key] for key in inputs),)}
    else:
        symbolic = {"dynamic_axes": network.axes}
    torch.onnx.export(
        network.module.eval(),
        tuple(torch.from_numpy(network.traced[key]) for key in inputs),
        path,
        input_names=inputs,
        output_names=[key for key in network.axes if key not in inputs],
        opset_version=OPSET[dynamo],
        dynamo=dynamo,
        verbose=False,
        # The optimiser gives one name to the folded biases of two convolutions of the same input.
        optimize=not name.startswith("resnet"),
        **symbolic,
    )
    return network.inputs
