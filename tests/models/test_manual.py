"""The manual's tasks run in each language, on the published models, and print what it says."""

import re
import shutil
import subprocess

import pytest
import skimage.data
from PIL import Image
from programs import BUILD, SOURCE
from spoken_text import VOICE

pytestmark = pytest.mark.quick
# The peers' Python has a GLib of its own, without HTTPS.
SYSTEM_PYTHON = shutil.which("/usr/bin/python3") or "python3"
# These start with one example in each language.
PAGES = ["doc/tasks.md", "doc/chat.md", "doc/speech.md"]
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


def run(*command):
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def blocks(page, language):
    text = (SOURCE / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def promised(code):
    lines = re.findall(r"print ?\(.* (?:#|//) (.*)", code)
    assert lines
    return lines


@pytest.mark.parametrize("page", [*PAGES, "doc/tokenizers.md"])
def test_python(page):
    code = "\n".join(blocks(page, "python"))
    assert run(SYSTEM_PYTHON, "-c", code).splitlines() == promised(code)


@pytest.mark.parametrize("page", PAGES)
def test_gjs(tmp_path, page):
    (code,) = blocks(page, "js")
    (tmp_path / "a.js").write_text(code)
    assert run("gjs", "-m", "a.js").splitlines() == promised(code)


@pytest.mark.parametrize("page", PAGES)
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


@pytest.mark.parametrize("page", PAGES)
def test_c(tmp_path, page):
    (code,) = blocks(page, "c")
    (tmp_path / "a.c").write_text(f"#include <gtensor/gtensor.h>\nint main (void) {{\n{code}}}\n")
    run("cc", "-Wall", "a.c", *C_FLAGS, *run("pkg-config", "--cflags", "--libs", "gio-2.0").split())
    assert run("./a.out").splitlines() == promised(code)


def test_the_shell():
    command, _, label = blocks("doc/tasks.md", "sh")[0].partition("#")
    assert run("sh", "-c", command).split()[-1] == label.strip()


def test_chatting_in_the_shell():
    command, _, reply = blocks("doc/chat.md", "sh")[0].partition("# ")
    assert run("sh", "-c", command) == reply


def test_speech_in_the_shell(tmp_path):
    transcribing, _, speaking = blocks("doc/speech.md", "sh")
    run("sh", "-ec", transcribing + speaking)
    assert "Good morning." in (tmp_path / "talk.srt").read_text()
    assert (tmp_path / "hello.wav").stat().st_size > 10000
