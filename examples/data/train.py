"""Trains fashion/model.onnx, a small ResNet. Needs PyTorch, onnx and dataset-fashion-mnist."""

import configparser
from collections import OrderedDict
from pathlib import Path

import fashion_mnist
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

MODEL_FOLDER = Path(__file__).parent / "fashion"
EPOCHS = 8
BATCH = 128
MAX_SHIFT = 1


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn1(self.conv1(x)).relu()
        return functional.relu(self.bn2(self.conv2(y)) + self.downsample(x))


def make_network() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(1, 16, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(16),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, 1),
        layer1=nn.Sequential(Block(16, 16, 1)),
        layer2=nn.Sequential(Block(16, 32, 2)),
        layer3=nn.Sequential(Block(32, 64, 2)),
        pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        fc=nn.Linear(64, 10),
    )
    return nn.Sequential(layers)


def load(split: str) -> tuple[Tensor, Tensor]:
    """Returns a split's images, prepared as the classifier prepares them, and their classes."""
    config = configparser.ConfigParser()
    config.read(MODEL_FOLDER / "input.ini")
    settings = config["input"]
    pixels, classes = (
        torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in fashion_mnist.read(split)
    )
    images = pixels.reshape(-1, 1, fashion_mnist.SIDE, fashion_mnist.SIDE)
    images = functional.interpolate(images, int(settings["crop"]), mode="bicubic", antialias=True)
    return (images / 255 - float(settings["mean"])) / float(settings["std"]), classes.long()


def augment(images: Tensor) -> Tensor:
    shifts = torch.randint(-MAX_SHIFT, MAX_SHIFT + 1, (2,)).tolist()
    mirrored = torch.rand(len(images), 1, 1, 1) < 0.5
    return torch.where(mirrored, images.flip(3), images).roll(shifts, (2, 3))


def train(network: nn.Module) -> None:
    images, classes = load("train")
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = EPOCHS * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps)
    for epoch in range(1, EPOCHS + 1):
        for batch in torch.randperm(len(images)).split(BATCH):
            inputs = augment(images[batch]).contiguous(memory_format=torch.channels_last)
            loss = functional.cross_entropy(network(inputs), classes[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch} of {EPOCHS}: loss {loss.item():.3f}", flush=True)


def export(network: nn.Module, example: Tensor) -> None:
    path = MODEL_FOLDER / "model.onnx"
    torch.onnx.export(
        network,
        example,
        path,
        input_names=["images"],
        output_names=["logits"],
        dynamic_axes={"images": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(path)
    onnx.helper.set_model_props(
        model, {"data": "Fashion-MNIST, copyright 2017 Zalando SE, MIT licence"}
    )
    onnx.save(model, path)


def main() -> None:
    torch.manual_seed(0)
    network = make_network()
    train(network)
    images, classes = load("t10k")
    with torch.inference_mode():
        accuracy = (network.eval()(images).argmax(1) == classes).float().mean()
    print(f"test accuracy: {accuracy:.2%}")
    export(network, images[:1])


if __name__ == "__main__":
    main()
