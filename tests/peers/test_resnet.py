"""ResNet-18 on scikit-image's photos, in every language, against PyTorch."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from fetch_resnet import ensure_model
from PIL import Image
from programs import BUILD, LANGUAGES, classify, rankings, run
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
def reference():
    network = load_resnet()
    transform = make_transform(network)
    images = torch.stack([transform(Image.open(path).convert("RGB")) for path in PHOTOS])
    with torch.inference_mode():
        return images, network(images)


@pytest.mark.parametrize("language", LANGUAGES)
def test_top_five(language, reference):
    labels = (ensure_model() / "labels.txt").read_text().splitlines()
    scores, classes = reference[1].softmax(1).topk(5)
    printed = rankings(classify(language, ensure_model() / "model.onnx", *PHOTOS))

    assert [[label for label, _ in each] for each in printed] == [
        [labels[index] for index in row] for row in classes
    ]
    percentages = [[score for _, score in each] for each in printed]
    np.testing.assert_allclose(percentages, scores * 100, atol=0.3)


@pytest.mark.parametrize("language", LANGUAGES)
def test_logits(language, reference, tmp_path):
    images, expected = reference
    save_file({"images": images}, tmp_path / "input")
    command = {
        "python": [sys.executable, HERE / "logits.py"],
        "gjs": ["gjs", "-m", HERE / "logits.js"],
    }.get(language, [BUILD / f"tests/peers/logits-{language}"])

    process = run(*command, ensure_model() / "model.safetensors", tmp_path / "input")
    assert process.returncode == 0, process.stderr
    logits = np.array(process.stdout.split(), float).reshape(expected.shape)
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3)


def test_heat_maps():
    """Against Grad-CAM, which for this network is the same map by another route."""
    network, photos = load_resnet(), PHOTOS[1:5]
    labels = (ensure_model() / "labels.txt").read_text().splitlines()
    normalize = make_transform(network).transforms[-1]
    process = run("gjs", "-m", HERE / "heat.js", ensure_model() / "model.onnx", *photos)
    assert process.returncode == 0, process.stderr

    for path, line in zip(photos, process.stdout.splitlines(), strict=True):
        found, photo = json.loads(line), Image.open(path).convert("RGB")
        side = round(min(photo.size) * 224 / 235)
        x, y = ((size - side) // 2 for size in photo.size)
        assert found["crop"] == {"x": x, "y": y, "side": side}

        square = photo.crop((x, y, x + side, y + side)).resize((224, 224), Image.BICUBIC)
        image = normalize(torch.tensor(np.asarray(square)).permute(2, 0, 1) / 255)
        features = network.forward_features(image[None]).detach().requires_grad_()
        logits = network.forward_head(features)[0]
        for each, probability, index in zip(
            found["classes"], *logits.softmax(0).topk(5), strict=True
        ):
            (gradient,) = torch.autograd.grad(logits[index], features, retain_graph=True)
            evidence = (
                (gradient.mean((2, 3), keepdim=True) * features).sum(1, keepdim=True).detach()
            )
            heat = torch.nn.functional.interpolate(evidence, 224, mode="bicubic")[0, 0]
            assert each["label"] == labels[index].split(",")[0]
            assert each["probability"] == pytest.approx(probability.item(), abs=0.003)
            heat = (heat - heat.mean()).relu()
            np.testing.assert_allclose(each["heat"], heat / heat.max(), atol=0.01)
