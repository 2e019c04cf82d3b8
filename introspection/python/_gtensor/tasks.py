"""Gives tasks and their results attributes, and lets an image be a path, a file or pixels."""

import functools
import os
from collections.abc import Callable
from typing import Any

from gi.repository import Gio

from _gtensor.construction import asarray
from _gtensor.errors import refusal
from _gtensor.namespace import adapted, extends
from _gtensor.properties import add_attributes

IMAGE_VERBS = {"ImageClassifier": "classify", "ObjectDetector": "detect", "ImageFilter": "apply"}
TEXT_TASKS = ("TextTask", "TextEmbedder", "TextClassifier")


def read_pixels(image: Any) -> Any:
    if not hasattr(image, "getbands"):
        return asarray(image)
    # Pillow's own samples may be a palette's indices or inks, and it clips deep ones to 8 bits.
    if image.mode.startswith(("I", "F")):
        raise refusal("DTYPE", f"an image has 8-bit samples, not those of mode {image.mode}")
    has_alpha = image.mode.endswith(("A", "a")) or "transparency" in image.info
    mode = "L" if image.mode == "L" else "RGBA" if has_alpha else "RGB"
    samples = asarray(memoryview(image.convert(mode).tobytes()))
    return samples.reshape((image.height, image.width, len(mode)))


def taking_images(of_tensor: Callable[..., Any], of_file: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(of_tensor)
    def call(self: Any, image: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(image, str | os.PathLike | Gio.File):
            return of_file(self, image, *args, **kwargs)
        return of_tensor(self, read_pixels(image), *args, **kwargs)

    return call


for name in ("Hub", "Prediction", "Detection", "ImageTask", *IMAGE_VERBS, *TEXT_TASKS):
    add_attributes(adapted(name))

for name, verb in IMAGE_VERBS.items():
    task = adapted(name)
    for ending in ("", "_async"):
        methods = getattr(task, verb + ending), getattr(task, f"{verb}_gfile{ending}")
        setattr(task, verb + ending, taking_images(*methods))


@extends(adapted("Prediction"))
class PredictionIdiom:
    def __repr__(self: Any) -> str:
        return f"<Prediction {self.label!r}: {self.score:.4g}>"


@extends(adapted("Detection"))
class DetectionIdiom:
    def __repr__(self: Any) -> str:
        box = f"{self.width:.0f}x{self.height:.0f} at ({self.x:.0f}, {self.y:.0f})"
        return f"<Detection {self.label!r}: {self.score:.4g}, {box}>"
