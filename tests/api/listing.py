"""The API that this build has, and the one that is promised. Run, it lists what is new."""

from functools import partial
from pathlib import Path

import layer_entries as layers
from gir_entries import gir_entries
from programs import BUILD, SOURCE

INTROSPECTION = BUILD / "introspection"


def shell_entries():
    yield from layers.command_entries(BUILD / "gtensor/cli/gtensor")
    yield from layers.build_option_entries(SOURCE / "meson_options.txt")


PARTS = {
    "c": partial(gir_entries, INTROSPECTION / "GTensor-1.0.gir"),
    "operators": partial(layers.operator_entries, BUILD / "gtensor/ops/operators.json"),
    "python": partial(
        layers.python_entries, INTROSPECTION / "python/gi-stubs/repository/GTensor.pyi"
    ),
    "gjs": partial(layers.gjs_entries, INTROSPECTION / "gjs/gtensor.d.ts"),
    "vala": partial(layers.vala_entries, INTROSPECTION / "vala/gtensor-1.0.vapi"),
    "shell": shell_entries,
}


def path_of(part):
    return Path(__file__).with_name(f"{part}.txt")


def promised(part):
    return set(path_of(part).read_text().splitlines())


def built(part):
    return set(PARTS[part]())


if __name__ == "__main__":
    for part in PARTS:
        path_of(part).write_text(
            "".join(f"{entry}\n" for entry in sorted(promised(part) | built(part)))
        )
