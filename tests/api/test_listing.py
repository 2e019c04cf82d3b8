"""No entry of the API comes, goes or changes unless the listing does."""

from collections import Counter

import pytest
from bridge import GTensor
from gir_entries import gir_entries
from listing import INTROSPECTION, PARTS, built, promised

GIR = INTROSPECTION / "GTensor-1.0.gir"

# How many entries of c.txt each release brought. Any other is of the version that is being built.
RELEASED = {"1.0": 715, "1.1": 438}


@pytest.mark.parametrize("part", PARTS)
def test_the_api_is_the_listed_one(part):
    listed, found = promised(part), built(part)
    broken, new = sorted(listed - found), sorted(found - listed)
    assert not broken, "\n".join(["Programs rely on these, which are gone or changed:", *broken])
    assert not new, "\n".join(["Hide these, or freeze them with the extend-api target:", *new])


def test_a_new_entry_names_its_version():
    current = f"{GTensor.MAJOR_VERSION}.{GTensor.MINOR_VERSION}"
    counts = Counter(entry.partition(" since ")[2] or "1.0" for entry in built("c"))
    assert counts == {current: counts[current]} | RELEASED, f"New API needs Since: {current}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('name="get_numel"', 'name="get_count"'),
        ('c:identifier="g_tensor_get_numel"', 'c:identifier="g_tensor_count"'),
        ('name="keepdim"', 'name="keepdims"'),
        ('name="gint64"', 'name="gint"'),
        ('transfer-ownership="full"', 'transfer-ownership="none"'),
        ('nullable="1"', ""),
        ('throws="1"', ""),
        ('version="1.1"', ""),
        ("Since: 1.1", ""),
        ('value="12"', 'value="13"'),
        ('fixed-size="8"', 'fixed-size="9"'),
        ('parent="OpaqueTensor"', 'parent="Tensor"'),
    ],
)
def test_a_break_is_noticed(tmp_path, before, after):
    changed = tmp_path / GIR.name
    changed.write_text(GIR.read_text().replace(before, after))
    assert set(gir_entries(GIR)) - set(gir_entries(changed))
