"""The bundled network: a small ResNet for 56×56 grey images."""

import gi

gi.require_version("GTensor", "1.0")
from gi.repository.GTensor import Apply, BatchNorm, Conv, Linear, Module, Sequential, Tensor

SIDE = 56
N_CLASSES = 10


class Block(Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.conv1 = Conv(inputs, outputs, (3, 3), stride, padding=1, bias=False)
        self.bn1 = BatchNorm(outputs)
        self.conv2 = Conv(outputs, outputs, (3, 3), padding=1, bias=False)
        self.bn2 = BatchNorm(outputs)
        self.downsample = Sequential()
        if stride > 1:
            projection = Conv(inputs, outputs, (1, 1), stride, bias=False)
            self.downsample = Sequential(projection, BatchNorm(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(y)) + self.downsample(x)).relu()


def make_network() -> Sequential:
    return Sequential(
        conv1=Conv(1, 16, (7, 7), stride=2, padding=3, bias=False),
        bn1=BatchNorm(16),
        # The two commute, and this order leaves the activation a quarter of the work.
        maxpool=Apply("max_pool2d", 3, 2, 1),
        relu=Apply("relu"),
        layer1=Block(16, 16, 1),
        layer2=Block(16, 32, 2),
        layer3=Block(32, 64, 2),
        pool=Apply("mean", [2, 3]),
        fc=Linear(64, N_CLASSES),
    )
