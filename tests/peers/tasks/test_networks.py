"""Small networks with seeded weights, in folders as transformers and timm save them."""

import json
import shutil

import numpy as np
import pytest
import reference_tasks as reference
import skimage.data
import timm
import torch
import transformers
from bridge import GTensor
from huggingface_hub import hf_hub_download
from numpy.testing import assert_allclose
from PIL import Image
from reference_tasks import scramble
from safetensors.torch import save_file

TEXTS = [
    "A café by the river.",
    "",
    "Rain " * 70,
    "Two dogs ran.",
    "日本語のテキスト",
    "Two cats sat.",
]
SMALL = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}
ROBERTA = SMALL | {"max_position_embeddings": 514, "type_vocab_size": 1}
# The configuration of each, and the repository of its tokenizer.
ENCODERS = {
    "bert": (SMALL | {"hidden_act": "gelu_new"}, "google-bert/bert-base-uncased"),
    "distilbert": (
        {"dim": 32, "hidden_dim": 48, "n_layers": 2, "n_heads": 4, "activation": "relu"},
        "google-bert/bert-base-uncased",
    ),
    "roberta": (ROBERTA, "FacebookAI/roberta-base"),
    "xlm-roberta": (ROBERTA | {"vocab_size": 250002}, "FacebookAI/xlm-roberta-base"),
}
PHOTOS = [
    Image.fromarray(skimage.data.chelsea()),
    Image.fromarray(skimage.data.coffee()[:, 100:333]),
    Image.fromarray(skimage.data.astronaut()[60:101, 200:250]),
]


def save_encoder(folder, kind, auto=transformers.AutoModel, dtype=torch.float32, **options):
    settings, repository = ENCODERS[kind]
    shards = options.pop("max_shard_size", "1GB")
    config = transformers.AutoConfig.for_model(kind, **settings | options)
    scramble(auto.from_config(config)).to(dtype).save_pretrained(folder, max_shard_size=shards)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(repository, name), folder / name)
    return folder


def embed(folder):
    return GTensor.TextEmbedder.new_from_file(folder).embed(TEXTS)


@pytest.mark.parametrize("kind", ENCODERS)
def test_embeddings(tmp_path, kind):
    save_encoder(tmp_path, kind)
    assert_allclose(embed(tmp_path), reference.embeddings(tmp_path, TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": torch.float16},
        {"dtype": torch.bfloat16},
        {"max_shard_size": "20KB"},
        {"auto": transformers.AutoModelForMaskedLM},
    ],
    ids=["float16", "bfloat16", "shards", "with a head"],
)
def test_other_ways_of_saving(tmp_path, options):
    save_encoder(tmp_path, "bert", **options)
    assert_allclose(embed(tmp_path), reference.embeddings(tmp_path, TEXTS), atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_long_text_is_cut_where_the_positions_end(tmp_path, kind):
    save_encoder(tmp_path, kind)
    texts, cut = ["Short.", "One more word. " * 300], []
    embedder = GTensor.TextEmbedder.new_from_file(tmp_path)
    embedder.connect("truncated", lambda _, index, text: cut.append((index, text)))
    embedder.max_length = 10_000
    assert_allclose(embedder.embed(texts), reference.embeddings(tmp_path, texts), atol=1e-5)
    assert cut == [(1, texts[1])]


@pytest.mark.parametrize("kind", ENCODERS)
def test_text_classes(tmp_path, kind):
    save_encoder(tmp_path, kind, transformers.AutoModelForSequenceClassification, num_labels=3)
    classifier = GTensor.TextClassifier.new_from_file(tmp_path)
    expected = reference.text_logits(tmp_path, TEXTS).softmax(1)
    assert_allclose(classifier.score(TEXTS), expected, atol=1e-5)
    expected = reference.text_logits(tmp_path, TEXTS[:1], TEXTS[3:4]).softmax(1)[0]
    assert_allclose(reference.by_class(classifier.classify(TEXTS[0], TEXTS[3])), expected, 0, 1e-5)


@pytest.mark.parametrize(
    ("problem", "function"),
    [("multi_label_classification", torch.sigmoid), ("regression", torch.clone)],
)
def test_the_problem_type_picks_the_scores(tmp_path, problem, function):
    auto = transformers.AutoModelForSequenceClassification
    save_encoder(tmp_path, "bert", auto, num_labels=3, problem_type=problem)
    scores = GTensor.TextClassifier.new_from_file(tmp_path).score(TEXTS)
    assert_allclose(scores, function(reference.text_logits(tmp_path, TEXTS)), atol=1e-5)


@pytest.mark.parametrize(
    ("mode", "pool"),
    [
        ("cls_token", lambda rows: rows[0]),
        ("max_tokens", lambda rows: rows.max(0)),
        ("lasttoken", lambda rows: rows[-1]),
    ],
)
def test_the_modules_of_sentence_transformers(tmp_path, mode, pool):
    save_encoder(tmp_path, "bert")
    modules = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3": "Normalize"}
    files = {
        "modules.json": [
            {"path": path, "type": f"sentence_transformers.models.{kind}"}
            for path, kind in modules.items()
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": 32, f"pooling_mode_{mode}": True},
        "2_Dense/config.json": {"in_features": 32, "out_features": 8, "bias": True},
        "sentence_bert_config.json": {"max_seq_length": 16},
        "config_sentence_transformers.json": {
            "prompts": {"query": "query: "},
            "default_prompt_name": "query",
        },
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    dense = scramble(torch.nn.ModuleDict({"linear": torch.nn.Linear(32, 8)})).requires_grad_(False)
    save_file(dense.state_dict(), tmp_path / "2_Dense/model.safetensors")

    states = reference.hidden_states(tmp_path, [f"query: {text}" for text in TEXTS], max_length=16)
    rows = dense.linear(torch.from_numpy(np.stack([pool(each) for each in states]))).tanh()
    assert_allclose(embed(tmp_path), reference.unit_rows(rows.numpy()), atol=1e-5)


def our_logits(folder):
    classifier = GTensor.ImageClassifier.new_from_file(folder)
    classifier.top_k, classifier.score_function = 0, "none"
    return [reference.by_class(classifier.classify(np.asarray(photo))) for photo in PHOTOS]


RESNET = {"embedding_size": 8, "hidden_sizes": [16, 32], "depths": [2, 1]}
VIT = SMALL | {"image_size": 32, "patch_size": 8}


@pytest.mark.parametrize(
    ("kind", "settings", "processor", "preparing"),
    [
        ("vit", VIT, "ViT", {"size": 32}),
        ("vit", VIT | {"qkv_bias": False}, "DeiT", {"size": 39, "crop_size": 32}),
        ("vit", VIT, "CLIP", {"size": 35, "crop_size": 32}),
        ("vit", VIT, "ViT", {"size": 32, "do_normalize": False, "rescale_factor": 0.01}),
        ("resnet", RESNET | {"layer_type": "basic"}, "ConvNext", {"size": 64}),
        ("resnet", RESNET | {"downsample_in_bottleneck": True}, "ConvNext", {"size": 384}),
        ("resnet", RESNET | {"downsample_in_first_stage": True}, "MobileNetV2", {}),
    ],
)
def test_images_in_transformers(tmp_path, kind, settings, processor, preparing):
    config = transformers.AutoConfig.for_model(kind, num_labels=7, **settings)
    network = transformers.AutoModelForImageClassification.from_config(config)
    scramble(network).save_pretrained(tmp_path)
    getattr(transformers, f"{processor}ImageProcessorPil")(**preparing).save_pretrained(tmp_path)
    assert_allclose(our_logits(tmp_path), reference.image_logits(tmp_path, PHOTOS), atol=1e-3)


@pytest.mark.parametrize(
    "name",
    ["resnet18", "resnet26", "resnext50_32x4d", "vit_tiny_patch16_224", "deit_tiny_patch16_224"],
)
def test_images_in_timm(tmp_path, name):
    network = scramble(timm.create_model(name, num_classes=7))
    timm.models._hub.save_for_hf(network, tmp_path, safe_serialization=True)
    assert_allclose(our_logits(tmp_path), reference.timm_logits(tmp_path, PHOTOS), 1e-3, 1e-3)


@pytest.mark.parametrize(
    "name", ["resnet18d", "seresnet18", "resnetblur18", "resnet50_gn", "vit_tiny_r_s16_p8_224"]
)
def test_a_variant_that_is_not_built_in_is_refused(tmp_path, name):
    timm.models._hub.save_for_hf(timm.create_model(name), tmp_path, safe_serialization=True)
    with pytest.raises(NotImplementedError, match=f"{name}.*ONNX"):
        GTensor.ImageClassifier.new_from_file(tmp_path)
