"""The manual's claim to cover the array API standard, against its reference implementation."""

import inspect
import re

import array_api_strict
from bridge import GTensor, Tensor
from programs import SOURCE

MANUAL = (SOURCE / "doc/operators.md").read_text().partition("## From the array API standard")[2]
ROWS = [line.split("|")[1:3] for line in MANUAL.splitlines() if line.startswith("| `")]


def names_in(cell):
    return re.findall(r"`(?:GTensor\.)?(\w+)`", cell)


def test_every_function_is_an_operator_or_in_the_manual():
    standard = {
        name
        for name, value in vars(array_api_strict).items()
        if inspect.isfunction(value) and not name.startswith("_") and "array_api_strict" not in name
    }
    renamed = {name for theirs, _ in ROWS for name in names_in(theirs)}
    assert renamed <= standard
    assert standard - renamed - set(GTensor.list_operators()) == {"from_dlpack"}


def test_the_manual_names_what_exists():
    for theirs, ours in ROWS:
        for name in names_in(ours) or names_in(theirs):
            assert hasattr(Tensor, name) or hasattr(GTensor, name), name
