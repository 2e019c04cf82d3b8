"""Files that each release of GTensor wrote, which every later version must open whole."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from bridge import DTYPES, GLib, GTensor, Layout, Tensor, to_numpy
from gi.repository.GTensor import (
    Archive,
    BatchNorm,
    Conv,
    Embedding,
    GroupNorm,
    LayerNorm,
    Linear,
    Module,
    Optimizer,
    Sequential,
)
from optional_modules import needs_module
from programs import SOURCE

FOLDER = SOURCE / "tests/stored/1.0"
METADATA = {"empty": "", "note": 'Zoë said "hi"\n'}


def elements(dtype):
    if dtype == "bool":
        values = [True, False, False, True, True, False]
    elif "int" in dtype:
        values = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1, 2, 100]
    elif "complex" in dtype:
        values = [complex(k / 4, -k) for k in range(6)]
    else:
        values = [-1.5, -0.0, 0.25, 96, np.inf, np.nan]
    return np.array(values, dtype.replace("bfloat16", "float32")).reshape(2, 3)


def contents(lacking=None):
    """The dtype and the elements of each name."""
    return {
        dtype: (dtype, elements(dtype)) for dtype in [*DTYPES, "bfloat16"] if dtype != lacking
    } | {
        "scalar": ("int64", np.array(-7, "int64")),
        "no rows/été": ("float32", np.zeros((0, 4), "float32")),
    }


def check(tensor, dtype, expected):
    assert GTensor.dtype_get_name(tensor.dtype) == dtype
    assert tensor.shape == expected.shape
    assert to_numpy(tensor).tobytes() == expected.tobytes()


def open_archive(name):
    return Archive.new_from_file(str(FOLDER / name))


@pytest.mark.parametrize(
    ("name", "kind", "lacking", "metadata"),
    [
        ("tensors.safetensors", "SAFETENSORS", "complex128", METADATA),
        ("sharded.safetensors.index.json", "SHARDED", "complex128", METADATA),
        ("stored.npz", "NPZ", "bfloat16", {}),
        ("deflated.npz", "NPZ_DEFLATED", "bfloat16", {}),
    ],
)
def test_archive(name, kind, lacking, metadata):
    archive, expected = open_archive(name), contents(lacking)
    assert archive.get_format() == getattr(GTensor.ArchiveFormat, kind)
    assert archive.get_names() == list(expected)
    assert archive.get_metadata() == metadata
    for key, (dtype, array) in expected.items():
        check(archive.get_tensor(key), dtype, array)


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy(dtype):
    check(open_archive(f"npy/{dtype}.npy").get_tensor("arr_0"), dtype, elements(dtype))


def picture():
    y, x = np.mgrid[:12, :9]
    return np.stack([40 + 8 * x, 200 - 6 * y, 90 + 3 * (x + y), 255 - 20 * y], -1).astype("uint8")


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [("rgb.png", "RGB", 0), ("rgba.png", "RGBA", 0), ("rgb.jpg", "RGB", 12)],
)
def test_image(name, mode, tolerance):
    image = Tensor.new_from_image_file(str(FOLDER / name), getattr(GTensor.ImageMode, mode))
    np.testing.assert_allclose(
        to_numpy(image), picture()[..., : len(mode)].astype(int), rtol=0, atol=tolerance
    )


def every_layer():
    return Sequential(
        Embedding(3, 2),
        Conv(2, 2, [1, 2]),
        BatchNorm(2),
        Sequential(GroupNorm(1, 2), LayerNorm([2])),
        Linear(2, 1),
    )


STATE_SHAPES = {
    "0.weight": (3, 2),
    "1.weight": (2, 2, 1, 2),
    "1.bias": (2,),
    **{f"2.{name}": (2,) for name in ("weight", "bias", "running_mean", "running_var")},
    "2.num_batches_tracked": (),
    **{f"3.{child}.{name}": (2,) for child in "01" for name in ("weight", "bias")},
    "4.weight": (1, 2),
    "4.bias": (1,),
}


def module_state():
    return {
        name: (10 * i + np.arange(np.prod(shape)))
        .reshape(shape)
        .astype("float32" if shape else "int64")
        for i, (name, shape) in enumerate(STATE_SHAPES.items())
    }


def test_module():
    module, loaded = every_layer(), Archive()
    module.load_state(open_archive("module.safetensors"))
    module.save_state(loaded)
    assert set(loaded.get_names()) == set(STATE_SHAPES)
    for name, array in module_state().items():
        check(loaded.get_tensor(name), array.dtype.name, array)


# A checkpoint is from after two of these steps. Its parameter "idle" takes part only in the third.
START = np.array([1.0, -2.0])
GRADIENTS = np.array([[0.5, -0.25], [-1.0, 2.0], [0.75, 0.5]])
RATE, DECAY, MOMENTUM, BETA1, BETA2, EPSILON = 0.1, 0.2, 0.7, 0.8, 0.95, 0.03


def sgd(gradients, momentum=0):
    weights, velocity = START, 0
    for gradient in gradients:
        velocity = momentum * velocity + gradient + DECAY * weights
        weights = weights - RATE * velocity
    return weights


def adamw(gradients):
    weights, mean, square = START, 0, 0
    for step, gradient in enumerate(gradients, 1):
        mean = BETA1 * mean + (1 - BETA1) * gradient
        square = BETA2 * square + (1 - BETA2) * gradient**2
        change = mean / (1 - BETA1**step) / (np.sqrt(square / (1 - BETA2**step)) + EPSILON)
        weights = weights * (1 - RATE * DECAY) - RATE * change
    return weights


@pytest.mark.parametrize(
    ("name", "make", "formula"),
    [
        ("sgd", Optimizer.new_sgd, sgd),
        ("sgd-momentum", Optimizer.new_sgd, lambda gradients: sgd(gradients, MOMENTUM)),
        ("adamw", Optimizer.new_adamw, adamw),
    ],
)
def test_training_resumes(name, make, formula):
    archive, module = open_archive(f"{name}.safetensors"), Module()
    for parameter in ("busy", "idle"):
        module.set_parameter(parameter, Tensor.zeros([2]))
    optimizer = make(module, 1)
    module.load_state(archive)
    optimizer.load_state(archive)

    for parameter in (module.busy, module.idle):
        parameter.set_grad(Tensor(GRADIENTS[2].astype("float32")))
    optimizer.step()
    np.testing.assert_allclose(module.busy.tolist(), formula(GRADIENTS), rtol=1e-6)
    np.testing.assert_allclose(module.idle.tolist(), formula(GRADIENTS[2:]), rtol=1e-6)


SPARSE = np.array([[0, 1.5, 0], [-2, 0, 3]], "float32")


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickle(protocol):
    tensors = pickle.loads((FOLDER / f"protocol-{protocol}.pickle").read_bytes())
    for name, (dtype, array) in contents().items():
        check(tensors.pop(name), dtype, array)
    assert not tensors.pop("undefined").is_defined()

    layouts = {"coo": Layout.SPARSE_COO, "csr": Layout.SPARSE_CSR, "leaf": Layout.STRIDED}
    layouts["dnnl"] = Layout.DNNL if GTensor.has_dnnl() else Layout.STRIDED
    assert {name: tensor.get_layout() for name, tensor in tensors.items()} == layouts
    for name, tensor in tensors.items():
        assert tensor.requires_grad == (name == "leaf")
        check(tensor.detach(), "float32", SPARSE)


# What is new in 1.1.

NEWER = SOURCE / "tests/stored/1.1"
GGUF_DTYPES = ["int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
# The elements and the bytes of a block.
BLOCK_SIZES = {"Q8_0": (32, 34), "Q4_0": (32, 18), "Q4_1": (32, 20), "Q5_0": (32, 22)}
BLOCK_SIZES |= {"Q5_1": (32, 24), "Q4_K": (256, 144), "Q5_K": (256, 176), "Q6_K": (256, 210)}
TYPED_METADATA = {
    "uint8": "byte 255",
    "int8": "(int16 -128,)",
    "uint16": "uint16 65535",
    "int16": "int16 -32768",
    "uint32": "uint32 4294967295",
    "int32": "-2147483648",
    "uint64": "uint64 18446744073709551615",
    "int64": "int64 -9223372036854775808",
    "float32": "-1.5",
    "float64": "(0.1,)",
    "bool": "true",
    "string": "'Zoë'",
    "strings": "['', 'été']",
    "byte strings": "[[byte 255, 0], []]",
    "numbers": "[0.25, 96]",
    "no numbers": "@au []",
    "arrays": "[<[1, 2]>, <['x']>]",
}


def blocks(kind):
    """Three rows of one block. Any two of these bytes are a finite scale."""
    return bytes(7 * i % 61 for i in range(3 * BLOCK_SIZES[kind][1]))


def check_blocks(tensor, kind):
    assert tensor.get_quantization() == getattr(GTensor.Quantization, kind)
    assert tensor.shape == (3, BLOCK_SIZES[kind][0])
    assert tensor.to_blocks().get_data() == blocks(kind)


def gguf_contents():
    return {name: pair for name, pair in contents().items() if pair[0] in GGUF_DTYPES}


@pytest.mark.parametrize(
    ("name", "kind"), [("tensors.gguf", "GGUF"), ("split-00001-of-00003.gguf", "GGUF_SPLIT")]
)
def test_gguf(name, kind):
    archive = Archive.new_from_file(str(NEWER / name))
    assert archive.get_format() == getattr(GTensor.ArchiveFormat, kind)
    assert archive.get_names() == [*gguf_contents(), *BLOCK_SIZES]
    assert {key: archive.get_metadata_value(key) for key in archive.get_metadata_keys()} == {
        key: GLib.Variant.parse(None, text) for key, text in TYPED_METADATA.items()
    }
    for key, (dtype, array) in gguf_contents().items():
        check(archive.get_tensor(key), dtype, array)
    for key in BLOCK_SIZES:
        check_blocks(archive.get_tensor(key), key)


@pytest.mark.parametrize("protocol", [2, 5])
def test_quantized_pickle(protocol):
    tensors = pickle.loads((NEWER / f"protocol-{protocol}.pickle").read_bytes())
    assert list(tensors) == list(BLOCK_SIZES)
    for kind, tensor in tensors.items():
        check_blocks(tensor, kind)


def matrix(n_rows, n_columns, seed):
    """Each row has every 64th from -8 to 7, which Q4_0 holds exactly."""
    row, column = np.mgrid[:n_rows, :n_columns]
    return (((2 * (row // 3) + 1) * column + seed * row) % 16 - 8) / 64


# A Llama of one layer with two heads. Its file has Q8_0, Q4_0, float16 and float32.
EMBEDDING, HEAD = matrix(5, 32, 1), matrix(5, 32, 3)
Q, K, V, OUT = (matrix(32, 32, seed) for seed in (5, 7, 9, 11))
GATE, UP, DOWN = matrix(48, 32, 13), matrix(48, 32, 2), matrix(32, 48, 4)
NORM = 1 + np.arange(32) / 32


def log_probabilities(ids):
    """Of each token after the first."""

    def norm(x):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * NORM

    def heads(x, rotates=True):
        x = x.reshape(-1, 2, 16).transpose(1, 0, 2)
        angles = np.outer(range(len(ids)), 1e4 ** (-np.arange(8) / 8)) * rotates
        pairs = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * angles)
        return np.concatenate([pairs.real, pairs.imag], -1)

    x = EMBEDDING[ids]
    weights = np.tril(np.exp(heads(norm(x) @ Q.T) @ heads(norm(x) @ K.T).transpose(0, 2, 1) / 4))
    mixed = weights / weights.sum(-1, keepdims=True) @ heads(norm(x) @ V.T, rotates=False)
    x = x + np.hstack(mixed) @ OUT.T
    gate = norm(x) @ GATE.T
    x = x + (gate / (1 + np.exp(-gate)) * (norm(x) @ UP.T)) @ DOWN.T
    logits = norm(x) @ HEAD.T
    return logits[range(len(ids) - 1), ids[1:]] - np.log(np.exp(logits).sum(-1))[:-1]


def test_quantized_model():
    generator = GTensor.TextGenerator.new_from_file(str(NEWER / "llama-q4_0.gguf"))
    settings = generator.props
    assert (settings.context_length, settings.temperature, settings.top_k) == (16, 0.5, 3)
    assert GTensor.Chat(generator).render_prompt("ab") == "user:ab<end>"

    # Products round their inputs to 8 bits.
    scores = generator.score("abbaabb").tolist()
    np.testing.assert_allclose(scores, log_probabilities([2, 1, 0, 2, 1]), rtol=0, atol=0.02)


def chord():
    """Two channels of 0.1 s at 8 kHz, which fade in and out, in steps that 16 bits hold."""
    time = np.arange(800) / 8000
    waves = np.sin(2 * np.pi * np.outer([440, 660], time)) * np.sin(10 * np.pi * time)
    return np.round(16384 * waves) / 32768


@needs_module("media")
@pytest.mark.parametrize(
    ("suffix", "tolerance"), [("wav", 0), ("flac", 0), ("ogg", 0.05), ("opus", 0.05)]
)
def test_sound(suffix, tolerance):
    reader = GTensor.AudioReader.new_from_file(str(NEWER / f"chord.{suffix}"), 8000, 0)
    np.testing.assert_allclose(to_numpy(reader.read(0)), chord(), rtol=0, atol=tolerance)


REPOSITORY = {
    "config.json": b'{"model_type": "bert"}',
    "model.safetensors": bytes(range(32)),
    "vocab.txt": b"a\nb\n",
}


@pytest.mark.parametrize("offline", [False, True])
def test_hub_cache(offline):
    """The endpoint is no address, so any request would fail."""
    hub = GTensor.Hub(cache_folder=str(NEWER / "hub"), endpoint="nowhere", offline=offline)
    folder = Path(hub.fetch("org/name"))
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == REPOSITORY

    # Only the stored listing tells a file that was left out from one that does not exist.
    with pytest.raises(GLib.Error, match=r"README\.md: "):
        hub.fetch_file("org/name", "README.md")
    with pytest.raises(GLib.Error, match="has no file"):
        hub.fetch_file("org/name", "LICENSE")
