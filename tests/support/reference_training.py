"""PyTorch's twins of the networks that the tests and the benchmark train."""

from collections import OrderedDict

from torch import nn


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(outputs))

    def forward(self, x):
        y = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(y)) + self.downsample(x)).relu()


def make_fashion_network():
    layers = OrderedDict(
        conv1=nn.Conv2d(1, 16, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(16),
        maxpool=nn.MaxPool2d(3, 2, 1),
        relu=nn.ReLU(),
        layer1=Block(16, 16, 1),
        layer2=Block(16, 32, 2),
        layer3=Block(32, 64, 2),
        pool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        fc=nn.Linear(64, 10),
    )
    return nn.Sequential(layers)


def make_mlp():
    return nn.Sequential(
        nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    )
