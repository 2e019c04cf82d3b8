"""The gtensor command."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from programs import BUILD, SOURCE, run
from tiny_onnx import DATA_TYPES, constant, field, node, port, write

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
    Path("notes.txt").write_text("1 2 3")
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
    groups = [re.split(r"\n(?= +-)", text, maxsplit=1) for text in options.split("\n   For ")[1:]]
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


def test_info_of_a_model_that_cannot_run(monkeypatch):
    monkeypatch.setitem(DATA_TYPES, "string", 8)
    x, y = port("x", "string", ["n"]), port("y", "float32", [2])
    process = run(COMMAND, "info", write(Path("odd.onnx"), [x], [node("Odd", ["x"], "y")], [y]))
    assert process.stdout == "Opset: 17\nInputs:\n  x: string [n]\nOutputs:\n  y: float32 [2]\n"
    assert process.returncode == 1 and "Odd" in process.stderr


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


def test_a_lower_precision():
    x, w = np.random.default_rng(0).uniform(-1, 1, (2, 64, 64)).astype(np.float32)
    ports = [port(name, "float32", [64, 64]) for name in "xy"]
    write(
        Path("wide.onnx"),
        ports[:1],
        [node("MatMul", ["x", "w"], "y")],
        ports[1:],
        [constant("w", w)],
    )
    np.save("x", x)
    printed("run", "wide.onnx", "x.npy", "--precision", "int8", "--output", "y.npy")
    assert 1e-3 < np.abs(np.load("y.npy") - x @ w).max() < 0.1
    process = run(COMMAND, "run", "wide.onnx", "x.npy", "--precision", "int4")
    assert process.returncode == 2 and "exact, bfloat16 or int8" in process.stderr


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


def test_a_16_bit_mask_keeps_its_labels():
    labels = np.arange(200, dtype=np.uint16).reshape(10, 20)
    Image.fromarray(labels).save("mask.png")
    printed("run", identity("int64", [1, 10, 20]), "mask.png", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy")[0], labels)


@pytest.mark.parametrize("options", [[], ["--mean=0.4,0.5,0.6", "--std=0.2"]])
def test_an_upscaler_gives_a_picture(options):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
    Image.fromarray(pixels).save("a.png")
    ports = [[port(name, "float32", [1, 3, None, None])] for name in "xy"]
    nodes = [node("Resize", ["x", "", "scales"], "y")]
    write(
        Path("up.onnx"), ports[0], nodes, ports[1], [constant("scales", np.float32([1, 1, 2, 2]))]
    )

    printed("run", "up.onnx", "a.png", "-o", "up.png", *options)
    np.testing.assert_array_equal(Image.open("up.png"), pixels.repeat(2, 0).repeat(2, 1))
    printed("run", "up.onnx", "a.png", "-o", "up.JPG", *options)
    assert Image.open("up.JPG").format == "JPEG"


def pass_through(array, output):
    np.save("x.npy", array)
    return run(COMMAND, "run", identity(array.dtype.name, array.shape), "x.npy", "-o", output)


@pytest.mark.parametrize(
    ("array", "grey"),
    [
        (np.float32([[-0.05, 0.2], [0.999, 1.1]]), [[0, 51], [255, 255]]),
        (np.int64([[[0, 1], [2, 255]]]), [[0, 1], [2, 255]]),
        (np.uint8([[[[1], [2]], [[3], [4]]]]), [[1, 2], [3, 4]]),
    ],
)
def test_grey_pictures(array, grey):
    assert pass_through(array, "out.png").returncode == 0
    np.testing.assert_array_equal(Image.open("out.png").convert("L"), grey)


def test_a_mask_of_bools_is_black_and_white():
    ports = [port("a", "float32", [2, 3])], [field(1, "y")]
    model = write(Path("m.onnx"), ports[0], [node("Cast", ["a"], "y", to=9)], ports[1])
    printed("run", model, "a.npy", "-o", "out.png")
    np.testing.assert_array_equal(Image.open("out.png").convert("L"), (A != 0) * 255)


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.zeros((1, 1000), np.float32), "float32 [1, 1000], which is not one picture"),
        (np.zeros((2, 3, 8, 8), np.float32), "not one picture"),
        (np.zeros((1, 21, 8, 8), np.float32), "not one picture"),
        (np.full((3, 8, 8), 200, np.float32), "not from 0 to 1"),
        (np.float32([[0, 0], [0, np.nan]]), "not from 0 to 1"),
        (np.int64([[0, 0], [0, 256]]), "not from 0 to 255"),
    ],
)
def test_outputs_that_are_no_pictures(array, text):
    process = pass_through(array, "out.png")
    assert (process.returncode, text in process.stderr) == (1, True)
    assert not Path("out.png").exists()


@pytest.mark.parametrize("name", ["out.safetensors", "./out"])
def test_names_for_safetensors(name):
    assert pass_through(A, name).returncode == 0
    assert Path(name).read_bytes()[8:9] == b"{"


def test_bench_does_not_guess_an_images_size():
    model = identity("float32", ["n", 3, "h", None])
    for options in [], ["--size=h=8"]:
        process = run(COMMAND, "bench", model, *options)
        assert (process.returncode, process.stdout) == (2, "")
        assert "float32 [n, 3, h, ?]; set its open sizes" in process.stderr
        assert "--size x=N,3,N,N" in process.stderr
    assert (
        printed("bench", model, "--runs=1", "-s", "h=8", "-s", "?=9")[0]
        == "x: float32 [1, 3, 8, 9]"
    )
    assert printed("bench", model, "--runs=1", "-s", "x=2,3,4,5")[0] == "x: float32 [2, 3, 4, 5]"


def test_bench_owns_up_to_its_inputs():
    ports = [port("x", "float32", ["n"])], [port("y", "float32", [1])]
    nodes = [node("Gather", ["x", "third"], "y")]
    model = write(Path("pick.onnx"), ports[0], nodes, ports[1], [constant("third", [2])])
    assert "made-up inputs; set other sizes with --size" in run(COMMAND, "bench", model).stderr
    assert "Runs: 1" in printed("bench", model, "--runs=1", "--size=n=3")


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
        (["run", "model.onnx", "a=missing.txt"], 1, "missing.txt: No such file"),
        (["run", "model.onnx", "missing"], 1, "missing: No such file"),
        (["run", "model.onnx", "a=notes.txt"], 1, "nor is it a .npy"),
        (["run", "model.onnx", "both.npz", "-o", "out.png"], 1, "one output, not 2"),
        (["run", "model.onnx", "both.npz", "-o", "out.csv"], 2, "“out.csv” ends in none of"),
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
