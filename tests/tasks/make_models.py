"""Writes the tiny models in this folder, and what transformers gives for them.

Run it in the peers' environment, as the tests of tests/peers are.
"""

import json

import numpy as np
import reference_tasks as reference
import torch
import transformers
from PIL import Image
from tiny_onnx import node
from tiny_tasks import MODELS, write_filter, write_fixed

TOKENS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "the",
    "cat",
    "dog",
    "##s",
    "sat",
    "ran",
    "good",
    "bad",
    "!",
]
TEXTS = ["The cats sat!", "good dog", ""]
ENCODER = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
ENCODER |= {"num_attention_heads": 2}


def save_json(name, content):
    (MODELS / name).parent.mkdir(parents=True, exist_ok=True)
    (MODELS / name).write_text(json.dumps(content, indent=2) + "\n")


def save_network(kind, auto, labels, **settings):
    config = transformers.AutoConfig.for_model(kind, id2label=dict(enumerate(labels)), **settings)
    reference.scramble(auto.from_config(config)).save_pretrained(MODELS / kind)
    return MODELS / kind


def save_bert():
    auto = transformers.AutoModelForSequenceClassification
    sizes = {"vocab_size": len(TOKENS), "max_position_embeddings": 16}
    folder = save_network("bert", auto, ["negative", "positive"], **ENCODER | sizes)
    (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in TOKENS))
    save_json("bert/tokenizer_config.json", {"do_lower_case": True, "model_max_length": 16})
    modules = {"": "Transformer", "1_Pooling": "Pooling"}
    save_json(
        "bert/modules.json",
        [{"path": k, "type": f"sentence_transformers.models.{v}"} for k, v in modules.items()],
    )
    save_json("bert/1_Pooling/config.json", {"pooling_mode_mean_tokens": True})
    return {
        "texts": TEXTS,
        "embeddings": reference.embeddings(folder, TEXTS).tolist(),
        "scores": reference.text_logits(folder, TEXTS).softmax(1).tolist(),
        "pairs": reference.text_logits(folder, ["cat"] * 2, TEXTS[:2]).softmax(1).tolist(),
    }


def save_image_classifier(kind, processor, photo, **settings):
    auto = transformers.AutoModelForImageClassification
    folder = save_network(kind, auto, ["cat", "dog", "café"], **settings)
    processor.save_pretrained(folder)
    return {kind: reference.image_logits(folder, [photo]).softmax(1)[0].tolist()}


torch.set_grad_enabled(False)
MODELS.mkdir(exist_ok=True)
photo = Image.fromarray(np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8))
photo.save(MODELS / "photo.png")

expected = save_bert()
processor = transformers.ViTImageProcessorPil(size=8)
expected |= save_image_classifier("vit", processor, photo, image_size=8, patch_size=4, **ENCODER)
processor = transformers.ConvNextImageProcessorPil(size=14)
stages = {"embedding_size": 2, "hidden_sizes": [2, 4], "depths": [1, 1], "layer_type": "basic"}
expected |= save_image_classifier("resnet", processor, photo, **stages)
save_json("expected.json", expected)

# As YOLOv8 has them, with a column for each box. On the photo, the cat is 4×3 at (2, 1).
boxes = np.zeros((6, 9))
boxes[:, 4] = [8, 9, 8, 6, 0.1, 0.75]
names = {"names": "{0: 'dog', 1: 'cat'}"}
write_fixed(MODELS / "detector.onnx", {"output0": boxes}, [1, 3, 32, 32], metadata=names)
scales = {"scales": np.float32([1, 1, 2, 2])}
write_filter(MODELS / "doubler.onnx", [node("Resize", ["x", "", "scales"], "y")], scales)
