"""The bundled network, and the classifier in each language."""

import json
import shutil

import fashion_mnist
import numpy as np
import pytest
from bridge import GTensor, from_numpy, to_numpy
from PIL import Image
from programs import LANGUAGES, SOURCE, classify, rankings
from tiny_onnx import constant, node, port, write

MODEL = SOURCE / "examples/data/fashion/model.onnx"
SAMPLES = SOURCE / "examples/data/samples"
LABELS = {
    "ankle-boot.png": "Ankle boot",
    "bag.png": "Bag",
    "dress.png": "Dress",
    "t-shirt.png": "T-shirt/top",
    "trouser.png": "Trouser",
}
SETTINGS = "preprocessor_config.json"
BAD_SETTINGS = [
    ("image_mean", []),
    ("image_std", []),
    ("image_mean", "0,5"),
    ("image_mean", [1, 2]),
    ("image_mean", ["nan"]),
    ("image_std", [0]),
    ("crop_size", "wide"),
    ("size", {"shortest_edge": -5}),
]


def assert_refused(process, text):
    assert process.returncode == 1
    assert text in process.stderr
    assert len(process.stderr.splitlines()) == 1


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("model", [MODEL, MODEL.parent], ids=["file", "folder"])
def test_samples(language, model):
    printed = rankings(classify(language, model, *(SAMPLES / name for name in LABELS)))
    assert [ranking[0][0] for ranking in printed] == list(LABELS.values())


def write_channel_classifier(folder, dtype, sizes, side_axes, ending="Identity"):
    """Its logits are a hundredth of the channels' sums, so they show both the values and sizes."""
    nodes = [
        node("Cast", ["x"], "real", to=1),
        node("ReduceSum", ["real", "axes"], "sums", keepdims=0),
        node("Mul", ["sums", "scale"], "logits"),
        node(ending, ["logits"], "y"),
    ]
    constants = [constant("axes", side_axes), constant("scale", np.float32(0.01))]
    ports = [port("x", dtype, sizes)], [port("y", "float32", [None, None])]
    return write(folder / "net é.onnx", ports[0], nodes, ports[1], constants)


COLOR = np.array([90, 120, 100])
IMAGENET = (COLOR / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("model", "files", "logits"),
    [
        (("float32", ["n", 3, 8, 20], [2, 3]), {}, IMAGENET * 1.6),
        (
            ("float32", [2, 10, 10, 3], [1, 2], "Softmax"),
            {"labels.txt": "red\r\ngreen\r\nblue\r\n"},
            IMAGENET,
        ),
        (("uint8", [1, 2, 2, 3], [1, 2]), {}, COLOR * 0.04),
        (
            ("float32", ["n", 3, "h", "w"], [2, 3]),
            {SETTINGS: '{"size": 20, "image_mean": [0], "image_std": [1, 2, 0.5]}'},
            COLOR / 255 / [1, 2, 0.5] * 4,
        ),
    ],
    ids=["oblong", "channels-last", "bytes", "symbolic"],
)
def test_any_classifier(language, model, files, logits, tmp_path):
    Image.new("RGB", (31, 47), tuple(COLOR)).save(tmp_path / "plain.png")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    labels = ["red", "green", "blue"] if "labels.txt" in files else [f"LABEL_{n}" for n in range(3)]
    percentages = np.exp(logits) / np.exp(logits).sum() * 100

    path = write_channel_classifier(tmp_path, *model)
    (ranking,) = rankings(classify(language, path, tmp_path / "plain.png"))
    assert ranking == [
        (labels[n], pytest.approx(percentages[n], abs=0.06)) for n in np.argsort(-logits)
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_errors(language, tmp_path):
    bag = SAMPLES / "bag.png"
    assert_refused(classify(language, MODEL, MODEL), "not a readable image")

    model = shutil.copytree(MODEL.parent, tmp_path / "model") / MODEL.name
    model.write_bytes(MODEL.read_bytes()[:1000])
    assert_refused(classify(language, model, bag), "ONNX")

    model = write_channel_classifier(tmp_path, "float32", [1, 3, 8], [2])
    assert_refused(classify(language, model, bag), "takes no batch of grey or colour images")


@pytest.mark.parametrize(
    ("name", "contents", "text"),
    [
        (SETTINGS, b"just words", SETTINGS),
        (SETTINGS, '{"size": 56}'.encode("utf-16"), SETTINGS),
        ("labels.txt", "été\n".encode("latin-1"), "labels.txt: it is not text in UTF-8"),
        ("labels.txt", b"a\0b\n", "labels.txt: it is not text in UTF-8"),
        ("labels.txt", b"a\nb\n", "labels.txt: the number of labels is 2"),
    ],
)
def test_broken_files_beside_the_model(name, contents, text, tmp_path):
    model = shutil.copytree(MODEL.parent, tmp_path / "model") / MODEL.name
    model.with_name(name).write_bytes(contents)
    assert_refused(classify("c", model, SAMPLES / "bag.png"), text)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("key", "value"), BAD_SETTINGS, ids=str)
def test_bad_settings(language, key, value, tmp_path):
    folder = shutil.copytree(MODEL.parent, tmp_path / "model")
    settings = json.loads((folder / SETTINGS).read_text()) | {key: value}
    (folder / SETTINGS).write_text(json.dumps(settings), "utf-8-sig")
    process = classify(language, folder, SAMPLES / "bag.png")
    assert_refused(process, SETTINGS)
    assert ("shortest_edge" if key == "size" else key) in process.stderr


@pytest.mark.skipif(not fashion_mnist.FOLDER.exists(), reason="needs dataset-fashion-mnist")
def test_accuracy():
    assert MODEL.stat().st_size < 1_000_000
    settings = json.loads(MODEL.with_name(SETTINGS).read_text())
    side, mean, std = settings["crop_size"]["width"], settings["image_mean"], settings["image_std"]
    pixels, classes = (np.frombuffer(data, np.uint8) for data in fashion_mnist.read("t10k"))
    network = GTensor.Model.new_from_file(str(MODEL))

    guesses = []
    for batch in pixels.reshape(-1, 500, 1, fashion_mnist.SIDE, fashion_mnist.SIDE):
        large = from_numpy(batch).interpolate([side] * 2, GTensor.Interpolation.CUBIC, True, False)
        images = ((to_numpy(large) / 255 - mean) / std).astype(np.float32)
        guesses += (
            network.run({"images": from_numpy(images)})["logits"].topk(1, 1, True)[1].to_ints()
        )
    assert np.mean(guesses == classes) >= 0.9
