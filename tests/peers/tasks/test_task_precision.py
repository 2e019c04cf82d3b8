"""Each kind of task at a lower precision: near to transformers, and no longer the same."""

import json

import numpy as np
import pytest
import reference_tasks as reference
import seeded_language_models
import torch
import transformers
from bridge import GTensor
from programs import BUILD, multiplies_bfloat16, run
from test_networks import PHOTOS, TEXTS, VIT, save_encoder

WIDE = {"hidden_size": 64, "intermediate_size": 96}
EXACT, NEAR = 1e-4, 0.1
pytestmark = pytest.mark.parametrize("precision", ["bfloat16", "int8"])


def check(task, precision, compute, expected):
    def find_error():
        return np.abs(np.asarray(compute()) - np.asarray(expected)).max() / np.ptp(expected)

    task.precision = precision
    is_rounded = precision == "int8" or multiplies_bfloat16()
    assert EXACT < find_error() < NEAR if is_rounded else find_error() < EXACT
    task.precision = "exact"
    assert find_error() < EXACT


def test_text(tmp_path, precision):
    embedder = GTensor.TextEmbedder.new_from_file(save_encoder(tmp_path, "bert", **WIDE))
    check(embedder, precision, lambda: embedder.embed(TEXTS), reference.embeddings(tmp_path, TEXTS))

    embedder.precision = precision
    command = [BUILD / "gtensor/cli/gtensor", "embed", tmp_path, TEXTS[0], "--json"]
    printed = json.loads(run(*command, "--precision", precision).stdout)
    np.testing.assert_allclose(printed, embedder.embed(TEXTS[0]), atol=1e-6)


def test_images(tmp_path, precision):
    config = transformers.AutoConfig.for_model("vit", num_labels=7, **VIT | WIDE)
    network = transformers.AutoModelForImageClassification.from_config(config)
    reference.scramble(network).save_pretrained(tmp_path)
    transformers.ViTImageProcessorPil(size=32).save_pretrained(tmp_path)
    photos = [photo.resize((32, 32)) for photo in PHOTOS]
    classifier = GTensor.ImageClassifier.new_from_file(tmp_path)
    classifier.top_k, classifier.score_function = 0, "none"

    def classify():
        return [reference.by_class(classifier.classify(np.asarray(photo))) for photo in photos]

    check(classifier, precision, classify, np.asarray(reference.image_logits(tmp_path, photos)))


def test_language_models(tmp_path, precision):
    network, text = seeded_language_models.make("llama", tmp_path), "The cat and the dog ran home."
    generator = GTensor.TextGenerator.new_from_file(tmp_path)
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path)(text, return_tensors="pt").input_ids
    with torch.no_grad():
        scores = network(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None])[:, 0]
    check(generator, precision, lambda: generator.score(text), scores.numpy())
