"""The manual's Python runs, its links lead somewhere, and the reference leaves out no page."""

import re
import shutil
import sys

import pytest
from programs import BUILD, SOURCE, run

PAGES = [SOURCE / "README.md", *SOURCE.glob("doc/**/*.md"), *SOURCE.glob("examples/**/*.md")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SEED = "from gi.repository import GTensor as _G; _G.Generator.get_default().reseed(0)"
# Each is one program, of all its blocks or of so many.
PROGRAMS = {
    "README.md": None,
    "doc/array-api.md": 1,
    "doc/decoders.md": None,
    "doc/files.md": None,
    "doc/gguf.md": None,
    "doc/images.md": 1,
    "doc/linear-algebra.md": None,
    "doc/models.md": 2,
    "doc/python.md": None,
    "doc/signals.md": None,
    "doc/sound.md": None,
    "doc/sparse.md": None,
    "doc/tensors.md": None,
    "doc/training.md": None,
    "doc/tutorial.md": None,
    "doc/values.md": None,
}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A folder with the files that the manual names."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(SOURCE / "examples")
    shutil.copy("examples/data/fashion/model.onnx", tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PROGRAMS)
def test_python_prints_what_its_comments_say(page, scratch):
    blocks = BLOCK.findall((SOURCE / page).read_text())
    code = "\n".join([text for language, text in blocks if language == "python"][: PROGRAMS[page]])
    assert code
    process = run(sys.executable, "-c", f"{SEED}\n{code}")
    assert (process.returncode, process.stderr) == (0, "")
    expected = re.findall(r"print\(.*  # (.*)", code)
    assert [line for line in process.stdout.splitlines() if line in expected] == expected


def test_the_c_program_of_the_reference(scratch):
    text = (SOURCE / "doc/overview.xml").read_text()
    code = re.search(r"<!\[CDATA\[(#include.*?)]]>", text, re.DOTALL)[1]
    (scratch / "first.c").write_text(code)
    flags = [f"-I{SOURCE}", f"-I{BUILD}", f"-L{BUILD}/gtensor", "-lgtensor-1.0"]
    flags += run("pkg-config", "--cflags", "--libs", "gio-2.0").stdout.split()
    assert run("cc", "-Wall", "first.c", *flags).stderr == ""
    assert run("./a.out").stdout.splitlines() == re.findall(r"print .*; /\* (.*) \*/", code) != []


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub and GitLab derive them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The files and anchors that a page links to within the project."""
    for link in re.findall(r"]\((?!https?:)(.*?)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(SOURCE)))
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_lists_every_page():
    assert set(SOURCE.glob("doc/**/*.md")) <= {target for target, _ in links(SOURCE / "README.md")}


def test_the_reference_includes_every_section():
    files = [*SOURCE.glob("gtensor/gobject/**/g-*"), *BUILD.glob("gtensor/gobject/g-*.[ch]")]
    sections = {name for path in files for name in re.findall(r"SECTION:(.*)", path.read_text())}
    book = (SOURCE / "doc/gtensor-docs.xml").read_text()
    assert sorted(re.findall(r'"xml/(g-.*)\.xml"', book)) == sorted(sections)
