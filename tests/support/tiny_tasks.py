"""Networks for the tasks whose results NumPy can tell."""

import numpy as np
from programs import SOURCE
from tiny_onnx import constant, node, port, write

MODELS = SOURCE / "tests/tasks/models"
FREE = ("batch", 3, "height", "width")


def write_fixed(path, outputs, sizes=FREE, **options):
    """A network that takes an image, and gives the same arrays whatever it shows."""
    arrays = {name: np.array([array], np.float32) for name, array in outputs.items()}
    return write(
        path,
        [port("images", "float32", sizes)],
        [node("Identity", [f"{name} value"], name) for name in arrays],
        [port(name, "float32", array.shape) for name, array in arrays.items()],
        [constant(f"{name} value", array) for name, array in arrays.items()],
        **options,
    )


def write_filter(path, nodes, constants=(), sizes=FREE, dtype="float32"):
    """The nodes lead from "x" to "y"."""
    outputs = [port("y", dtype, [None] * 4)]
    arrays = [constant(name, array) for name, array in dict(constants).items()]
    return write(path, [port("x", dtype, sizes)], nodes, outputs, arrays)


def conv(source, weight, result, size=3, stride=1):
    return node("Conv", [source, weight], result, pads=[size // 2] * 4, strides=[stride] * 2)


def upscaler_layers(width=64, depth=4, seed=0):
    """The nodes and weights of a network like ESPCN, which doubles an image."""
    random = np.random.default_rng(seed)
    channels = [3, *[width] * (depth - 1), 12]
    nodes, weights = [], {}
    for i in range(depth):
        sizes = (channels[i + 1], channels[i], 3, 3)
        weights[f"w{i}"] = (random.normal(0.3, 0.6, sizes) / (3 * channels[i])).astype(np.float32)
        nodes += [conv(f"r{i - 1}" if i else "x", f"w{i}", f"c{i}")]
        nodes += [node("Relu", [f"c{i}"], f"r{i}")]
    return [*nodes, node("DepthToSpace", [f"r{depth - 1}"], "y", blocksize=2)], weights
