"""ResNet-18 on scikit-image's photos, in every language, against PyTorch."""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import reference_tasks
import skimage.data
import torch
import transformers
from PIL import Image
from programs import BUILD, LANGUAGES, classify, fetch, rankings, run
from reference_resnet import load_resnet, make_transform
from safetensors.torch import save_file

HERE = Path(__file__).parent
# Colour and grey, PNG and JPEG, wide and square.
NAMES = [
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "motorcycle_left.png",
    "camera.png",
    "rocket.jpg",
]
PHOTOS = [Path(skimage.data.__file__).parent / name for name in NAMES]


@pytest.fixture(scope="module")
def folder():
    """The network of examples/run --resnet."""
    return fetch("microsoft/resnet-18")


@pytest.fixture(scope="module")
def labels(folder):
    return transformers.AutoConfig.from_pretrained(folder).id2label


@pytest.fixture(scope="module")
def probabilities(folder):
    photos = [Image.open(path).convert("RGB") for path in PHOTOS]
    return reference_tasks.image_logits(folder, photos).softmax(1)


@pytest.fixture(scope="module")
def timm_run():
    network = load_resnet()
    transform = make_transform(network)
    images = torch.stack([transform(Image.open(path).convert("RGB")) for path in PHOTOS])
    with torch.inference_mode():
        return images, network(images)


@pytest.mark.parametrize("language", LANGUAGES)
def test_top_five(language, folder, labels, probabilities):
    scores, classes = probabilities.topk(5)
    printed = rankings(classify(language, folder, *PHOTOS))

    assert [[label for label, _ in each] for each in printed] == [
        [labels[index] for index in row] for row in classes.tolist()
    ]
    percentages = [[score for _, score in each] for each in printed]
    np.testing.assert_allclose(percentages, scores * 100, atol=0.3)


@pytest.mark.parametrize("language", LANGUAGES)
def test_logits(language, timm_run, tmp_path):
    """The networks that are built from operators."""
    images, expected = timm_run
    weights = fetch("timm/resnet18.a1_in1k/model.safetensors")
    save_file({"images": images}, tmp_path / "input")
    command = {
        "python": [sys.executable, HERE / "logits.py"],
        "gjs": ["gjs", "-m", HERE / "logits.js"],
    }.get(language, [BUILD / f"tests/peers/logits-{language}"])

    process = run(*command, weights, tmp_path / "input")
    assert process.returncode == 0, process.stderr
    logits = np.array(process.stdout.split(), float).reshape(expected.shape)
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3)


def cover_patches(photo, x, y, side):
    """Copies of a photo, each with up to 3×3 cells of a 10×10 grid in the photo's mean colour."""
    pixels = np.asarray(photo)
    color = pixels.mean((0, 1)).round()
    lines = np.floor(np.arange(-1, 12).clip(0, 10) * side / 10 + 0.5).astype(int)
    for row, column in itertools.product(range(10), repeat=2):
        covered = pixels.copy()
        covered[y:, x:][lines[row] : lines[row + 3], lines[column] : lines[column + 3]] = color
        yield Image.fromarray(covered)


@pytest.mark.parametrize("path", PHOTOS[1:5], ids=NAMES[1:5])
def test_heat_maps(path, folder, labels):
    """Against the same occlusion with transformers."""
    process = run("gjs", "-m", HERE / "heat.js", folder, path)
    assert process.returncode == 0, process.stderr
    found, photo = json.loads(process.stdout), Image.open(path).convert("RGB")
    side = int(min(photo.size) * 224 / 256 + 0.5)
    x, y = ((size - side) // 2 for size in photo.size)
    assert found["crop"] == {"x": x, "y": y, "width": side, "height": side}

    logits = reference_tasks.image_logits(folder, [photo, *cover_patches(photo, x, y, side)])
    best = logits[0].softmax(0).topk(5)
    for each, ours, probability, index in zip(found["classes"], found["heats"], *best, strict=True):
        assert each["label"] == labels[index.item()].split(",")[0]
        assert each["probability"] == pytest.approx(probability.item(), abs=0.003)
        falls = (logits[0, index] - logits[1:, index]).reshape(1, 1, 10, 10)
        heat = torch.nn.functional.interpolate(falls, 224, mode="bicubic")[0, 0]
        heat = (heat - heat.mean()).relu()
        np.testing.assert_allclose(ours, heat / heat.max(), atol=0.01)
