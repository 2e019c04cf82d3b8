"""Reads Fashion-MNIST from where the dataset-fashion-mnist package installs it."""

import gzip
from pathlib import Path

FOLDER = Path("/usr/share/datasets/fashion-mnist")
SIDE = 28
IMAGES_HEADER_BYTES = 16
LABELS_HEADER_BYTES = 8


def read(split: str) -> tuple[bytes, bytes]:
    """Returns the grey pixels and the class numbers of the "train" or "t10k" split."""
    pixels = gzip.decompress((FOLDER / f"{split}-images-idx3-ubyte.gz").read_bytes())
    classes = gzip.decompress((FOLDER / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    return pixels[IMAGES_HEADER_BYTES:], classes[LABELS_HEADER_BYTES:]
