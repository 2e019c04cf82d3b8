"""gtensor quantize and quantize_model, on a folder that is made here."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from bridge import GLib, GTensor, wait_for
from gi.repository import Gio
from programs import BUILD, run

import gtensor

CONFIG = {
    "model_type": "llama",
    "vocab_size": 4,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": 16,
    "tie_word_embeddings": True,
}
TOKENIZER = {
    "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
    "decoder": {"type": "ByteLevel"},
}
LAYER = "model.layers.0"
WEIGHTS = {
    "model.embed_tokens.weight": np.ones((4, 32)),
    "model.norm.weight": np.ones(32),
    **{f"{LAYER}.{name}_layernorm.weight": np.ones(32) for name in ("input", "post_attention")},
    **{f"{LAYER}.self_attn.{name}_proj.weight": np.eye(32) for name in "qkvo"},
    **{f"{LAYER}.mlp.{name}_proj.weight": np.eye(32) for name in ("gate", "up", "down")},
}
UP = f"{LAYER}.mlp.up_proj.weight"


def make_folder(config=None, tokenizer=None, weights=None):
    Path("m/config.json").write_text(json.dumps(CONFIG | (config or {})))
    Path("m/tokenizer.json").write_text(json.dumps(TOKENIZER | (tokenizer or {})))
    tensors = (WEIGHTS | (weights or {})).items()
    gtensor.save("m/model.safetensors", {name: w for name, w in tensors if w is not None})


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m").mkdir()
    make_folder()


def command(*arguments):
    return run(BUILD / "gtensor/cli/gtensor", *arguments)


def list_folder():
    return sorted(path.name for path in Path().iterdir())


def make_arguments():
    return Gio.File.new_for_path("m"), Path("m.gguf"), GTensor.WeightType.Q8_0


def test_the_other_commands_read_its_file():
    process = command("quantize", "m", "-o", "m.gguf", "--type", "Q4_0")
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
    assert command("tokenize", "m.gguf", "abba").stdout == "2 1 0\n"
    assert {
        "  token_embd.weight: Q8_0 [4, 32]",
        "  blk.0.attn_norm.weight: float32 [32]",
        "  blk.0.ffn_up.weight: Q4_0 [32, 32]",
        "  general.architecture: llama",
        "  llama.attention.layer_norm_rms_epsilon: 1e-06",
        "  tokenizer.ggml.tokens: ['a', 'b', 'ab', '[PAD3]']",
    } <= set(command("info", "m.gguf").stdout.splitlines())

    os.truncate("m.gguf", 2000)
    for name in ("info", "tokenize"):
        assert "m.gguf: the file is truncated" in command(name, "m.gguf").stderr


def test_an_added_token_without_a_row_is_left_out():
    added = [{"id": id, "content": f"<{id}>", "special": True} for id in (3, 4)]
    make_folder(tokenizer={"added_tokens": added})
    GTensor.quantize_model(*make_arguments())
    tokens = GTensor.Archive.new_from_file("m.gguf").get_metadata_value("tokenizer.ggml.tokens")
    assert tokens.unpack() == ["a", "b", "ab", "<3>"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["m"], 2, "--output must name a .gguf file"),
        (["m", "-o", "m/model.safetensors"], 2, "--output must name a .gguf file"),
        (["m", "-o", "m.gguf", "--type", "q4_k"], 2, "--type must be q8_0, q4_0 or f16"),
        (["m", "m.gguf"], 2, "gtensor quantize MODEL --output FILE"),
        (["none", "-o", "m.gguf"], 1, "none/config.json"),
        (["m", "-o", "none/m.gguf"], 1, "none/m.gguf"),
    ],
)
def test_wrong_arguments(arguments, status, message):
    process = command("quantize", *arguments)
    assert (process.returncode, message in process.stderr) == (status, True), process.stderr
    assert list_folder() == ["m"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"config": {"model_type": "bert"}}, "config.json: the architecture “bert” is not"),
        ({"config": {"hidden_size": None}}, "config.json: “hidden_size” is missing"),
        ({"config": {"hidden_act": "gelu"}}, '“hidden_act” is "gelu"'),
        ({"config": {"rope_scaling": {"type": "dynamic", "factor": 2}}}, '"dynamic"'),
        ({"config": {"partial_rotary_factor": 0.5}}, "“partial_rotary_factor” is 0.5"),
        ({"config": {"quantization_config": {}}}, "“quantization_config”"),
        ({"config": {"tie_word_embeddings": False}}, "lacks the weight “lm_head.weight”"),
        ({"config": {"vocab_size": 2}}, "the tokenizer has 3 tokens, and the network 2"),
        ({"tokenizer": {"normalizer": {"type": "Lowercase"}}}, "tokenizer’s “normalizer”"),
        ({"tokenizer": {"pre_tokenizer": {"type": "ByteLevel"}}}, "tokenizer’s “pre_tokenizer”"),
        ({"weights": {UP: None}}, f"model.safetensors: it lacks the weight “{UP}”"),
        ({"weights": {UP: np.eye(8)}}, "has sizes [8, 8], but config.json calls for [32, 32]"),
        ({"weights": {UP: np.eye(32, dtype=np.int8)}}, "must hold floats"),
        ({"weights": {UP: np.full((32, 32), np.nan)}}, f"{UP}: an element is not finite"),
    ],
)
@pytest.mark.parametrize("kind", ["q8_0", "f16"])
def test_a_refusal_leaves_the_old_file(changes, message, kind):
    make_folder(**changes)
    Path("m.gguf").write_text("old")
    process = command("quantize", "m", "-o", "m.gguf", "--type", kind)
    assert (process.returncode, message in process.stderr) == (1, True), process.stderr
    assert (list_folder(), Path("m.gguf").read_text()) == (["m", "m.gguf"], "old")


def test_progress_and_cancel():
    cancellable = Gio.Cancellable()
    cancellable.cancel()
    result = wait_for(GTensor.quantize_model_async, *make_arguments(), cancellable=cancellable)
    with pytest.raises(GLib.Error) as caught:
        GTensor.quantize_model_finish(result)
    assert caught.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)
    assert list_folder() == ["m"]

    fractions = []
    result = wait_for(GTensor.quantize_model_async, *make_arguments(), progress=fractions.append)
    assert GTensor.quantize_model_finish(result)
    assert (fractions[-1], sorted(fractions)) == (1, fractions)
    assert GTensor.Archive.new_from_file("m.gguf").get_dtype_name("blk.0.ffn_up.weight") == "Q8_0"
