"""The text tasks on tiny networks. The peers and models suites compare larger ones."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bridge import GLib, GTensor, wait_for
from gi.repository import Gio
from numpy.testing import assert_allclose
from tiny_onnx import constant, node, port, write
from tiny_tasks import MODELS

EXPECTED = json.loads((MODELS / "expected.json").read_text())
TEXTS = EXPECTED["texts"]
WORDS = (MODELS / "bert/vocab.txt").read_text().split()
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)


@pytest.fixture
def embedder():
    return GTensor.TextEmbedder.new_from_file(MODELS / "bert")


@pytest.fixture
def classifier():
    return GTensor.TextClassifier.new_from_file(MODELS / "bert")


def write_lookup(folder, sizes=("batch", "length"), has_mask=True):
    """A network whose vector for a token is its row of TABLE."""
    names = ["input_ids", "attention_mask"][: 1 + has_mask]
    return write(
        folder / "lookup.onnx",
        [port(name, "int64", sizes) for name in names],
        [node("Gather", ["table", "input_ids"], "last_hidden_state")],
        [port("last_hidden_state", "float32", [*sizes, 5])],
        [constant("table", TABLE)],
    )


def looked_up(text, pool):
    row = pool(TABLE[[WORDS.index(word) for word in ["[CLS]", *text.split(), "[SEP]"]]])
    return row / np.linalg.norm(row)


def test_embeddings(embedder):
    assert_allclose(embedder.embed(TEXTS), EXPECTED["embeddings"], atol=1e-5)
    assert_allclose(embedder.embed(TEXTS[0]), EXPECTED["embeddings"][:1], atol=1e-5)
    assert_allclose(embedder.embed(iter(TEXTS)), EXPECTED["embeddings"], atol=1e-5)
    assert embedder.embed([]).shape == (0, 8)


def test_scores(classifier):
    assert classifier.labels == ["negative", "positive"]
    assert_allclose(classifier.score(TEXTS), EXPECTED["scores"], atol=1e-5)
    expected = sorted(zip(EXPECTED["pairs"][1], classifier.labels, strict=True), reverse=True)
    predictions = classifier.classify("cat", TEXTS[1])
    assert [(pytest.approx(each.score, abs=1e-5), each.label) for each in predictions] == expected
    assert repr(predictions[0]) == "<Prediction {1!r}: {0:.4g}>".format(*expected[0])


def test_ranking(classifier):
    expected = sorted([(EXPECTED["pairs"][i][1], i, TEXTS[i]) for i in (0, 1)], reverse=True)
    ranking = classifier.rank("cat", TEXTS[:2])
    assert [(pytest.approx(p.score, abs=1e-5), p.index, p.label) for p in ranking] == expected
    assert classifier.rank("cat", []) == []


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ("mean", lambda rows: rows.mean(0)),
        ("first", lambda rows: rows[0]),
        ("max", lambda rows: rows.max(0)),
        ("last", lambda rows: rows[-1]),
    ],
)
@pytest.mark.parametrize(
    ("sizes", "has_mask"),
    [(("batch", "length"), True), (("batch", "length"), False), ((1, 64), True), ((7, 64), True)],
)
def test_batches_keep_the_order_and_hide_the_padding(tmp_path, pooling, pool, sizes, has_mask):
    random = np.random.default_rng(1)
    texts = [" ".join(random.choice(WORDS[5:8], random.integers(60))) for _ in range(200)]
    shutil.copy(MODELS / "bert/vocab.txt", tmp_path)
    embedder = GTensor.TextEmbedder.new_from_file(write_lookup(tmp_path, sizes, has_mask))
    embedder.pooling = pooling
    assert_allclose(embedder.embed(texts), [looked_up(text, pool) for text in texts], atol=1e-5)


def test_a_bare_file_needs_a_tokenizer(tmp_path, fails):
    embedder = GTensor.TextEmbedder.new_from_file(write_lookup(tmp_path))
    with fails("STATE", "set the property “tokenizer”"):
        embedder.embed("cat")
    embedder.tokenizer = GTensor.Tokenizer.new_from_file(MODELS / "bert")
    assert_allclose(embedder.embed("cat")[0], looked_up("cat", lambda x: x.mean(0)), atol=1e-6)


def test_a_long_text_is_cut_visibly(embedder):
    cut = []
    embedder.connect("truncated", lambda _, *arguments: cut.append(arguments))
    assert embedder.max_length == 16
    rows = np.asarray(embedder.embed(["cat " * 14, "cat " * 15, "cat " * 100_000]))
    assert cut == [(1, "cat " * 15), (2, "cat " * 100_000)]
    assert_allclose(rows, rows[[0, 0, 0]], atol=1e-6)

    embedder.max_length = 4
    result = wait_for(embedder.embed_async, ["good dog ran"])
    assert_allclose(embedder.embed_finish(result), EXPECTED["embeddings"][1:2], atol=1e-5)
    assert cut[2:] == [(0, "good dog ran")]


def test_the_spelling_of_a_special_token_is_text(embedder):
    assert_allclose(embedder.embed("[SEP]"), embedder.embed("? ? ?"), atol=1e-6)


def test_async_calls_take_the_properties_at_their_start():
    heard = []
    result = wait_for(GTensor.TextClassifier.new_from_gfile_async, MODELS / "bert")
    classifier = GTensor.TextClassifier.new_from_gfile_finish(result)

    def start(**keywords):
        classifier.score_async(TEXTS * 500, progress=heard.append, **keywords)
        classifier.score_function = "none"

    assert_allclose(classifier.score_finish(wait_for(start)), EXPECTED["scores"] * 500, atol=1e-5)
    assert heard == sorted(heard) and heard[-1] == 1


def test_cancelling(embedder):
    cancellable, texts = Gio.Cancellable(), ["the cat sat " * 4] * 100_000
    cancel = {"cancellable": cancellable, "progress": lambda _: cancellable.cancel()}
    for call in (
        lambda: embedder.embed_finish(wait_for(embedder.embed_async, texts, **cancel)),
        lambda: embedder.embed(texts, cancellable),
    ):
        with pytest.raises(GLib.Error) as caught:
            call()
        assert caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)


def test_threads_share_a_task(embedder):
    with ThreadPoolExecutor(4) as threads:
        for rows in threads.map(embedder.embed, [TEXTS * 20] * 12):
            assert_allclose(rows, EXPECTED["embeddings"] * 20, atol=1e-5)


def test_wrong_arguments(embedder, classifier, fails):
    with fails("ARGUMENT", "NUL"):
        embedder.embed(["cat", "a\0b"])
    with pytest.raises(TypeError):
        embedder.embed(["cat", 3])
    with fails("ARGUMENT", "one of first, last, max, mean"):
        embedder.pooling = "median"
    with fails("ARGUMENT", "max-length"):
        embedder.max_length = -1
    classifier.labels = ["one"]
    with fails("INVALID_FILE", "number of labels is 1"):
        classifier.classify("cat")
    with fails("UNDEFINED", "not loaded"):
        GTensor.TextEmbedder().embed("cat")
