"""The bundled network, and the classifier in each language."""

import shutil

import fashion_mnist
import numpy as np
import pytest
from bridge import GLib, GTensor, from_numpy, to_numpy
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
BAD_SETTINGS = [
    ("mean=", "input.ini: “mean” must be one number"),
    ("std=", "“std” must be one number"),
    ("mean=0,5", "“mean” must be one number"),
    ("mean=1;2", "“mean” must be one number"),
    ("mean=nan", "“mean” must be finite"),
    ("std=0", "“std” must be other than 0"),
    ("crop=wide", "“crop” must be a whole number"),
    ("shorter-side=-5", "“shorter-side” must be a whole number"),
    ("just words", "input.ini: "),
]


def assert_refused(process, text):
    assert process.returncode == 1
    assert text in process.stderr
    assert len(process.stderr.splitlines()) == 1


@pytest.mark.parametrize("language", LANGUAGES)
def test_samples(language):
    printed = rankings(classify(language, MODEL, *(SAMPLES / name for name in LABELS)))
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
            {"labels.txt": "red\r\ngreen\r\n"},
            IMAGENET,
        ),
        (("uint8", [1, 2, 2, 3], [1, 2]), {}, COLOR * 0.04),
        (
            ("float32", ["n", 3, "h", "w"], [2, 3]),
            {"input.ini": "[input]\ncrop=20\nmean=0\nstd=1;2;0.5\n"},
            COLOR / 255 / [1, 2, 0.5] * 4,
        ),
    ],
    ids=["oblong", "channels-last", "bytes", "symbolic"],
)
def test_any_classifier(language, model, files, logits, tmp_path):
    Image.new("RGB", (31, 47), tuple(COLOR)).save(tmp_path / "plain.png")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    labels = (
        ["red", "green", "class 2"] if "labels.txt" in files else [f"class {n}" for n in range(3)]
    )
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
    model.with_name("input.ini").write_text("[input]\nmean=0;0;0\n")
    assert_refused(classify(language, model, bag), "must be float32 [batch, 1, 56, 56]")

    model.write_bytes(MODEL.read_bytes()[:1000])
    assert_refused(classify(language, model, bag), "ONNX")

    model = write_channel_classifier(tmp_path, "float32", [1, 3, 8], [2])
    assert_refused(classify(language, model, bag), "not an image classifier")


@pytest.mark.parametrize(
    ("name", "contents", "text"),
    [
        *(("input.ini", f"[input]\n{line}\n".encode(), text) for line, text in BAD_SETTINGS),
        ("input.ini", "[input]\nmean=0\n".encode("utf-16"), "input.ini is not UTF-8"),
        ("labels.txt", "été\n".encode("latin-1"), "labels.txt is not UTF-8"),
        ("labels.txt", b"a\0b\n", "labels.txt is not UTF-8"),
    ],
)
def test_broken_files_beside_the_model(name, contents, text, tmp_path):
    model = shutil.copytree(MODEL.parent, tmp_path / "model") / MODEL.name
    model.with_name(name).write_bytes(contents)
    assert_refused(classify("c", model, SAMPLES / "bag.png"), text)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("line", ["mean=", "mean=1;2", "mean=nan", "std=0"])
def test_bad_normalization(language, line, tmp_path):
    model = shutil.copytree(MODEL.parent, tmp_path / "model") / MODEL.name
    model.with_name("input.ini").write_text(f"[input]\n{line}\n", "utf-8-sig")
    key = line.partition("=")[0]
    assert_refused(classify(language, model, SAMPLES / "bag.png"), f"“{key}” must be")


@pytest.mark.skipif(not fashion_mnist.FOLDER.exists(), reason="needs dataset-fashion-mnist")
def test_accuracy():
    assert MODEL.stat().st_size < 1_000_000
    settings = GLib.KeyFile()
    settings.load_from_file(str(MODEL.with_name("input.ini")), GLib.KeyFileFlags.NONE)
    side, mean, std = (settings.get_double("input", key) for key in ("crop", "mean", "std"))
    pixels, classes = (np.frombuffer(data, np.uint8) for data in fashion_mnist.read("t10k"))
    network = GTensor.Model.new_from_file(str(MODEL))

    guesses = []
    for batch in pixels.reshape(-1, 500, 1, fashion_mnist.SIDE, fashion_mnist.SIDE):
        large = from_numpy(batch).interpolate(
            [int(side)] * 2, GTensor.Interpolation.CUBIC, True, False
        )
        images = ((to_numpy(large) / 255 - mean) / std).astype(np.float32)
        guesses += (
            network.run({"images": from_numpy(images)})["logits"].topk(1, 1, True)[1].to_ints()
        )
    assert np.mean(guesses == classes) >= 0.9
