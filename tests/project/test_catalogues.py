"""The template has every message of the sources, and each catalogue translates them all."""

import pytest
from programs import SOURCE, run

FOLDER = SOURCE / "po"


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    path = tmp_path_factory.mktemp("po") / "messages.pot"
    sources = [f"--directory={SOURCE}", f"--files-from={FOLDER / 'POTFILES'}"]
    keywords = ["--keyword=_", "--keyword=N_", "--keyword=g_dngettext:2,3"]
    process = run("xgettext", "--from-code=UTF-8", *keywords, *sources, "--output", path)
    assert process.returncode == 0, process.stderr
    return path


def test_the_template_is_current(extracted):
    template = FOLDER / "gtensor-1.0.pot"
    for pair in [(template, extracted), (extracted, template)]:
        process = run("msgcmp", "--use-untranslated", "--use-fuzzy", *pair)
        assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("language", ["de", "es"])
def test_a_catalogue_is_complete(extracted, language, tmp_path):
    path = FOLDER / f"{language}.po"
    process = run("msgcmp", path, extracted)
    assert process.returncode == 0, process.stderr
    process = run("msgfmt", "--check", "--output", tmp_path / "messages.mo", path)
    assert (process.returncode, process.stderr) == (0, "")
    assert "model-translated" in path.read_text().partition("msgid")[0].lower()
