"""The gtensor command."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import BUILD, SOURCE, run
from tiny_onnx import node, port, write

COMMAND = BUILD / "gtensor/cli/gtensor"
FASHION = SOURCE / "examples/data/fashion/model.onnx"
A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.array([[4, -1, 0.5]], np.float32)


def printed(*arguments):
    process = run(COMMAND, *arguments)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.splitlines()


def identity(dtype, sizes, name="x"):
    nodes = [node("Identity", [name], "y")]
    return write(
        Path("identity.onnx"), [port(name, dtype, sizes)], nodes, [port("y", dtype, sizes)]
    )


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        Path("model.onnx"),
        [port("a", "float32", ["batch", 3]), port("b", "float32", [None, 3])],
        [node("Sub", ["a", "b"], "difference"), node("Mul", ["a", "b"], "product")],
        [port(name, "float32", ["batch", 3]) for name in ("difference", "product")],
        metadata={"licence": "MIT", "author": "nobody"},
    )
    for name, array in {"a": A, "b": B, "one é": A, "x=2": B, "wide": A.astype(float)}.items():
        np.save(name, array)
    Path("CUT.NPY").write_bytes(Path("a.npy").read_bytes()[:-1])
    np.savez("both", b=B, a=A)
    Image.new("RGB", (5, 4), (255, 102, 0)).save("orange.png")


def test_help_and_version():
    assert {"info", "run", "bench"} <= set(" ".join(printed("--help")).split())
    assert "--profile" in " ".join(printed("bench", "--help"))
    version = re.search(r"version: '(.*?)'", (SOURCE / "meson.build").read_text())[1]
    assert printed("--version") == [f"gtensor {version}"]


def read_man_page():
    process = run("man", "--warnings=w", "--local-file", SOURCE / "doc/gtensor.1")
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def options_in(text):
    return set(re.findall(r"^ +((?:-\w, )?--\w+(?:=\S+)?)", text, re.MULTILINE))


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_the_man_page_agrees_with_help():
    page = read_man_page()
    usages = re.findall(r"^  (\w+ .*)", "\n".join(printed("--help")), re.MULTILINE)
    synopsis = page.partition("DESCRIPTION")[0].replace("[OPTION...] ", "")
    assert re.findall(r"gtensor (\w.*)", synopsis) == usages != []

    options = page.partition("\nOPTIONS")[2].partition("\nEXIT STATUS")[0]
    groups = [group.split("\n", 1) for group in options.split("\n   For ")[1:]]
    for command in (usage.split()[0] for usage in usages):
        described = "".join(text for commands, text in groups if command in commands)
        assert options_in(described) == options_in("\n".join(printed(command, "--help"))) != set()


def test_info_of_a_model():
    assert printed("info", "model.onnx") == [
        "Opset: 17",
        *("Inputs:", "  a: float32 [batch, 3]", "  b: float32 [?, 3]"),
        *("Outputs:", "  difference: float32 [batch, 3]", "  product: float32 [batch, 3]"),
        *("Metadata:", "  author: nobody", "  licence: MIT"),
    ]


def test_info_of_tensors():
    Path("both.npz").rename("no ending")
    assert printed("info", "no ending") == [
        "Tensors:",
        "  b: float32 [1, 3]",
        "  a: float32 [2, 3]",
    ]


def test_names_from_files_are_inert():
    model = identity("float32", ["\a"], "é\x1b[2J\n\x9b\u202e%s")
    escaped = r"é\x1b[2J\x0a\u{9b}\u{202e}%s"
    assert rf"  {escaped}: float32 [\x07]" in printed("info", model)
    assert f"{escaped}: float32 [1]" in printed("bench", model, "--runs", "1")
    assert escaped in run(COMMAND, "run", model).stderr


@pytest.mark.parametrize(
    "inputs",
    [
        ["one é.npy", "x=2.npy"],
        ["b.npy", "a.npy"],
        ["b=x=2.npy", "one é.npy"],
        ["both.npz"],
        ["a=both.npz", "b.npy"],
    ],
)
def test_run(inputs):
    assert printed("run", "model.onnx", *inputs, "--output", "out.npz") == [
        *("difference: float32 [2, 3]", "  minimum -4, mean 1.33333, maximum 5 at 4"),
        *("product: float32 [2, 3]", "  minimum -4, mean 1.75, maximum 12 at 3"),
    ]
    np.testing.assert_array_equal(np.load("out.npz")["difference"], A - B)
    np.testing.assert_array_equal(np.load("out.npz")["product"], A * B)


def test_a_sequence_is_saved_item_by_item():
    inputs, outputs = [port("a", "float32", [2, 3])], [port("rows", "float32", [1, 3], True)]
    write(Path("split.onnx"), inputs, [node("SplitToSequence", ["a"], "rows")], outputs)
    assert printed("run", "split.onnx", "a.npy", "-o", "out.npz")[0] == "rows: sequence of 2"
    np.testing.assert_array_equal(np.load("out.npz")["rows.1"], A[1:])


@pytest.mark.parametrize(
    ("dtype", "sizes", "options", "expected"),
    [
        (
            "float32",
            ["n", 3, "h", "w"],
            [],
            np.full((1, 4, 5, 3), [1, 0.4, 0]).transpose(0, 3, 1, 2),
        ),
        (
            "float32",
            [1, 8, 6, 3],
            ["--mean=1,0,0.5", "--std=0.5"],
            np.full((1, 8, 6, 3), [0, 0.8, -1]),
        ),
        ("uint8", [2, "w", 4], [], np.full((2, 5, 4), [255, 102, 0, 255])),
        ("uint8", [1, 1, 2, 2], [], np.full((1, 1, 2, 2), round(0.299 * 255 + 0.587 * 102))),
    ],
)
def test_images(dtype, sizes, options, expected):
    printed("run", identity(dtype, sizes), "orange.png", "-o", "out.npy", *options)
    assert np.load("out.npy").shape == expected.shape
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-6)


def test_bench():
    lines = printed(
        "bench", "model.onnx", "-s", "batch=7", "-s", "?=7", "-n", "3", "-t", "1", "--profile"
    )
    assert lines[:3] == ["a: float32 [7, 3]", "b: float32 [7, 3]", "Threads: 1"]
    assert "Runs: 3" in lines
    times = dict(re.findall(r"(\w+): ([\d.]+) ms", "\n".join(lines)))
    assert float(times["Minimum"]) <= float(times["Median"])
    assert any(re.fullmatch(r" +[\d.]+ ms +Sub +\[7, 3\] +difference", line) for line in lines)
    assert any(re.fullmatch(r" +[\d.]+ ms +[\d.]+% +1 +Mul", line) for line in lines)
    assert printed("bench", "model.onnx", "a.npy", "--seconds=0")[0] == "a: float32 [2, 3]"


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ([], 2, "no command"),
        (["train"], 2, "no command “train”"),
        (["-t", "1", "run"], 2, "a command must come before “-t”"),
        (["info"], 2, "gtensor info FILE"),
        (["info", "a.npy", "b.npy"], 2, "gtensor info FILE"),
        (["info", "--fast", "a.npy"], 2, "--fast"),
        (["info", "gone.onnx"], 1, "gone.onnx"),
        (["info", "CUT.NPY"], 1, "truncated"),
        (["info", "orange.png"], 1, "ONNX"),
        (["run", "model.onnx", "a.npy"], 1, "“b” is missing; it must be float32 [?, 3]"),
        (["run", "model.onnx", "c=a.npy"], 2, "no input “c”; it takes: a, b"),
        (["run", "model.onnx", "a.npy", "a=b.npy"], 2, "“a” is given twice"),
        (["run", "model.onnx", "both.npz", "wide.npy"], 2, "no input left for wide.npy"),
        (["run", "model.onnx", "wide.npy", "b.npy"], 1, "float32 [batch, 3], not float64 [2, 3]"),
        (["run", "model.onnx", "orange.png"], 1, "an image cannot fill"),
        (["run", "model.onnx", "both.npz", "-o", "gone/out.npz"], 1, "gone/out.npz"),
        (["run", FASHION, "orange.png", "--mean=1,2,3"], 2, "--mean must be one number"),
        (["run", FASHION, "orange.png", "--mean=1,2,3,4,5"], 2, "--mean: “1,2,3,4,5”"),
        (["run", FASHION, "orange.png", "--mean="], 2, "--mean: “”"),
        (["run", FASHION, "orange.png", "--mean=nan"], 2, "--mean: “nan”"),
        (["run", FASHION, "orange.png", "--std=0"], 2, "divided by 0"),
        (["run", "model.onnx", "both.npz", "--std=2"], 2, "need an image"),
        (["run", FASHION, "orange.png", "--std=wide"], 2, "--std: “wide” is not a finite number"),
        (["bench", "model.onnx", "--size=width=3"], 2, "“width=3”"),
        (["bench", "model.onnx", "--size=batch=-3"], 2, "--size: Number “-3”"),
        (["bench", "model.onnx", "--threads=9999"], 2, "--threads: the number of threads"),
        (["bench", "model.onnx", "--runs=0"], 2, "--runs: Number “0”"),
        (["bench", "model.onnx", "--runs=2", "--seconds=1"], 2, "not both"),
        (["bench", "model.onnx", "--seconds=-1"], 2, "negative"),
        (["bench", "model.onnx", "--seconds=inf"], 2, "finite"),
    ],
)
def test_errors(arguments, status, text):
    process = run(COMMAND, *arguments)
    assert process.returncode == status
    assert text in process.stderr
    assert len(process.stderr.splitlines()) == 1


def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        process = subprocess.run([COMMAND, "info", "a.npy"], stdout=full, stderr=subprocess.PIPE)
    assert process.returncode == 1
