"""A network that is called operator by operator, with no model file."""

from pathlib import Path

import gi

gi.require_version("GTensor", "1.0")
from gi.repository.GTensor import Archive, Tensor, has_dnnl


class ResNet:
    """A ResNet of basic blocks. The names in the file say how many it has."""

    def __init__(self, path: Path) -> None:
        self.weights = Archive.new_from_file(str(path))
        self.blocks = [
            (f"layer{stage}.{index}", 2 if stage > 1 and index == 0 else 1)
            for stage in range(1, 5)
            for index in range(6)
            if self.weights.contains(f"layer{stage}.{index}.conv1.weight")
        ]

    def convolve(self, x: Tensor, conv: str, norm: str, stride: int) -> Tensor:
        get = self.weights.get_tensor
        filters = get(f"{conv}.weight")
        x = x.conv2d(filters, None, [stride], [filters.get_size(-1) // 2], [1], 1)
        mean, variance = get(f"{norm}.running_mean"), get(f"{norm}.running_var")
        return x.batch_norm(mean, variance, get(f"{norm}.weight"), get(f"{norm}.bias"), 1e-5)

    def run_block(self, x: Tensor, name: str, stride: int) -> Tensor:
        y = self.convolve(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
        y = self.convolve(y, f"{name}.conv2", f"{name}.bn2", 1)
        if stride > 1:
            x = self.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return y.add(x).relu()

    def run(self, images: Tensor) -> Tensor:
        # From here on the activations stay in oneDNN's layouts.
        x = images.to_dnnl() if has_dnnl() else images
        x = self.convolve(x, "conv1", "bn1", 2).relu()
        x = x.max_pool2d([3], [2], [1], [1], False)
        for name, stride in self.blocks:
            x = self.run_block(x, name, stride)
        get = self.weights.get_tensor
        return x.mean([2, 3], False).linear(get("fc.weight"), get("fc.bias"))
