"""Writes the tiny models in this folder, and what transformers gives for them.

Run it in the peers' environment, as the tests of tests/peers are.
"""

import json
import string

import numpy as np
import reference_tasks as reference
import tokenizers
import torch
import transformers
from PIL import Image
from tiny_onnx import node
from tiny_speech import VOICE, WHISPER, write_voice, write_whisper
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
SPECIAL = ["<unk>", "<s>", "</s>", "<|start|>", "<|end|>"]
WORDS = ["▁the", "▁cat", "▁dog", "▁sat", "▁ran", "▁and", "user", "assistant", "▁café"]
TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
<|start|>{{ message.role }}: {{ message.content }}<|end|>
{%- endfor %}
{% if add_generation_prompt %}
<|start|>assistant:{{ " (briefly)" if enable_thinking is false }}
{%- endif %}"""
PROMPTS = ["the cat", "a dog ran", "", "é 🙂", "Hello!"]
QUESTIONS = ["the cat?", "and the dog", "why"]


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


def save_sentencepiece(folder):
    """In Llama 2's manner: a mark for spaces, and bytes for the characters that it lacks."""
    merges = {
        word[:n]: (word[: n - 1], word[n - 1]) for word in WORDS for n in range(2, len(word) + 1)
    }
    letters = ["▁", "é", *string.ascii_letters, *string.digits, *string.punctuation]
    tokens = [*SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), *letters, *merges]
    ids = {token: i for i, token in enumerate(tokens)}
    steps = tokenizers.decoders
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE(ids, [*merges.values()], byte_fallback=True)
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(
        prepend_scheme="first", split=False
    )
    tokenizer.decoder = steps.Sequence(
        [steps.Replace("▁", " "), steps.ByteFallback(), steps.Fuse(), steps.Strip(" ", 1, 0)]
    )
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", 1)]
    )
    tokenizer.add_special_tokens(SPECIAL)
    (folder / "tokenizer.json").write_text(tokenizer.to_str() + "\n")
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": TEMPLATE}
    save_json("llama/tokenizer_config.json", settings | {"bos_token": "<s>", "eos_token": "</s>"})
    return len(tokens)


def save_llama():
    folder = MODELS / "llama"
    folder.mkdir(exist_ok=True)
    sizes = {"vocab_size": save_sentencepiece(folder), "max_position_embeddings": 256}
    sizes |= {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    config = transformers.LlamaConfig(num_attention_heads=2, num_key_value_heads=1, **sizes)
    network = reference.scramble(transformers.LlamaForCausalLM(config))
    # Bytes at random would be no text, so they are unlikely. Ends and whole words are likelier.
    network.lm_head.weight[len(SPECIAL) : len(SPECIAL) + 256] *= 0.1
    network.lm_head.weight[[2, 4, *range(-32, 0)]] *= 1.5
    network.save_pretrained(folder)
    save_json("llama/generation_config.json", {"eos_token_id": [2, 4], "max_new_tokens": 12})

    model = reference.LanguageModel(folder)
    return {
        "prompts": PROMPTS,
        "completions": [model.complete(prompt) for prompt in PROMPTS],
        "penalized": model.complete(PROMPTS[0], repetition_penalty=5.0),
        "log_probabilities": model.score(PROMPTS[1]).tolist(),
        "questions": QUESTIONS,
        "replies": model.chat(QUESTIONS),
    }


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
save_json("expected.json", expected | save_llama())

# As YOLOv8 has them, with a column for each box. On the photo, the cat is 4×3 at (2, 1).
boxes = np.zeros((6, 9))
boxes[:, 4] = [8, 9, 8, 6, 0.1, 0.75]
names = {"names": "{0: 'dog', 1: 'cat'}"}
write_fixed(MODELS / "detector.onnx", {"output0": boxes}, [1, 3, 32, 32], metadata=names)
scales = {"scales": np.float32([1, 1, 2, 2])}
write_filter(MODELS / "doubler.onnx", [node("Resize", ["x", "", "scales"], "y")], scales)
write_whisper(WHISPER)
write_voice(VOICE)
