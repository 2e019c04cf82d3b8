"""The API is frozen: the listing may grow, but no entry may go or change."""

import pytest
from gir_entries import gir_entries
from listing import INTROSPECTION, PARTS, built, promised

GIR = INTROSPECTION / "GTensor-1.0.gir"


@pytest.mark.parametrize("part", PARTS)
def test_the_api_is_the_listed_one(part):
    listed, found = promised(part), built(part)
    broken, new = sorted(listed - found), sorted(found - listed)
    assert not broken, "\n".join(["Programs rely on these, which are gone or changed:", *broken])
    assert not new, "\n".join(["Hide these, or freeze them with the extend-api target:", *new])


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
        ('value="12"', 'value="13"'),
        ('fixed-size="8"', 'fixed-size="9"'),
        ('parent="OpaqueTensor"', 'parent="Tensor"'),
    ],
)
def test_a_break_is_noticed(tmp_path, before, after):
    changed = tmp_path / GIR.name
    changed.write_text(GIR.read_text().replace(before, after))
    assert set(gir_entries(GIR)) - set(gir_entries(changed))
