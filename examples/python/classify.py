"""Prints the likeliest classes of images: classify.py MODEL_FOLDER IMAGE..."""

import sys
import time
from pathlib import Path

import gi

gi.require_version("GTensor", "1.0")
from gi.repository import GLib
from gi.repository.GTensor import Archive, DType, ImageMode, Interpolation, Tensor, has_dnnl

TOP = 5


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


def read_input(path: str, settings: GLib.KeyFile) -> Tensor:
    """Scales an image's shorter side, crops its centre and normalises it, as a batch of one."""
    mean, std = (settings.get_double_list("input", key) for key in ("mean", "std"))
    side, crop = (settings.get_integer("input", key) for key in ("shorter-side", "crop"))

    image = Tensor.new_from_image_file(path, ImageMode.GRAY if len(mean) == 1 else ImageMode.RGB)
    image = image.permute([2, 0, 1])
    sizes = image.get_sizes()[1:]
    sizes = [size * side // min(sizes) for size in sizes]
    image = image.interpolate(sizes, Interpolation.CUBIC, True, False)
    for dim, size in enumerate(sizes, 1):
        image = image.narrow(dim, round((size - crop) / 2), crop)

    def per_channel(values: list[float]) -> Tensor:
        return Tensor.new_from_doubles(values, [len(values), 1, 1], DType.FLOAT32)

    image = image.cast(DType.FLOAT32).div(Tensor.new_scalar(255))
    return image.sub(per_channel(mean)).div(per_channel(std)).unsqueeze(0)


def main(folder: Path, paths: list[str]) -> None:
    network = ResNet(folder / "model.safetensors")
    labels = GLib.file_get_contents(str(folder / "labels.txt"))[1].decode().splitlines()
    settings = GLib.KeyFile()
    settings.load_from_file(str(folder / "input.ini"), GLib.KeyFileFlags.NONE)

    for path in paths:
        start = time.perf_counter()
        scores, classes = network.run(read_input(path, settings)).softmax(-1).topk(TOP, -1, True)
        print(f"{Path(path).name} ({(time.perf_counter() - start) * 1000:.1f} ms)")
        for score, index in zip(scores.to_doubles(), classes.to_ints(), strict=True):
            print(f"  {score * 100:5.1f}%  {labels[index]}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("Usage: classify.py MODEL_FOLDER IMAGE...")
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except GLib.Error as error:
        sys.exit(error.message)
