"""The public headers, as a C program sees them."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from listing import built
from programs import BUILD, run


@pytest.fixture(scope="module")
def include_dir(tmp_path_factory):
    """A copy of the headers, laid out as meson install does."""
    folder = tmp_path_factory.mktemp("include")
    installed = json.loads((BUILD / "meson-info/intro-installed.json").read_text())
    for source, target in installed.items():
        if target.endswith(".h"):
            copy = folder / target.partition("/gtensor-1.0/")[2]
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)
    return folder


def compile_c(include_dir, source, *flags):
    flags += (f"-I{include_dir}", *shlex.split(run("pkg-config", "--cflags", "gio-2.0").stdout))
    return run("cc", "-fsyntax-only", "-Wall", *flags, source)


@pytest.fixture
def functions():
    """Each public function, and whether it is newer than 1.0."""
    found = (re.search(r"\) -> .* = (g[a-z0-9_]+)", entry) for entry in built("c"))
    return {match[1]: " since " in match.string for match in found if match}


@pytest.fixture
def program(tmp_path, functions):
    path = tmp_path / "program.c"
    uses = "".join(f"  (GCallback) {name},\n" for name in functions)
    path.write_text(f"#include <gtensor/gtensor.h>\nGCallback all[] = {{\n{uses}}};\n")
    return path


def test_the_one_header_declares_every_function(include_dir, program):
    process = compile_c(include_dir, program, "-Werror")
    assert process.returncode == 0, process.stderr


def test_new_functions_are_marked(include_dir, program, functions):
    process = compile_c(include_dir, program, "-DGTENSOR_VERSION_MAX_ALLOWED=GTENSOR_VERSION_1_0")
    warned = re.findall(r"(\w+). is deprecated: Not available before", process.stderr)
    assert set(warned) == {name for name, is_new in functions.items() if is_new}


def test_other_headers_refuse_direct_inclusion(include_dir, tmp_path):
    headers = [path for path in include_dir.rglob("*.h") if path.name != "gtensor.h"]
    assert headers
    program = tmp_path / "program.c"
    program.write_text("".join(f"#include <{path.relative_to(include_dir)}>\n" for path in headers))
    errors = compile_c(include_dir, program).stderr
    refusing = re.findall(
        r"^(.+?):\d+:\d+: error: .*Only <gtensor/gtensor.h>", errors, re.MULTILINE
    )
    assert set(map(Path, refusing)) == set(headers)
