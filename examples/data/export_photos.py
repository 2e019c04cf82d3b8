"""Saves the first photos of Fashion-MNIST's test set in a folder, named by their true class."""

import sys
from pathlib import Path

import fashion_mnist
from PIL import Image

COUNT = 3


def main(folder: Path) -> None:
    labels = (Path(__file__).parent / "fashion" / "labels.txt").read_text("utf-8").splitlines()
    pixels, classes = fashion_mnist.read("t10k")
    side = fashion_mnist.SIDE

    folder.mkdir(parents=True, exist_ok=True)
    for index in range(COUNT):
        name = labels[classes[index]].lower().replace(" ", "-").replace("/", "-")
        photo = Image.frombytes("L", (side, side), pixels[index * side * side :])
        photo.save(folder / f"photo-of-{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
