"""Tiny language models with seeded weights, in folders as the hub publishes them.

The weights are large enough, and the norms and biases random, so that a mistake shows in the
logits.
"""

import functools
import json
import runpy
from pathlib import Path

LIKE_LLAMA = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-5,
}
# For each model_type, the family of its tokenizer and its settings.
MODELS = {
    "llama": ("llama3", {**LIKE_LLAMA, "rope_theta": 5000.0}),
    "mistral": ("llama2", {**LIKE_LLAMA, "head_dim": 32, "sliding_window": 24}),
    "qwen2": ("qwen", {**LIKE_LLAMA, "rope_theta": 20000.0}),
    "qwen3": ("qwen", {**LIKE_LLAMA, "head_dim": 32, "tie_word_embeddings": True}),
    "gemma3_text": (
        "gemma",
        {
            **LIKE_LLAMA,
            "num_hidden_layers": 7,
            "head_dim": 32,
            "query_pre_attn_scalar": 24,
            "sliding_window": 8,
            "rope_theta": 50000.0,
            "rope_local_base_freq": 500.0,
        },
    ),
    "gpt2": ("qwen", {"n_embd": 64, "n_layer": 2, "n_head": 4, "n_positions": 256}),
}
ARCHITECTURES = list(MODELS)
# These run only from ONNX.
MODELS |= {"phi": ("qwen", LIKE_LLAMA), "gpt_neox": ("qwen", LIKE_LLAMA)}

CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ bos_token + message.role + ': ' + message.content + eos_token }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ bos_token + 'assistant:' }}{% endif %}"
)


@functools.cache
def train_tokenizer(family):
    families = runpy.run_path(str(Path(__file__).parents[1] / "peers/text/families.py"))
    return families["train"](family)


def seed_weights(model, architecture):
    import torch

    generator = torch.Generator().manual_seed(1)
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if name.endswith(".bias"):
            parameter.data = 0.3 * noise
        elif parameter.ndim == 1:
            # Gemma adds 1 to the weight of a norm.
            parameter.data = 0.3 * noise + (architecture != "gemma3_text")
        else:
            is_conv1d = architecture == "gpt2" and ".h." in name
            parameter.data = noise * 1.5 / parameter.shape[0 if is_conv1d else 1] ** 0.5


def make(architecture, folder, **config_overrides):
    """Fills the folder, and returns transformers' model, in float32.

    The network has a few more tokens than the tokenizer, as published ones often do.
    """
    from transformers import AutoConfig, AutoModelForCausalLM

    family, settings = MODELS[architecture]
    tokenizer = train_tokenizer(family)
    tokens = {
        "vocab_size": tokenizer.get_vocab_size() + 5,
        "bos_token_id": tokenizer.token_to_id("<s>"),
        "eos_token_id": tokenizer.token_to_id("</s>"),
        "pad_token_id": None,
    }
    config = AutoConfig.for_model(architecture, **(tokens | settings | config_overrides))
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    seed_weights(model, architecture)

    folder = Path(folder)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer_config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<s>",
        "eos_token": "</s>",
        "chat_template": CHAT_TEMPLATE,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    return model
