"""Trains the bundled network on Fashion-MNIST, and writes it as an ONNX file.

Needs the packages dataset-fashion-mnist and python3-onnx.
"""

import argparse
import json
import sys
import time
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
sys.path.append(str(DATA))

import fashion_mnist
from fashion_network import SIDE, make_network
from fashion_onnx import write_onnx
from gi.repository import GTensor
from gi.repository.GTensor import DType, Generator, Module, Optimizer, Tensor

import gtensor

BATCH = 64
EPOCHS = 3
PEAK_LEARNING_RATE = 6e-3
WARM_UP = 0.2
WEIGHT_DECAY = 0.05
BAR_WIDTH = 30


class Split:
    """Gives batches of images, prepared as the classifier prepares them, and their classes."""

    def __init__(self, name: str) -> None:
        pixels, classes = (gtensor.asarray(memoryview(data)) for data in fashion_mnist.read(name))
        self.images = pixels.reshape(-1, 1, fashion_mnist.SIDE, fashion_mnist.SIDE)
        self.classes = classes.cast(DType.INT64)
        settings = json.loads((DATA / "fashion/preprocessor_config.json").read_bytes())
        self.mean, self.std = (255 * settings[key][0] for key in ("image_mean", "image_std"))

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        images = self.images[rows].interpolate([SIDE, SIDE], "cubic", antialias=True)
        return (images.cast(DType.FLOAT32) - self.mean) / self.std, self.classes[rows]


class ProgressBar:
    """Redraws one line on a terminal, and prints a line for each tenth elsewhere."""

    def __init__(self, n_steps: int) -> None:
        self.n_steps, self.start, self.shown = n_steps, time.monotonic(), -1

    def show(self, done: int, loss: float) -> None:
        is_live = sys.stderr.isatty()
        mark = done * (1000 if is_live else 10) // self.n_steps
        if mark == self.shown:
            return
        self.shown = mark
        bar = "#" * (BAR_WIDTH * done // self.n_steps)
        left = (time.monotonic() - self.start) * (self.n_steps - done) / done
        line = (
            f"[{bar:{BAR_WIDTH}}] {done / self.n_steps:4.0%}  loss {loss:.3f}  {left:4.0f} s left"
        )
        print(line, end="\r" if is_live and done < self.n_steps else "\n", file=sys.stderr)


def learning_rate(progress: float) -> float:
    """Rises, and then falls to 0, in straight lines."""
    return PEAK_LEARNING_RATE * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def train(network: Module, split: Split, n_steps: int) -> None:
    optimizer = Optimizer.new_adamw(network, weight_decay=WEIGHT_DECAY)
    bar, average_loss = ProgressBar(n_steps), 0.0
    for step in range(n_steps):
        first = step % (len(split) // BATCH) * BATCH
        if first == 0:
            order = Tensor.randperm(len(split))
        images, classes = split[order[first : first + BATCH]]

        loss = network(images).cross_entropy(classes)
        optimizer.zero_grad()
        loss.backward()
        optimizer.set_learning_rate(learning_rate((step + 0.5) / n_steps))
        optimizer.step()

        average_loss += (float(loss) - average_loss) / min(step + 1, 100)
        bar.show(step + 1, average_loss)


def measure_accuracy(network: Module, split: Split, count: int) -> float:
    n_right = 0
    network.eval()
    with GTensor.no_grad():
        for first in range(0, count, BATCH):
            images, classes = split[first : min(first + BATCH, count)]
            n_right += int((network(images).argmax(1) == classes).sum())
    return n_right / count


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the ONNX file to write")
    parser.add_argument("--steps", type=positive, help=f"{EPOCHS} epochs by default")
    parser.add_argument("--test-images", type=positive, help="all by default")
    options = parser.parse_args()
    if not options.output.parent.is_dir() or options.output.is_dir():
        parser.error(f"cannot write a file at {options.output}")
    if not fashion_mnist.FOLDER.is_dir():
        parser.error("the package dataset-fashion-mnist is not installed")

    Generator.get_default().reseed(0)
    network, training, test = make_network(), Split("train"), Split("t10k")
    train(network, training, options.steps or EPOCHS * (len(training) // BATCH))
    count = min(options.test_images or len(test), len(test))
    print(f"test accuracy: {measure_accuracy(network, test, count):.2%}")
    write_onnx(network, options.output)


if __name__ == "__main__":
    main()
