"""Networks that no installed library has, each with the layers and sizes of a published design."""

from itertools import pairwise

import torch
from torch import nn


def normalized(inputs, outputs, kernel=1, stride=1, activation=nn.ReLU):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), activation()]


def doubled(x):
    return nn.functional.interpolate(x, scale_factor=2.0)


def double_convolution(inputs, outputs):
    return nn.Sequential(*normalized(inputs, outputs, 3), *normalized(outputs, outputs, 3))


class UNet(nn.Module):
    WIDTHS = (32, 64, 128, 256, 512)

    def __init__(self):
        super().__init__()
        steps = list(zip((3, *self.WIDTHS), self.WIDTHS, strict=False))
        self.down = nn.ModuleList(double_convolution(*step) for step in steps)
        self.up = nn.ModuleList(double_convolution(a + b, a) for a, b in reversed(steps[1:]))
        self.head = nn.Conv2d(self.WIDTHS[0], 2, 1)

    def forward(self, x):
        x = self.down[0](x)
        skips = []
        for block in self.down[1:]:
            skips.append(x)
            x = block(nn.functional.max_pool2d(x, 2))
        for block in self.up:
            x = block(torch.cat([skips.pop(), doubled(x)], 1))
        return self.head(x)


def separable(inputs, outputs, is_last=False):
    layers = [nn.Conv2d(inputs, outputs, 1), nn.Conv2d(outputs, outputs, 3, 1, 1, groups=outputs)]
    return nn.Sequential(*layers, *([] if is_last else [nn.BatchNorm2d(outputs), nn.ReLU()]))


class FaceDetector(nn.Module):
    """YuNet (Wu, Peng and Yu, 2023): a class, an object, a box and five landmarks at each place."""

    WIDTH = 64
    HEADS = (1, 1, 4, 10)

    def __init__(self):
        super().__init__()
        width = self.WIDTH

        def stage(*widths):
            return [separable(*pair) for pair in pairwise(widths)]

        self.stem = nn.Sequential(
            *normalized(3, 16, 3, 2),
            *stage(16, 16),
            nn.MaxPool2d(2),
            *stage(16, 16, 32, 32, width),
        )
        self.stages = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2), *stage(width, width, width)) for _ in range(3)
        )
        self.laterals = nn.ModuleList(stage(*[width] * 4))
        self.shared = nn.ModuleList(stage(*[width] * 4))
        self.heads = nn.ModuleList(
            nn.ModuleList(separable(width, n, True) for n in self.HEADS) for _ in range(3)
        )

    def forward(self, x):
        levels = [self.stem(x)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        found, x = [], None
        for lateral, shared, heads in zip(self.laterals, self.shared, self.heads, strict=True):
            x = lateral(levels.pop() if x is None else levels.pop() + doubled(x))
            features = shared(x)
            kind, presence, *places = (
                head(features).permute(0, 2, 3, 1).flatten(1, 2) for head in heads
            )
            found.append(torch.cat([kind.sigmoid(), presence.sigmoid(), *places], 2))
        return torch.cat(found, 1)


def silu(*sizes):
    return nn.Sequential(*normalized(*sizes, activation=nn.SiLU))


class CrossStage(nn.Module):
    def __init__(self, inputs, outputs, depth=1, has_shortcuts=False):
        super().__init__()
        self.half_width, self.has_shortcuts = outputs // 2, has_shortcuts
        half = self.half_width
        self.first = silu(inputs, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(silu(half, half, 3), silu(half, half, 3)) for _ in range(depth)
        )
        self.last = silu((2 + depth) * half, outputs)

    def forward(self, x):
        parts = list(self.first(x).split(self.half_width, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]) if self.has_shortcuts else block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class Yolo(nn.Module):
    """YOLOv8n's sizes. It gives the distances to a box's sides, and 80 scores, at each place."""

    BINS, CLASSES = 16, 80

    def __init__(self):
        super().__init__()

        def stage(width, depth):
            return nn.Sequential(
                silu(width // 2, width, 3, 2), CrossStage(width, width, depth, True)
            )

        def head(inputs, width):
            return nn.Sequential(
                silu(inputs, width, 3), silu(width, width, 3), nn.Conv2d(width, width, 1)
            )

        self.fine = nn.Sequential(silu(3, 16, 3, 2), stage(32, 1), stage(64, 2))
        self.middle, self.coarse = stage(128, 2), nn.Sequential(stage(256, 1), silu(256, 128))
        self.pyramid = silu(512, 256)
        self.up = nn.ModuleList([CrossStage(384, 128), CrossStage(192, 64)])
        self.shrink = nn.ModuleList([silu(64, 64, 3, 2), silu(128, 128, 3, 2)])
        self.down = nn.ModuleList([CrossStage(192, 128), CrossStage(384, 256)])
        self.boxes = nn.ModuleList(head(width, 4 * self.BINS) for width in (64, 128, 256))
        self.scores = nn.ModuleList(head(width, self.CLASSES) for width in (64, 128, 256))

    def forward(self, x):
        fine = self.fine(x)
        middle = self.middle(fine)
        pooled = [self.coarse(middle)]
        for _ in range(3):
            pooled.append(nn.functional.max_pool2d(pooled[-1], 5, 1, 2))
        coarse = self.pyramid(torch.cat(pooled, 1))
        middle = self.up[0](torch.cat([doubled(coarse), middle], 1))
        levels = [self.up[1](torch.cat([doubled(middle), fine], 1))]
        for shrink, block, skip in zip(self.shrink, self.down, [middle, coarse], strict=True):
            levels.append(block(torch.cat([shrink(levels[-1]), skip], 1)))
        found = [
            torch.cat([boxes(level), scores(level)], 1).flatten(2)
            for level, boxes, scores in zip(levels, self.boxes, self.scores, strict=True)
        ]
        sides, scores = torch.cat(found, 2).split([4 * self.BINS, self.CLASSES], 1)
        shares = sides.unflatten(1, (4, self.BINS)).transpose(1, 2).softmax(1)
        bins = torch.arange(self.BINS, dtype=x.dtype).view(1, -1, 1, 1)
        return torch.cat([nn.functional.conv2d(shares, bins).flatten(1, 2), scores.sigmoid()], 1)


class Upscaler(nn.Module):
    """FSRCNN (Dong, Loy and Tang, 2016), which triples the size."""

    def __init__(self):
        super().__init__()
        steps = [(3, 56, 5), (56, 12, 1), *[(12, 12, 3)] * 4, (12, 56, 1)]
        self.layers = nn.Sequential()
        for inputs, outputs, kernel in steps:
            self.layers += nn.Sequential(
                nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), nn.PReLU(outputs)
            )
        self.layers.append(nn.ConvTranspose2d(56, 3, 9, 3, 4, 2))

    def forward(self, x):
        return self.layers(x)


class Denoiser(nn.Module):
    """NSNet2 (Braun and Tashev, 2020): a gain for each bin of each frame of a spectrogram."""

    BINS = 161

    def __init__(self):
        super().__init__()
        self.first = nn.Linear(self.BINS, 400)
        self.recurrent = nn.GRU(400, 400, 2, batch_first=True)
        self.last = nn.Sequential(
            *(nn.Linear(400, 600), nn.ReLU(), nn.Linear(600, 600), nn.ReLU()),
            *(nn.Linear(600, self.BINS), nn.Sigmoid()),
        )

    def forward(self, x):
        return self.last(self.recurrent(self.first(x).relu())[0])


def subpixel_upscaler():
    """ESPCN (Shi and others, 2016), which triples the size."""
    return nn.Sequential(
        *(nn.Conv2d(3, 64, 5, padding=2), nn.Tanh(), nn.Conv2d(64, 32, 3, padding=1), nn.Tanh()),
        *(nn.Conv2d(32, 27, 3, padding=1), nn.PixelShuffle(3)),
    )


class Masker(nn.Module):
    """The first half of DTLN (Westhausen and Meyer, 2020), which masks a spectrogram."""

    BINS = 257

    def __init__(self):
        super().__init__()
        self.recurrent = nn.LSTM(self.BINS, 128, 2, batch_first=True)
        self.last = nn.Linear(128, self.BINS)

    def forward(self, x):
        return x * self.last(self.recurrent(x)[0]).sigmoid()
