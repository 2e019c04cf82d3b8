"""The GJS semantic search, against transformers."""

import json
import os
import re
from pathlib import Path

import pytest
import reference_tasks
import transformers
from programs import SOURCE, fetch, run

BREAD = "Knead the dough for ten minutes, then let it rise overnight before it goes in the oven."
ORBITS = "A planet moves fastest where its ellipse is nearest to the Sun."
BICYCLE = "Oil the chain and pump up the tyres before a long ride."


@pytest.fixture(scope="module")
def model():
    return fetch("sentence-transformers/all-MiniLM-L6-v2")


def search(*arguments):
    return run("gjs", "-m", SOURCE / "examples/gjs/search.js", *arguments)


@pytest.mark.parametrize(
    "text",
    [(SOURCE / "LICENSE").read_text(), "東京" * 300, "word " * 300],
    ids=["paragraphs", "no spaces", "no sentences"],
)
def test_passages_cover_a_long_text(model, text):
    process = run("gjs", "-m", Path(__file__).parent / "passages.js", model, text)
    assert process.returncode == 0, process.stderr
    passages = json.loads(process.stdout)
    tokenize = transformers.AutoTokenizer.from_pretrained(model).tokenize

    assert [token for each in passages for token in tokenize(each["text"])] == tokenize(text)
    for each in passages:
        assert len(tokenize(each["text"])) <= 126
        assert each["text"].split("\n")[0] in text.split("\n")[each["line"] - 1]


def test_search(model, tmp_path):
    (tmp_path / "mes recettes").mkdir()
    (tmp_path / "mes recettes/pain doré.txt").write_text(f"{ORBITS * 2}\n\n{BREAD}\n", "utf-8-sig")
    (tmp_path / "wide.txt").write_text(BICYCLE, "utf-16")
    (tmp_path / "latin.txt").write_text("café au lait", "latin-1")
    (tmp_path / "empty.txt").write_text(" \n")
    (tmp_path / "binary").write_bytes(bytes(8))
    (tmp_path / ".hidden").write_text(BREAD)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    query = "How do I bake bread?"
    process = search(tmp_path, query)

    assert process.stderr.splitlines() == [
        "Skipping binary: it is not text",
        "Skipping empty.txt: it is empty",
        "Skipping latin.txt: it is not valid UTF-8",
        "Skipping loop: it is not a regular file",
        "Skipping pipe: it is not a regular file",
    ]
    hits = re.findall(r"^(\S+)  (.*)\n +(.*)", process.stdout, re.MULTILINE)
    assert hits[0][1:] == ("mes recettes/pain doré.txt:3", BREAD)
    assert {text for _, _, text in hits} == {BREAD, ORBITS * 2, BICYCLE}

    wanted, *vectors = reference_tasks.embeddings(model, [query, *(text for _, _, text in hits)])
    assert [float(cosine) for cosine, _, _ in hits] == pytest.approx(vectors @ wanted, abs=1e-3)


def test_refusals(model, tmp_path):
    for arguments, text in [
        ((tmp_path, "bread", model), "no text to search"),
        ((tmp_path, " ", model), "no words"),
        ((tmp_path / "absent", "bread", model), "absent"),
        ((tmp_path, "bread", tmp_path), "model.safetensors is missing"),
    ]:
        process = search(*arguments)
        assert (process.returncode, len(process.stderr.splitlines())) == (1, 1)
        assert text in process.stderr
