"""The files of quantize_model, against the gguf package, transformers and tokenizers."""

import json
import os
import runpy
import shutil

import gguf
import numpy as np
import pytest
import seeded_language_models as seeded
from bridge import GLib, GTensor
from gguf import GGMLQuantizationType as Type
from programs import SOURCE
from safetensors.numpy import load_file, save_file
from tokenizers import Regex, Tokenizer, pre_tokenizers

os.environ["TOKENIZERS_PARALLELISM"] = "false"
families = runpy.run_path(str(SOURCE / "tests/peers/text/families.py"))
Flags = GTensor.TokenizerFlags

ARCHITECTURES = {"mistral": "LLAMA", "gemma3_text": "GEMMA3"}
TEKKEN_REGEX = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def quantize(folder, kind="Q8_0", name="model.gguf"):
    GTensor.quantize_model(folder, folder / name, getattr(GTensor.WeightType, kind))
    return folder / name


def read_metadata(path):
    archive = GTensor.Archive.new_from_file(path)
    return {key: archive.get_metadata_value(key).unpack() for key in archive.get_metadata_keys()}


def edit_json(path, *removed, **changes):
    settings = json.loads(path.read_text()) | changes
    path.write_text(json.dumps({key: settings[key] for key in settings if key not in removed}))


def convert(model, name, weight):
    """What llama.cpp expects of a weight, from how it runs each architecture."""
    config = model.config
    if config.model_type in ("llama", "mistral") and ("q_proj" in name or "k_proj" in name):
        half = config.head_dim // 2
        rows = np.arange(len(weight))
        return weight[rows // (2 * half) * 2 * half + rows % (2 * half) // 2 + rows % 2 * half]
    if config.model_type == "gemma3_text" and "norm" in name:
        scale = (config.head_dim / config.query_pre_attn_scalar) ** 0.5 if "q_norm" in name else 1
        return ((weight.astype(np.float64) + 1) * scale).astype(np.float32)
    return weight.T if config.model_type == "gpt2" and ".h." in name else weight


def choose_type(name, weight, kind, is_tied):
    if weight.ndim == 1 or name == "position_embd.weight":
        return Type.F32
    if kind == "F16" or weight.shape[1] % 32 != 0:
        return Type.F16
    gives_logits = name == ("token_embd.weight" if is_tied else "output.weight")
    return Type.Q8_0 if gives_logits else Type[kind]


@pytest.mark.parametrize(
    ("architecture", "kind", "settings"),
    [
        *((architecture, "Q4_0", {}) for architecture in seeded.ARCHITECTURES),
        ("llama", "Q8_0", {"attention_bias": True, "mlp_bias": True, "intermediate_size": 80}),
        ("gpt2", "F16", {}),
    ],
)
def test_tensors(tmp_path, architecture, kind, settings):
    model = seeded.make(architecture, tmp_path, **settings)
    their_name = gguf.MODEL_ARCH[ARCHITECTURES.get(architecture, architecture.upper())]
    names = gguf.TensorNameMap(their_name, model.config.num_hidden_layers)
    reader = gguf.GGUFReader(quantize(tmp_path, kind))
    found = {tensor.name: tensor for tensor in reader.tensors}

    assert reader.fields["general.architecture"].contents() == gguf.MODEL_ARCH_NAMES[their_name]
    assert reader.fields["general.file_type"].contents() == gguf.LlamaFileType[f"MOSTLY_{kind}"]
    for hub_name, parameter in model.named_parameters():
        name = names.get_name(hub_name, try_suffixes=(".weight", ".bias"))
        weight = np.ascontiguousarray(convert(model, hub_name, parameter.detach().numpy()))
        tensor = found.pop(name)
        expected = choose_type(name, weight, kind, model.config.tie_word_embeddings)
        assert tensor.tensor_type == expected, name
        np.testing.assert_array_equal(tensor.data, gguf.quants.quantize(weight, expected), name)
    assert found == {}


def test_metadata(tmp_path):
    rope = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
    model = seeded.make("qwen3", tmp_path, rope_parameters=rope | {"rope_theta": 500.0})
    eos = model.config.eos_token_id
    sampling = {"do_sample": True, "temperature": 0.5, "top_k": 20, "eos_token_id": [7, eos]}
    edit_json(tmp_path / "generation_config.json", **sampling)
    (tmp_path / "chat_template.jinja").write_text("{{ 'é' }}")

    # Their own writer says which keys and types these have.
    writer = gguf.GGUFWriter(None, "qwen3")
    for name, value in {
        "block_count": 2,
        "context_length": 256,
        "embedding_length": 64,
        "feed_forward_length": 96,
        "head_count": 4,
        "head_count_kv": 2,
        "key_length": 32,
        "value_length": 32,
        "layer_norm_rms_eps": float(np.float32(1e-5)),
        "rope_freq_base": 500,
        "rope_scaling_type": gguf.RopeScalingType.YARN,
        "rope_scaling_factor": 4,
        "rope_scaling_orig_ctx_len": 64,
        "sampling_temp": 0.5,
        "sampling_top_k": 20,
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "qwen2",
        "bos_token_id": model.config.bos_token_id,
        "eos_token_id": eos,
        "eot_token_id": 7,
        "add_bos_token": False,
        "chat_template": "{{ 'é' }}",
        "quantization_version": gguf.GGML_QUANT_VERSION,
    }.items():
        getattr(writer, f"add_{name}")(value)
    fields = gguf.GGUFReader(quantize(tmp_path)).fields
    for key, item in writer.kv_data[0].items():
        assert (fields[key].types, fields[key].contents()) == ([item.type], item.value), key

    kinds = gguf.TokenType
    last = [kinds.CONTROL] * 2 + [kinds.USER_DEFINED] * 2 + [kinds.UNUSED] * 5
    assert fields["tokenizer.ggml.token_type"].contents()[-10:] == [kinds.NORMAL, *last]
    assert len(set(fields["tokenizer.ggml.tokens"].contents())) == model.config.vocab_size


def test_llama_3_frequencies(tmp_path):
    rope = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    rope |= {"original_max_position_embeddings": 100, "rope_theta": 5000.0}
    model = seeded.make("llama", tmp_path, rope_parameters=rope)
    divisors = np.array(GTensor.Archive.new_from_file(quantize(tmp_path))["rope_freqs.weight"])
    frequencies = 5000 ** (-np.arange(8) / 8) / divisors
    np.testing.assert_allclose(frequencies, model.model.rotary_emb.inv_freq, rtol=1e-6)
    assert len(set(divisors)) > 2


def test_older_and_multimodal_folders_give_the_same_file(tmp_path):
    linear = {"rope_type": "linear", "factor": 8.0}
    layers = ["sliding_attention", "sliding_attention", "full_attention"] * 3
    seeded.make("gemma3_text", tmp_path, rope_scaling=linear, layer_types=layers[:7])
    expected = quantize(tmp_path).read_bytes()
    metadata = read_metadata(tmp_path / "model.gguf")
    assert metadata["gemma3.attention.sliding_window_pattern"] == 3
    assert metadata["gemma3.rope.scaling.factor"] == 8
    assert (metadata["gemma3.rope.freq_base"], metadata["gemma3.rope.freq_base_swa"]) == (5e4, 500)

    config = tmp_path / "config.json"
    older = {"rope_theta": 5e4, "rope_local_base_freq": 500, "sliding_window_pattern": 3}
    edit_json(config, "rope_parameters", "layer_types", rope_scaling=linear, **older)
    assert quantize(tmp_path).read_bytes() == expected

    text_config = json.loads(config.read_text())
    config.write_text(json.dumps({"model_type": "gemma3", "text_config": text_config}))
    weights = load_file(tmp_path / "model.safetensors")
    for prefix in ("language_model.model.", "model.language_model."):
        renamed = {prefix + name.removeprefix("model."): weights[name] for name in weights}
        save_file(renamed | {"vision_tower.w": np.zeros(1)}, tmp_path / "model.safetensors")
        assert quantize(tmp_path).read_bytes() == expected


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """A folder with room for any of the tokenizers."""
    folder = tmp_path_factory.mktemp("network")
    seeded.make("gpt2", folder, vocab_size=50300, n_embd=4, n_layer=1)
    (folder / "tokenizer_config.json").unlink()
    return folder


def assert_same_tokens(path, theirs, extras, without=""):
    ours = GTensor.Tokenizer.new_from_file(path)
    for text in (each.replace(without, "") for each in families["make_texts"](500, 4, extras)):
        ids = theirs.encode(text).ids
        assert ours.encode_full(text, None, 0, Flags.PARSE_SPECIAL).get_ids() == ids, ascii(text)
        for flags in (Flags.NONE, Flags.KEEP_SPECIAL):
            expected = theirs.decode(ids, skip_special_tokens=flags == Flags.NONE)
            assert ours.decode_full(ids, flags) == expected, ascii(text)


@pytest.mark.parametrize(
    ("family", "pre"),
    [
        *[("smollm2", "smollm"), ("gpt2", "gpt-2"), ("llama3", "llama-bpe"), ("qwen", "qwen2")],
        *[("llama2", "default"), ("mistral", "default"), ("gemma", "default")],
    ],
)
def test_tokenizers_survive(network, family, pre):
    shutil.move(families["write"](family, network), network / "tokenizer.json")
    theirs = Tokenizer.from_file(str(network / "tokenizer.json"))
    # GGUF cannot say that an added token matches only after a space, as Llama 2's do here.
    added = theirs.get_added_tokens_decoder().values()
    extras = sorted(token.content for token in added if token.special or family != "llama2")
    # The content tells the format, as for a blob in a cache.
    path = quantize(network, name="blob")
    assert GTensor.Archive.new_from_file(path).get_metadata()["tokenizer.ggml.pre"] == pre
    assert_same_tokens(path, theirs, extras)


def test_the_pre_tokenizer_is_told_by_its_steps(network):
    theirs = Tokenizer.from_str(seeded.train_tokenizer("llama3").to_str())

    def quantize_with(regex):
        bytes_only = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        words = pre_tokenizers.Split(Regex(regex), "isolated")
        theirs.pre_tokenizer = pre_tokenizers.Sequence([words, bytes_only])
        theirs.save(str(network / "tokenizer.json"))
        return quantize(network)

    path = quantize_with(TEKKEN_REGEX)
    assert GTensor.Archive.new_from_file(path).get_metadata()["tokenizer.ggml.pre"] == "tekken"
    # GRegex takes U+180E for a space, as older versions of Unicode did.
    assert_same_tokens(path, theirs, ["<s>", "camelCase/\n"], without="\u180e")
    with pytest.raises(
        GLib.Error, match=r"tokenizer.json: GGUF cannot describe .* “pre_tokenizer”"
    ):
        quantize_with(r"\w+")


def test_sentencepiece_joins_the_best_piece_first(tmp_path):
    pieces = {"<unk>": 0, "<s>": 0, "</s>": 0, "▁": -9, "a": -9, "b": -9, "c": -9, "<0x21>": 0}
    pieces |= {"ab": -3, "bc": -2, "abc": -4, "aa": -1, "▁c": -5, "  ": -1000}
    kinds = gguf.TokenType
    types = [kinds.UNKNOWN, *[kinds.CONTROL] * 2, *[kinds.NORMAL] * 4, kinds.BYTE]
    writer = gguf.GGUFWriter(tmp_path / "a.gguf", "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(pieces))
    writer.add_token_scores([float(score) for score in pieces.values()])
    writer.add_token_types([*types, *[kinds.NORMAL] * 5, kinds.USER_DEFINED])
    writer.add_add_eos_token(True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()

    ours = GTensor.Tokenizer.new_from_file(tmp_path / "a.gguf")
    ids = ours.encode("aaa abc c!??  aab")
    assert "|".join(map(ours.id_to_token, ids)) == "<s>|▁|aa|a|▁|abc|▁c|<0x21>|<unk>|  |▁|aa|b|</s>"
