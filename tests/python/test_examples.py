"""The bundled network, and the classifier in each language."""

import shutil

import classify as example
import fashion_mnist
import numpy as np
import pytest
from bridge import GLib, GTensor, from_numpy, to_numpy
from programs import LANGUAGES, SOURCE, classify, rankings

MODEL = SOURCE / "examples/data/fashion"
SAMPLES = SOURCE / "examples/data/samples"
LABELS = {
    "ankle-boot.png": "Ankle boot",
    "bag.png": "Bag",
    "dress.png": "Dress",
    "t-shirt.png": "T-shirt/top",
    "trouser.png": "Trouser",
}


def assert_refused(process, text):
    assert process.returncode == 1
    assert text in process.stderr
    assert len(process.stderr.splitlines()) == 1


@pytest.mark.parametrize("language", LANGUAGES)
def test_samples(language):
    printed = rankings(classify(language, MODEL, *(SAMPLES / name for name in LABELS)))
    assert [ranking[0][0] for ranking in printed] == list(LABELS.values())


@pytest.mark.parametrize("language", LANGUAGES)
def test_errors(language, tmp_path):
    assert_refused(classify(language, MODEL, MODEL / "labels.txt"), "not a readable image")

    model = shutil.copytree(MODEL, tmp_path / "model")
    (model / "input.ini").write_text("[input]\nshorter-side=56\ncrop=56\nmean=0;0;0\nstd=1;1;1\n")
    assert_refused(
        classify(language, model, SAMPLES / "bag.png"), "conv2d: weights of sizes [16, 1"
    )

    (model / "model.safetensors").write_bytes((MODEL / "model.safetensors").read_bytes()[:-1])
    assert_refused(classify(language, model, SAMPLES / "bag.png"), "the file is truncated")


@pytest.mark.skipif(not fashion_mnist.FOLDER.exists(), reason="needs dataset-fashion-mnist")
def test_accuracy():
    assert (MODEL / "model.safetensors").stat().st_size < 1_000_000
    settings = GLib.KeyFile()
    settings.load_from_file(str(MODEL / "input.ini"), GLib.KeyFileFlags.NONE)
    side, mean, std = (settings.get_double("input", key) for key in ("crop", "mean", "std"))
    pixels, classes = (np.frombuffer(data, np.uint8) for data in fashion_mnist.read("t10k"))
    network = example.ResNet(MODEL / "model.safetensors")

    guesses = []
    for batch in pixels.reshape(-1, 500, 1, fashion_mnist.SIDE, fashion_mnist.SIDE):
        large = from_numpy(batch).interpolate(
            [int(side)] * 2, GTensor.Interpolation.CUBIC, True, False
        )
        images = ((to_numpy(large) / 255 - mean) / std).astype(np.float32)
        guesses += network.run(from_numpy(images)).topk(1, 1, True)[1].to_ints()
    assert np.mean(guesses == classes) >= 0.9
