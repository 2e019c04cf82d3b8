"""The manual's tasks run in each language, on the published models, and print what it says."""

import re
import shutil
import subprocess

import pytest
import skimage.data
from PIL import Image
from programs import BUILD, SOURCE
from spoken_text import VOICE
from tiny_tasks import MODELS

pytestmark = pytest.mark.quick
# The peers' Python has a GLib of its own, without HTTPS.
SYSTEM_PYTHON = shutil.which("/usr/bin/python3") or "python3"
PAGES = ["doc/tasks.md", *sorted(f"doc/tasks/{x.name}" for x in SOURCE.glob("doc/tasks/*.md"))]
PAGES += ["doc/downloading.md", "doc/tokenizers.md"]
C_FLAGS = [f"-I{SOURCE}", f"-I{BUILD}", f"-L{BUILD}/gtensor", "-lgtensor-1.0"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "talk.ogg"
    command = [BUILD / "gtensor/cli/gtensor", "speak", f"hf:{VOICE}", "--set", "variation=0"]
    run(*command, "Good morning. The meeting starts at noon.", "--output", path)
    return path


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, talk):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD}/gtensor/cli", prepend=":")
    Image.fromarray(skimage.data.coffee()).save("photo.jpg")
    shutil.copy(talk, tmp_path)
    shutil.copy(MODELS / "detector.onnx", "yolo.onnx")
    shutil.copy(MODELS / "doubler.onnx", "upscaler.onnx")


def run(*command):
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def blocks(page, language):
    text = (SOURCE / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def promised(code):
    return re.findall(r"(?:print ?\(.* (?:#|//)|# Prints:) (.*)", code)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python(page):
    code = "\n".join(blocks(page, "python"))
    lines = run(SYSTEM_PYTHON, "-c", code).splitlines()
    # What a detector finds depends on the reader's file, so its page promises no line.
    assert lines == promised(code) or ("detecting" in page and lines)


@pytest.mark.parametrize("page", ["README.md", *pages_with("js")])
def test_gjs(tmp_path, page):
    (code,) = blocks(page, "js")
    (tmp_path / "a.js").write_text(code)
    assert run("gjs", "-m", "a.js").splitlines() == promised(code)


@pytest.mark.parametrize("page", pages_with("vala"))
def test_vala(tmp_path, page):
    (code,) = blocks(page, "vala")
    (tmp_path / "a.vala").write_text(f"void main () {{ try {{\n{code}}} catch {{ }} }}")
    binding = BUILD / "introspection/vala/gtensor-1.0.vapi"
    run(
        "valac",
        "--pkg",
        "gio-2.0",
        binding,
        "a.vala",
        "-o",
        "a",
        *(f"--Xcc={x}" for x in ["-w", *C_FLAGS]),
    )
    assert run("./a").splitlines() == promised(code)


@pytest.mark.parametrize("page", pages_with("c"))
def test_c(tmp_path, page):
    (code,) = blocks(page, "c")
    (tmp_path / "a.c").write_text(f"#include <gtensor/gtensor.h>\nint main (void) {{\n{code}}}\n")
    run("cc", "-Wall", "a.c", *C_FLAGS, *run("pkg-config", "--cflags", "--libs", "gio-2.0").split())
    assert run("./a.out").splitlines() == promised(code)


# The captions' command would listen to the microphone for ever.
@pytest.mark.parametrize("page", [page for page in pages_with("sh") if "captions" not in page])
def test_the_shell(tmp_path, page):
    (line,) = blocks(page, "sh")
    command, _, answer = line.partition("  # ")
    before = set(tmp_path.iterdir())
    output = run("sh", "-c", command)
    written = [path.read_bytes() for path in set(tmp_path.iterdir()) - before]
    assert output.endswith(answer) and (output or len(written[0]) > 50)
    if "srt" in command:
        assert b"Good morning." in written[0]
