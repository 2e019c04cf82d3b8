"""The GJS semantic search, against the tokenizers package and ONNX Runtime."""

import json
import os
import random
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from fetch_minilm import ensure_model
from programs import SOURCE, run
from tokenizers import BertWordPieceTokenizer

TEXTS = [
    "",
    "Hello, World! It's $3.50 (or ~3€) — “unaffable”…",
    "Crème brûlée, Cre\u0300me, İstanbul, STRAẞE, ΟΔΟΣ οδός, a≠b",
    "東京に行きます。한국어 𠀀 ｆｕｌｌ ﬁne हिन्दी العربية",
    "tab\tfeed\fsoft\u00adhyphen zero\u200bwidth no\u00a0break nul\0 next\x85line \ufffd 🙂",
    f"{'a' * 100} {'a' * 101}",
]
BREAD = "Knead the dough for ten minutes, then let it rise overnight before it goes in the oven."
ORBITS = "A planet moves fastest where its ellipse is nearest to the Sun."
BICYCLE = "Oil the chain and pump up the tyres before a long ride."


@pytest.fixture(scope="module")
def reference():
    return BertWordPieceTokenizer(str(ensure_model() / "vocab.txt"), lowercase=True)


def tokenize(texts, folder):
    (folder / "texts").write_text(json.dumps(texts))
    script = Path(__file__).parent / "tokens.js"
    process = run("gjs", "-m", script, ensure_model() / "vocab.txt", folder / "texts")
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def search(*arguments):
    return run("gjs", "-m", SOURCE / "examples/gjs/search.js", *arguments)


def test_token_ids(reference, tmp_path):
    rng = random.Random(0)
    letters = sorted({*"".join(TEXTS), *map(chr, range(0x250))})
    texts = TEXTS + ["".join(rng.choices(letters + [" "] * 99, k=40)) for _ in range(300)]
    ours = [each["ids"] for each in tokenize(texts, tmp_path)]
    assert ours == [each.ids for each in reference.encode_batch(texts)]


def test_passages_cover_a_long_text(reference, tmp_path):
    texts = [(SOURCE / "LICENSE").read_text(), "東京" * 300, "word " * 300]
    for text, result in zip(texts, tokenize(texts, tmp_path), strict=True):
        passages = result["passages"]
        assert [id for each in passages for id in each["ids"]] == reference.encode(text).ids[1:-1]
        for each in passages:
            assert len(each["ids"]) <= 126
            assert each["text"].split("\n")[0] in text.split("\n")[each["line"] - 1]


def test_search(reference, tmp_path):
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

    session = onnxruntime.InferenceSession(ensure_model() / "model.onnx")

    def embed(text):
        ids = np.array([reference.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, inputs)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    for cosine, _, text in hits:
        assert float(cosine) == pytest.approx(embed(text) @ embed(query), abs=1e-3)


def test_refusals(tmp_path):
    for arguments, text in [
        ((tmp_path, "bread", ensure_model()), "no text to search"),
        ((tmp_path / "absent", "bread", ensure_model()), "absent"),
        ((tmp_path, "bread", tmp_path), "No such file"),
    ]:
        process = search(*arguments)
        assert (process.returncode, len(process.stderr.splitlines())) == (1, 1)
        assert text in process.stderr
