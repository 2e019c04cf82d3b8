"""Published models, fetched by name, against transformers and timm."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import reference_tasks as reference
import samples
import skimage.data
import torch
import transformers
import zoo
from bridge import GTensor
from huggingface_hub import hf_hub_download
from numpy.testing import assert_allclose
from PIL import Image
from programs import fetch

TOLERANCE = {"rtol": 0, "atol": 1e-3}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    *samples.SENTENCES,
    "Das Boot überquerte den Fluss, bevor der Regen begann.",
    "小船在下雨前过了河 🙂",
    "",
    "I did not like this film at all. " * 80,
]
PHOTOS = [Image.fromarray(getattr(skimage.data, name)()) for name in samples.PHOTOS]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "original", "max_length"),
    [
        (MINILM, None, 256),
        ("Xenova/all-MiniLM-L6-v2", MINILM, 512),
        ("intfloat/e5-small-v2", None, 512),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None, 128),
    ],
)
def test_embeddings(name, original, max_length):
    embedder = GTensor.TextEmbedder.new_from_file(fetch(name))
    assert embedder.max_length == max_length
    expected = reference.embeddings(fetch(original or name), TEXTS, max_length=max_length)
    assert_allclose(embedder.embed(TEXTS), expected, **TOLERANCE)


@pytest.mark.quick
def test_sentiment():
    folder = fetch("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    classifier = GTensor.TextClassifier.new_from_file(folder)
    expected = reference.text_logits(folder, TEXTS).softmax(1)
    assert_allclose(classifier.score(TEXTS), expected, **TOLERANCE)
    assert [each.label for each in classifier.classify(TEXTS[-1])] == ["NEGATIVE", "POSITIVE"]


@pytest.mark.quick
def test_reranking():
    folder, query = fetch("cross-encoder/ms-marco-MiniLM-L6-v2"), "Where can I buy bread?"
    texts = [text for text in TEXTS if text]
    classifier = GTensor.TextClassifier.new_from_file(folder)
    logits = reference.text_logits(folder, [query] * len(texts), texts)[:, 0]
    ranking = classifier.rank(query, texts)
    assert [each.label for each in ranking] == [texts[i] for i in logits.argsort(descending=True)]
    assert_allclose(reference.by_class(ranking), logits.sigmoid(), **TOLERANCE)
    classifier.score_function = "none"
    assert_allclose(reference.by_class(classifier.rank(query, texts)), logits, **TOLERANCE)


@pytest.mark.quick
@pytest.mark.parametrize(
    "name",
    [
        "google/vit-base-patch16-224",
        "microsoft/resnet-50",
        "timm/resnet18.a1_in1k",
        "timm/resnet50.a1_in1k",
    ],
)
def test_image_classes(name, tmp_path):
    folder, is_timm = fetch(name), name.startswith("timm/")
    classifier = GTensor.ImageClassifier.new_from_file(folder)
    logits = (reference.timm_logits if is_timm else reference.image_logits)(folder, PHOTOS)
    classifier.top_k = 0
    for photo, expected in zip(PHOTOS, logits.softmax(1), strict=True):
        photo.save(tmp_path / "photo.png")
        predictions = classifier.classify(tmp_path / "photo.png")
        assert_allclose(reference.by_class(predictions), expected, **TOLERANCE)
    assert is_timm or classifier.classify(np.asarray(PHOTOS[1]))[0].label == "espresso"


@pytest.mark.parametrize("export", ["detr", "detr-dynamo"])
@torch.no_grad()
def test_detection(export, tmp_path):
    name = "facebook/detr-resnet-50"
    for path in zoo.model_path(export).parent.glob("model.*"):
        shutil.copy(path, tmp_path)
    for file in ("config.json", "preprocessor_config.json"):
        shutil.copyfile(hf_hub_download(name, file), Path(tmp_path, file))
    detector = GTensor.ObjectDetector.new_from_file(tmp_path)
    network = transformers.DetrForObjectDetection.from_pretrained(name)
    processor = reference.image_processor(name)

    for photo in PHOTOS[:3]:
        outputs = network(**processor(photo, return_tensors="pt"))
        (found,) = processor.post_process_object_detection(outputs, 0.5, [photo.size[::-1]])
        order = found["scores"].argsort(descending=True)
        labels = [network.config.id2label[index] for index in found["labels"][order].tolist()]
        ours = detector.detect(np.asarray(photo))
        assert [each.label for each in ours] == labels != []
        assert_allclose([each.score for each in ours], found["scores"][order], **TOLERANCE)
        corners = [(each.x, each.y, each.x + each.width, each.y + each.height) for each in ours]
        inside = found["boxes"][order].numpy().clip(0, photo.size * 2)
        assert_allclose(corners, inside, atol=1e-3 * max(photo.size))
