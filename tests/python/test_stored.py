"""Files that GTensor 1.0 wrote, which every later version must open whole."""

import pickle

import numpy as np
import pytest
from bridge import DTYPES, GTensor, Layout, Tensor, to_numpy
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
