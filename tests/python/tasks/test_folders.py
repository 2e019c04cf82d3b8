"""A folder loads however it was saved, and an error names the file that is at fault."""

import json
import shutil

import pytest
from bridge import GLib, GTensor
from numpy.testing import assert_allclose
from tiny_tasks import MODELS

import gtensor

EXPECTED = json.loads((MODELS / "expected.json").read_text())
TASKS = {"bert": GTensor.TextEmbedder, "vit": GTensor.ImageClassifier}
TASKS["resnet"] = TASKS["vit"]
NEEDED = [
    *[(name, file) for name in TASKS for file in ("config.json", "model.safetensors")],
    ("bert", "vocab.txt"),
    ("bert", "1_Pooling/config.json"),
    ("vit", "preprocessor_config.json"),
]
OPTIONAL = [("bert", "tokenizer_config.json"), ("bert", "modules.json")]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 90868376\n"


@pytest.fixture
def models(tmp_path):
    return shutil.copytree(MODELS, tmp_path / "mes modèles")


def refusal(folder, task=None):
    with pytest.raises(GLib.Error) as caught:
        (task or TASKS[folder.name]).new_from_file(folder)
    return caught.value.message


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize(("name", "file"), NEEDED)
@pytest.mark.parametrize("is_dangling", [False, True], ids=["deleted", "dangling link"])
def test_a_missing_file(models, name, file, is_dangling):
    (models / name / file).unlink()
    if is_dangling:
        (models / name / file).symlink_to("gone")
    # vocab.txt only stands in for the usual file.
    wanted = "tokenizer.json" if file == "vocab.txt" and not is_dangling else file
    assert wanted in refusal(models / name)


@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer_config.json", "modules.json"])
def test_a_link_to_nothing_is_not_an_absent_option(models, file):
    (models / "bert" / file).unlink(missing_ok=True)
    (models / "bert" / file).symlink_to("gone")
    assert file in refusal(models / "bert")


@pytest.mark.parametrize(("name", "file"), NEEDED + OPTIONAL)
def test_a_pointer_of_git_lfs(models, name, file):
    (models / name / file).write_text(POINTER)
    message = refusal(models / name)
    assert file in message and "Git LFS" in message


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "labels.txt"])
def test_a_pointer_beside_an_onnx_file(models, tmp_path, file):
    shutil.copy(models / "detector.onnx", tmp_path / "model.onnx")
    (tmp_path / file).write_text(POINTER)
    task = GTensor.TextEmbedder if file == "tokenizer.json" else GTensor.ObjectDetector
    message = refusal(tmp_path, task)
    assert file in message and "Git LFS" in message


@pytest.mark.parametrize(("name", "file"), NEEDED + OPTIONAL)
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:10], lambda data: b"\xff" * len(data)],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_file(models, name, file, damage):
    path = models / name / file
    path.write_bytes(damage(path.read_bytes()))
    assert file in refusal(models / name)


@pytest.mark.parametrize(
    ("file", "settings", "words"),
    [
        ("bert/config.json", {"hidden_size": 16}, ["model.safetensors", "config.json"]),
        ("bert/config.json", {"num_hidden_layers": 2}, ["model.safetensors", "layer.1"]),
        ("bert/config.json", {"num_attention_heads": 3}, ["config.json", "num_attention_heads"]),
        ("bert/config.json", {"num_attention_heads": "2"}, ["config.json", "num_attention_heads"]),
        ("bert/config.json", {"vocab_size": 9}, ["vocab.txt", "vocab_size"]),
        ("bert/config.json", {"hidden_act": "mystery"}, ["config.json", "hidden_act"]),
        ("bert/config.json", {"model_type": "mpnet"}, ["config.json", "mpnet", "ONNX"]),
        ("bert/1_Pooling/config.json", {"word_embedding_dimension": 384}, ["1_Pooling/config"]),
        ("resnet/config.json", {"depths": [1, 2]}, ["model.safetensors", "layers.1"]),
        ("vit/config.json", {"image_size": 16}, ["model.safetensors", "config.json"]),
        ("vit/config.json", {"id2label": {0: "cat"}}, ["config.json"]),
        ("vit/preprocessor_config.json", {"image_std": [1, 0, 1]}, ["preprocessor", "image_std"]),
        ("vit/preprocessor_config.json", {"size": 10**9}, ["preprocessor", "size"]),
    ],
)
def test_files_that_do_not_match(models, file, settings, words):
    change(models / file, **settings)
    message = refusal(models / file.split("/")[0])
    assert [word for word in words if word not in message] == [], message


def test_more_layers_than_the_settings_have(models):
    weights = dict(gtensor.load(models / "bert/model.safetensors"))
    weights |= {name.replace("layer.0", "layer.1"): each + 0 for name, each in weights.items()}
    gtensor.save(models / "bert/model.safetensors", weights)
    assert "config.json" in refusal(models / "bert")


def test_a_module_cannot_lead_out_of_the_folder(models):
    path = models / "bert/modules.json"
    path.write_text(path.read_text().replace("1_Pooling", "../vit"))
    assert "modules.json" in refusal(models / "bert")


def test_pickled_weights_are_not_read(models):
    (models / "bert/model.safetensors").rename(models / "bert/pytorch_model.bin")
    assert "pytorch_model.bin is refused" in refusal(models / "bert")


def test_a_model_for_another_task(models, fails):
    with fails("TYPE", "config.json"):
        GTensor.ImageClassifier.new_from_file(models / "bert")
    with fails("TYPE", "config.json"):
        GTensor.TextEmbedder.new_from_file(models / "vit")
    with fails("TYPE", "doubler.onnx"):
        GTensor.TextClassifier.new_from_file(models / "doubler.onnx")


@pytest.mark.parametrize("model", TASKS)
def test_a_classifier_without_its_head(models, model):
    path = models / model / "model.safetensors"
    weights = gtensor.load(path)
    gtensor.save(path, {name: each for name, each in weights.items() if "classifier" not in name})
    message = refusal(models / model, GTensor.TextClassifier if model == "bert" else None)
    assert "model.safetensors" in message and "no classifier" in message


@pytest.mark.parametrize("kind", ["BertForTokenClassification", "BertForMultipleChoice"])
def test_a_head_that_only_looks_like_a_classifier(models, kind):
    change(models / "bert/config.json", architectures=[kind])
    message = refusal(models / "bert", GTensor.TextClassifier)
    assert "config.json" in message and kind in message
    embedder = GTensor.TextEmbedder.new_from_file(models / "bert")
    assert_allclose(embedder.embed(EXPECTED["texts"]), EXPECTED["embeddings"], atol=1e-5)


def test_several_onnx_files_are_ambiguous(models):
    message = refusal(models, GTensor.ImageFilter)
    assert "detector.onnx" in message and "doubler.onnx" in message


@pytest.mark.parametrize("chosen", ["", "config.json", "model.safetensors"])
def test_as_windows_saves_it(models, chosen):
    for path in (models / "bert").rglob("*.[jt]*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    embedder = GTensor.TextEmbedder.new_from_file(models / "bert" / chosen)
    shutil.rmtree(models)
    assert_allclose(embedder.embed(EXPECTED["texts"]), EXPECTED["embeddings"], atol=1e-5)
