"""The commands that fetch a model and run a task."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from mock_hub import MockHub, is_setting
from numpy.testing import assert_allclose, assert_array_equal
from optional_modules import needs_module
from PIL import Image
from programs import BUILD
from tiny_onnx import node
from tiny_tasks import MODELS, write_filter

COMMAND = BUILD / "gtensor/cli/gtensor"
EXPECTED = json.loads((MODELS / "expected.json").read_text())
TEXTS = EXPECTED["texts"]
needs_hub = needs_module("hub")


@pytest.fixture(autouse=True)
def mock(tmp_path, monkeypatch):
    monkeypatch.chdir(MODELS)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for variable in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(variable)
    with MockHub() as mock:
        monkeypatch.setenv("HF_ENDPOINT", mock.endpoint)
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        files = [path for path in (MODELS / "bert").rglob("*") if path.is_file()]
        mock.publish(
            "org/bert", {str(p.relative_to(MODELS / "bert")): p.read_bytes() for p in files}
        )
        mock.publish("org/doubler", {"x2/a.onnx": (MODELS / "doubler.onnx").read_bytes()})
        yield mock


def run(*arguments, stdin=b""):
    return subprocess.run([COMMAND, *arguments], input=stdin, capture_output=True, check=False)


def printed(*arguments, **options):
    process = run(*arguments, **options)
    assert (process.returncode, process.stderr) == (0, b"")
    return json.loads(process.stdout) if "--json" in arguments else process.stdout.decode()


def test_tokenize():
    assert printed("tokenize", "bert", "The cats", "[SEP]") == "2 5 6 8 3\n2 1 1 1 3\n"
    assert printed("tokenize", "bert", "--special", "[SEP]") == "2 3 3\n"
    assert printed("tokenize", "--json", "bert", "É cats") == [
        {
            "ids": [2, 1, 6, 8, 3],
            "tokens": ["[CLS]", "[UNK]", "cat", "##s", "[SEP]"],
            "offsets": [[0, 0], [0, 1], [2, 5], [5, 6], [0, 0]],
        }
    ]


def test_embed(tmp_path):
    lines = printed("embed", "bert", *TEXTS).splitlines()
    assert_allclose(np.loadtxt(lines), EXPECTED["embeddings"], atol=1e-5)
    from_windows = "\ufeff" + "".join(f"{text}\r\n" for text in TEXTS)
    rows = printed("embed", "--json", "bert", stdin=from_windows.encode())
    assert_allclose(rows, EXPECTED["embeddings"], atol=1e-5)
    assert printed("embed", "bert", *TEXTS, "--output", tmp_path / "a.npy") == ""
    assert_allclose(np.load(tmp_path / "a.npy"), EXPECTED["embeddings"], atol=1e-5)


@pytest.mark.parametrize("command", ["tokenize", "embed", "classify"])
def test_no_input(command):
    assert printed(command, "bert") == ""
    assert printed(command, "bert", "--json") == []


def test_a_cut_is_told():
    process = run("embed", "bert", "--json", "--set", "max-length=4", "good dog ran")
    assert_allclose(json.loads(process.stdout), EXPECTED["embeddings"][1:2], atol=1e-5)
    assert "“good dog ran…” was cut to the limit of 4 tokens" in process.stderr.decode()


def test_classify():
    best = int(np.argmax(EXPECTED["vit"]))
    label, score = ["cat", "dog", "café"][best], EXPECTED["vit"][best]
    assert (
        printed("classify", "vit", "photo.png", "--top-k", "1")
        == f"photo.png\n  {score:.4f}  {label}\n"
    )

    reports = printed("classify", "--json", "bert", *TEXTS)
    assert [each["input"] for each in reports] == TEXTS
    for report, scores in zip(reports, EXPECTED["scores"], strict=True):
        found = {each["label"]: each["score"] for each in report["predictions"]}
        assert found == pytest.approx({"negative": scores[0], "positive": scores[1]}, abs=1e-5)

    (report,) = printed("classify", "--json", "bert", "--query", "cat", *TEXTS[:2])
    found = {each["label"]: each["score"] for each in report["predictions"]}
    assert found == pytest.approx({TEXTS[i]: EXPECTED["pairs"][i][1] for i in (0, 1)}, abs=1e-5)


def test_detect():
    assert printed("detect", "detector.onnx", "photo.png") == "photo.png\n  0.7500  4x3+2+1  cat\n"
    assert printed("detect", "detector.onnx", "photo.png", "--threshold", "0.8") == "photo.png\n"
    (report,) = printed("detect", "--json", "detector.onnx", "photo.png", "--set", "labels=a,b")
    box = {"x": 2, "y": 1, "width": 4, "height": 3}
    assert report["predictions"] == [{"label": "b", "score": 0.75, "index": 1} | box]


def test_filter(tmp_path):
    output, photo = tmp_path / "é large.PNG", np.asarray(Image.open("photo.png"))
    report = printed("filter", "--json", "doubler.onnx", "photo.png", "--output", output)
    assert report == {"path": str(output), "height": 24, "width": 32, "channels": 3}
    assert_array_equal(Image.open(output), photo.repeat(2, 0).repeat(2, 1))

    mask = write_filter(tmp_path / "mask.onnx", [node("ReduceMax", ["x"], "y", axes=[1])])
    printed("filter", mask, "photo.png", "--alpha", "--output", output)
    assert_array_equal(Image.open(output), np.dstack([photo, photo.max(2)]))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("embed absent cat", "absent"),
        ("embed org/bert cat", "write hf:org/bert"),
        ("embed vit cat", "config.json"),
        ("embed bert cat --set colour=red", "no property “colour”"),
        ("embed bert cat --set pooling=median", "none of mean, first, max, last"),
        ("classify vit", "takes images"),
        ("classify vit absent.png", "absent.png"),
        ("classify vit photo.png --set mean=1,2", "mean"),
        ("detect detector.onnx photo.png --threshold 2", "not from 0 to 1"),
        ("filter doubler.onnx photo.png", "--output"),
        ("filter doubler.onnx photo.png --alpha --output a.jpg", "--output"),
    ],
)
def test_mistakes(arguments, words):
    process = run(*arguments.split())
    assert process.returncode in (1, 2) and process.stdout == b""
    assert words in process.stderr.decode()


@needs_hub
def test_models_by_name(mock, tmp_path):
    assert printed("tokenize", "hf:org/bert", "cat") == "2 6 3\n"
    assert not any("safetensors" in request.path for request in mock.requests)
    assert_allclose(
        printed("embed", "--json", "hf:org/bert", *TEXTS), EXPECTED["embeddings"], 0, 1e-5
    )

    mock.requests.clear()
    folder = printed("fetch", "org/bert").rstrip("\n")
    assert printed("fetch", "--json", "hf:org/bert") == {"path": folder}
    assert Path(folder, "model.safetensors").is_file() and mock.requests == []

    printed("filter", "hf:org/doubler/x2/a.onnx", "photo.png", "--output", tmp_path / "a.jpg")
    assert Image.open(tmp_path / "a.jpg").size == (32, 24)
    assert b"org/absent" in run("embed", "hf:org/absent", "cat").stderr


def test_a_terminal_shows_progress(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    command = [COMMAND, "embed", "bert"]
    subprocess.run(
        command, input=b"cat\n" * 5000, stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    shown = os.read(screen, 1 << 16)
    assert b"Working [" in shown and shown.endswith(b"\r\033[K")
    os.close(terminal)
    os.close(screen)
