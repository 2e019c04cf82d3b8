"""How an image reaches a classifier. The peers suite compares larger networks."""

import json

import numpy as np
import pytest
from bridge import GTensor, wait_for
from gi.repository import Gio
from numpy.testing import assert_allclose
from PIL import Image
from tiny_onnx import node, port, write
from tiny_tasks import FREE, MODELS, write_fixed

EXPECTED = json.loads((MODELS / "expected.json").read_text())
PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))


def by_class(predictions):
    return [each.score for each in sorted(predictions, key=lambda each: each.index)]


@pytest.mark.parametrize("name", ["vit", "resnet"])
def test_an_image_in_every_form(name):
    classifier, path = GTensor.ImageClassifier.new_from_file(MODELS / name), MODELS / "photo.png"
    photo = Image.open(path)
    pixels = np.asarray(photo)
    files = [path, str(path), Gio.File.new_for_path(str(path))]
    for image in [*files, pixels, photo, photo.convert("RGBA"), np.asfortranarray(pixels)]:
        assert_allclose(by_class(classifier.classify(image)), EXPECTED[name], atol=1e-5)
        predictions = classifier.classify_finish(wait_for(classifier.classify_async, image))
        assert_allclose(by_class(predictions), EXPECTED[name], atol=1e-5)
    best = classifier.classify(path)
    assert [each.label for each in best] == [
        ["cat", "dog", "café"][i] for i in np.argsort(EXPECTED[name])[::-1]
    ]


def on_grey(image, sizes, corner):
    canvas = Image.new("RGB", sizes, (114,) * 3)
    canvas.paste(image, corner)
    return canvas


@pytest.mark.parametrize(
    ("properties", "prepare"),
    [
        ({}, lambda image: image.resize((30, 20), Image.BICUBIC).crop((5, 0, 25, 20))),
        (
            {"crop_fraction": 0.5, "interpolation": "linear"},
            lambda image: image.crop((20, 10, 40, 30)),
        ),
        (
            {"fit": "stretch", "interpolation": "linear"},
            lambda image: image.resize((20, 20), Image.BILINEAR),
        ),
        (
            {"fit": "pad", "input_width": 15, "input_height": 18},
            lambda image: on_grey(image.resize((15, 10), Image.BICUBIC), (15, 18), (0, 4)),
        ),
        ({"fit": "scale", "input_width": 99}, lambda image: image.resize((30, 20), Image.BICUBIC)),
        ({"input_width": 0, "input_height": 0}, lambda image: image),
    ],
)
def test_properties_stand_in_for_a_folder(tmp_path, properties, prepare):
    """The network's classes are its input's elements."""
    flat = [port("y", "float32", [1, None])]
    path = write(
        tmp_path / "a.onnx", [port("x", "float32", FREE)], [node("Flatten", ["x"], "y")], flat
    )
    classifier = GTensor.ImageClassifier.new_from_file(path)
    assert classifier.mean == [0.485, 0.456, 0.406]
    settings = {"input_width": 20, "input_height": 20, "top_k": 0, "score_function": "none"}
    for name, value in (settings | {"mean": [0, 0.5, 1], "std": 0.5} | properties).items():
        setattr(classifier, name, value)
    expected = (np.asarray(prepare(PHOTO)) / 255 - [0, 0.5, 1]) / 0.5
    assert_allclose(by_class(classifier.classify(PHOTO)), expected.transpose(2, 0, 1).flat, 0, 1e-6)


@pytest.mark.parametrize(
    ("outputs", "scores"),
    [
        (np.log([2, 1, 5]), [0.25, 0.125, 0.625]),
        ([0.25, 0.125, 0.625], [0.25, 0.125, 0.625]),
        ([np.log(3)], [0.75]),
    ],
    ids=["logits", "probabilities", "one class"],
)
def test_scores_of_a_bare_file(tmp_path, outputs, scores):
    path = write_fixed(tmp_path / "a.onnx", {"y": outputs})
    predictions = GTensor.ImageClassifier.new_from_file(path).classify(PHOTO)
    assert_allclose(by_class(predictions), scores, atol=1e-6)


@pytest.mark.parametrize("text", ["a b\nçé\nc", "\ufeffa b\r\nçé\r\nc\r\n\r\n", "a b\rçé \rc\r"])
def test_labels_as_editors_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    write_fixed(tmp_path / "my model é.ONNX", {"y": [1, 3, 2]})
    classifier = GTensor.ImageClassifier.new_from_file(tmp_path)
    classifier.top_k = 2
    assert [each.label for each in classifier.classify(PHOTO)] == ["çé", "c"]


def test_a_wrong_normalization(fails):
    classifier = GTensor.ImageClassifier.new_from_file(MODELS / "vit")
    with fails("ARGUMENT", "one number or three"):
        classifier.mean = [1, 2]
    classifier.std = 0
    with fails("STATE", "std"):
        classifier.classify(PHOTO)
