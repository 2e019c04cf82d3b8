"""Seeded language models of every architecture against transformers."""

import itertools
import json

import numpy as np
import pytest
import torch
from programs import BUILD, run
from safetensors.torch import load_file, save_file
from seeded_language_models import ARCHITECTURES, make
from transformers import AutoModelForCausalLM

LENGTH = 430
# A prompt, single tokens, more than a batch, and a turn in which the cache grows.
TURNS = [0, 40, 41, 42, 45, 200, 201, 429, LENGTH]
IDS = np.random.default_rng(0).integers(0, 200, LENGTH)
ORIGINAL = {"factor": 4.0, "original_max_position_embeddings": 128}
LLAMA3 = {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **ORIGINAL}
WINDOWS = {"use_sliding_window": True, "sliding_window": 10, "max_window_layers": 1}
VARIANTS = {
    **{name: (name, {}) for name in ARCHITECTURES},
    "llama3": ("llama", {"rope_scaling": LLAMA3, "tie_word_embeddings": True}),
    "biases": ("llama", {"attention_bias": True, "mlp_bias": True, "num_key_value_heads": 4}),
    "no window": ("mistral", {"sliding_window": None, "num_key_value_heads": 1}),
    "yarn": ("qwen2", {"rope_scaling": {"rope_type": "yarn", **ORIGINAL}}),
    "windows": ("qwen3", WINDOWS),
    "linear": ("gemma3_text", {"rope_scaling": {"rope_type": "linear", "factor": 8.0}}),
    "scaled": ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "activation_function": "gelu"}),
}
# GGUF has no keys for these.
NOT_IN_GGUF = {"windows", "scaled"}


def make_variant(name, folder, **more):
    architecture, settings = VARIANTS[name]
    context = "n_positions" if architecture == "gpt2" else "max_position_embeddings"
    return make(architecture, folder, **json.loads(json.dumps(settings | more)), **{context: 512})


def expected_logits(model):
    with torch.no_grad():
        return model(torch.tensor(IDS)[None]).logits[0].numpy()


def run_turns(path, *turns):
    output = path.parent / "logits"
    texts = [" ".join(map(str, turn)) for turn in turns]
    process = run(BUILD / "tests/peers/language-logits", path, output, *texts)
    return process.stderr or np.fromfile(output, np.float32)


def logits(path):
    result = run_turns(path, *(IDS[a:b] for a, b in itertools.pairwise(TURNS)))
    assert not isinstance(result, str), result
    return result.reshape(LENGTH, -1)


def quantize(folder, kind):
    path = folder.parent / f"{kind}.gguf"
    process = run(BUILD / "gtensor/cli/gtensor", "quantize", folder, "--type", kind, "-o", path)
    assert process.returncode == 0, process.stderr
    return path


def edit_config(folder, *removed, **changes):
    config = json.loads((folder / "config.json").read_text())
    kept = {key: value for key, value in config.items() if key not in removed}
    (folder / "config.json").write_text(json.dumps(kept | changes))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.mark.parametrize("name", VARIANTS)
def test_logits_past_the_window_and_across_turns(name, folder):
    expected = expected_logits(make_variant(name, folder))
    np.testing.assert_allclose(logits(folder), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in NOT_IN_GGUF])
def test_logits_from_gguf(name, folder):
    model = make_variant(name, folder).half().float()
    model.save_pretrained(folder)
    # Unlike the weights, the frequencies are not rounded in a model that is loaded.
    expected = expected_logits(AutoModelForCausalLM.from_pretrained(folder))
    np.testing.assert_allclose(logits(quantize(folder, "f16")), expected, rtol=0, atol=1e-3)
    # Each of several dozen products adds an error of up to 1%.
    assert np.std(logits(quantize(folder, "q8_0")) - expected) < 0.1 * np.std(expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", ["llama3", "gpt2"])
def test_shards_of_16_bits(name, dtype, folder):
    model = make_variant(name, folder).to(dtype)
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="100KB")
    expected = expected_logits(AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32))
    np.testing.assert_allclose(logits(folder), expected, rtol=0, atol=1e-3)


def test_forgetting_tokens(folder):
    expected = expected_logits(make_variant("mistral", folder))[:60]
    actual = run_turns(folder, [*IDS[:50], *[7] * 30], [-30], IDS[50:60]).reshape(90, -1)
    np.testing.assert_allclose(actual[80:], expected[50:], rtol=0, atol=1e-3)


def test_settings_as_transformers_4_wrote_them(folder):
    expected = expected_logits(make_variant("llama3", folder))
    edit_config(folder, "rope_parameters", "head_dim", rope_theta=5000, rope_scaling=LLAMA3)
    np.testing.assert_allclose(logits(folder), expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize("prefix", ["language_model.model.", "model.language_model."])
def test_the_text_model_of_a_gemma_with_vision(prefix, folder):
    expected = expected_logits(make_variant("linear", folder))
    scaling = {"rope_type": "linear", "factor": 8.0}
    rope = {"rope_theta": 50000, "rope_local_base_freq": 500, "rope_scaling": scaling}
    edit_config(folder, "rope_parameters", "layer_types", **rope)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({"model_type": "gemma3", "text_config": config}))
    weights = load_file(folder / "model.safetensors")
    weights = {name.replace("model.", prefix, 1): value for name, value in weights.items()}
    save_file(weights | {"vision_tower.x": torch.ones(3)}, folder / "model.safetensors")
    np.testing.assert_allclose(logits(folder), expected, rtol=0, atol=1e-3)


def test_refusals(folder):
    make_variant("llama", folder)
    original = (folder / "config.json").read_text()
    for changes, message in [
        ({"model_type": "mamba"}, "the architecture “mamba”"),
        ({"num_hidden_layers": 3}, "lacks the weight “model.layers.2.input_layernorm.weight”"),
        ({"num_hidden_layers": 1}, "it has a weight “model.layers.1."),
        ({"intermediate_size": 64}, "“model.layers.0.mlp.gate_proj.weight” has sizes [96, 64]"),
        ({"num_key_value_heads": 3}, "num_key_value_heads"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
        ({"hidden_act": "relu2"}, "relu2"),
        ({"rope_parameters": {"rope_type": "longrope"}}, "longrope"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"quantization_config": {"quant_method": "gptq"}}, "quantization_config"),
        ({"max_position_embeddings": 2}, "3 tokens do not fit"),
    ]:
        (folder / "config.json").write_text(json.dumps(json.loads(original) | changes))
        assert message in run_turns(folder, [1, 2, 3])
