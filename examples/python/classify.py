"""Prints the likeliest classes of images: classify.py MODEL IMAGE...

MODEL is an ONNX image classifier. data/README.md describes the files that may lie beside it.
"""

import configparser
import sys
import time
from pathlib import Path

import gi

gi.require_version("GTensor", "1.0")
from gi.repository import GLib
from gi.repository.GTensor import DType, ImageMode, Interpolation, Model, Tensor

TOP = 5
DEFAULT_CROP = 224
GRAY_DEFAULTS = {"mean": "0", "std": "1"}
COLOR_DEFAULTS = {"mean": "0.485;0.456;0.406", "std": "0.229;0.224;0.225"}


def per_channel(settings: configparser.SectionProxy, key: str) -> Tensor:
    values = [float(word) for word in settings[key].split(";") if word]
    if len(values) not in (1, 3):
        sys.exit(f"input.ini: “{key}” must be one number, or three.")
    return Tensor.new_from_doubles(values, [len(values), 1, 1], DType.FLOAT32)


class Classifier:
    def __init__(self, path: Path) -> None:
        self.model = Model.new_from_file(str(path))
        inputs = self.model.get_inputs()
        if len(inputs) != 1 or inputs[0].get_rank() != 4 or not self.model.get_outputs():
            sys.exit("The model is not an image classifier: it must take one input of rank 4.")

        self.input = inputs[0]
        batch, *sizes = self.input.get_sizes()
        self.batch = max(batch, 1)
        self.is_channels_last = sizes[2] in (1, 3) and sizes[0] not in (1, 3)
        self.is_gray = sizes.pop(2 if self.is_channels_last else 0) == 1

        config = configparser.ConfigParser(interpolation=None)
        config["input"] = GRAY_DEFAULTS if self.is_gray else COLOR_DEFAULTS
        config.read(path.with_name("input.ini"), "utf-8-sig")
        settings = config["input"]
        self.crop = [size if size > 0 else settings.getint("crop", DEFAULT_CROP) for size in sizes]
        self.shorter_side = max(settings.getint("shorter-side", 0), *self.crop)
        self.mean, self.std = per_channel(settings, "mean"), per_channel(settings, "std")
        if not (self.mean / self.std).isfinite().all():
            sys.exit("input.ini: “mean” must be finite, and “std” must be other than 0.")

        labels = path.with_name("labels.txt")
        self.labels = labels.read_text("utf-8-sig").splitlines() if labels.exists() else []

    def read_input(self, path: str) -> Tensor:
        """Scales an image's shorter side, crops its centre and normalises it, as a batch."""
        mode = ImageMode.GRAY if self.is_gray else ImageMode.RGB
        x = Tensor.new_from_image_file(path, mode).permute([2, 0, 1])
        sizes = [size * self.shorter_side // min(x.shape[1:]) for size in x.shape[1:]]
        x = x.interpolate(sizes, Interpolation.CUBIC, antialias=True)
        for dim, (size, crop) in enumerate(zip(sizes, self.crop, strict=True), 1):
            x = x.narrow(dim, round((size - crop) / 2), crop)
        if self.input.get_dtype() != DType.UINT8:
            x = (x / 255 - self.mean) / self.std
        if self.is_channels_last:
            x = x.permute([1, 2, 0])
        return x[None].expand([self.batch, -1, -1, -1]).cast(self.input.get_dtype())

    def predict(self, path: str) -> Tensor:
        output, *_ = self.model.run({self.input.get_name(): self.read_input(path)}).values()
        scores = output.reshape([self.batch, -1])[0].cast(DType.FLOAT32)
        # Some models end with a softmax of their own.
        are_probabilities = scores.min() >= 0 and abs(scores.sum() - 1) < 1e-2
        return scores if are_probabilities else scores.softmax(0)

    def label(self, index: int) -> str:
        return self.labels[index] if index < len(self.labels) else f"class {index}"


def main(model: Path, paths: list[str]) -> None:
    classifier = Classifier(model)
    for path in paths:
        start = time.perf_counter()
        probabilities = classifier.predict(path)
        scores, classes = probabilities.topk(min(TOP, len(probabilities)))
        print(f"{Path(path).name} ({(time.perf_counter() - start) * 1000:.1f} ms)")
        for score, index in zip(scores.tolist(), classes.tolist(), strict=True):
            print(f"  {score * 100:5.1f}%  {classifier.label(index)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("Usage: classify.py MODEL IMAGE...")
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except GLib.Error as error:
        sys.exit(error.message)
    except (OSError, ValueError, configparser.Error) as error:
        sys.exit(str(error))
