"""Rules about the source tree and the built library."""

import re
from collections import Counter

from programs import BUILD, SOURCE, run

LAYERS = [
    *("base", "core", "cpu", "dnnl", "autograd", "ops", "io", "model"),
    *("text", "networks", "tasks", "gobject", "modules", "cli"),
]
SOURCES = sorted(SOURCE.glob("gtensor/*/**/*.[ch]"))


def layer_of(path):
    return path.relative_to(SOURCE).parts[1]


def test_a_layer_includes_only_those_above_it():
    assert {layer_of(path) for path in SOURCES} == set(LAYERS)
    for path in SOURCES:
        included = set(re.findall(r'#include "gtensor/(\w+)/', path.read_text()))
        assert included <= set(LAYERS[: LAYERS.index(layer_of(path)) + 1]), path


def test_no_folder_has_more_than_30_sources():
    counts = Counter(path.parent for path in SOURCES if path.suffix == ".c")
    assert {folder: count for folder, count in counts.items() if count > 30} == {}


def test_only_its_own_layer_includes_onednn():
    for path in SOURCES:
        text = path.read_text()
        if layer_of(path) != "dnnl":
            assert not re.search(r'#include (<oneapi|"gtensor/dnnl/(?!backend\.h))', text), path
        if layer_of(path) in ("core", "cpu"):
            assert "dnnl" not in text.lower().replace("onednn", "dnnl"), path


def test_the_library_exports_what_its_headers_declare():
    headers = [*SOURCE.glob("gtensor/gobject/**/g-*.h"), *BUILD.glob("gtensor/gobject/g-*.h")]
    text = "".join(path.read_text() for path in headers)
    declared = set(re.findall(r"AVAILABLE_IN_\w+\n[\w\s*]*?(\w+)\s+\((?!\w+, g_)", text))
    declared |= {f"{name}_get_type" for name in re.findall(r"G_DECLARE_\w+ \(\w+,\s+(\w+)", text)}
    symbols = run("nm", "-D", "--defined-only", "-j", BUILD / "gtensor/libgtensor-1.0.so").stdout
    assert set(symbols.split()) == {name for name in declared if name.islower()}


def test_every_source_with_messages_is_listed_for_translation():
    listed = set((SOURCE / "po/POTFILES").read_text().split())
    needed = {path for path in SOURCES if re.search(r"\bN?_ \(", path.read_text())}
    assert listed == {str(path.relative_to(SOURCE)) for path in needed}
