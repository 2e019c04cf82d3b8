"""The models that the hub has ONNX files of."""

import json
from pathlib import Path

import samples
from huggingface_hub import hf_hub_download

MINILM = "Xenova/all-MiniLM-L6-v2"
VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FILES = {
    "minilm": (MINILM, "onnx/model.onnx"),
    "minilm-quantized": (MINILM, "onnx/model_quantized.onnx"),
    "piper": (VOICES, VOICE),
}


def fetch(repository, name):
    return Path(hf_hub_download(repository, name)).read_bytes()


def write(name, path):
    """Writes the model to the path, and returns its inputs."""
    path.write_bytes(fetch(*FILES[name]))
    if name == "piper":
        return samples.phonemes(json.loads(fetch(VOICES, f"{VOICE}.json"))["phoneme_id_map"])
    return samples.tokens(fetch(MINILM, "tokenizer.json"))
