"""Writes a Whisper model for a peer: convert_whisper.py ctranslate2|ggml FOLDER PRECISION OUTPUT

Each gets its smallest file for that precision, so that its load is short.
"""

import json
import struct
import sys
from pathlib import Path

# From transformers' names to OpenAI's, which whisper.cpp keeps.
RENAMED = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    **{f"{name[0]}_proj": name for name in ("query", "key", "value")},
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}
SETTINGS = """vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"""
FLOAT16_FILE, Q8_0_FILE = 1, 2007


def write_ctranslate2(folder, precision, output):
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(folder, copy_files=["tokenizer.json"])
    converter.convert(output, quantization="int8" if precision == "int8" else "float16")


def pack(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def pack_tensor(name, array, precision):
    import gguf

    kinds = gguf.GGMLQuantizationType
    kind = kinds.Q8_0 if precision == "int8" and array.ndim == 2 else kinds.F16
    kind = kinds.F32 if array.ndim == 1 or "positional" in name else kind
    sizes = (1, *array.shape) if "conv" in name and array.ndim == 1 else array.shape[::-1]
    data = gguf.quantize(array, kind).tobytes()
    return pack(len(sizes), len(name), kind, *sizes) + name.encode() + data


def write_ggml(folder, precision, output):
    import safetensors.numpy
    import transformers
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    config = json.loads(Path(folder, "config.json").read_text())
    filters = transformers.WhisperFeatureExtractor(config["num_mel_bins"]).mel_filters.T
    ids = json.loads(Path(folder, "tokenizer.json").read_text())["model"]["vocab"]
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    tokens = [bytes(map(byte_of.get, token)) for token in sorted(ids, key=ids.get)]
    with Path(output).open("wb") as file:
        file.write(b"lmgg" + pack(*(config[key] for key in SETTINGS.split())))
        file.write(pack(Q8_0_FILE if precision == "int8" else FLOAT16_FILE, *filters.shape))
        file.write(filters.astype("f4").tobytes() + pack(len(tokens)))
        file.writelines(pack(len(token)) + token for token in tokens)
        for name, array in safetensors.numpy.load_file(f"{folder}/model.safetensors").items():
            for old, new in RENAMED.items():
                name = name.replace(old, new)
            file.write(pack_tensor(name, array, precision))


{"ctranslate2": write_ctranslate2, "ggml": write_ggml}[sys.argv[1]](*sys.argv[2:])
