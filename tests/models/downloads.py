"""The models that the hub has ONNX files of."""

import json

import hub
import samples
from fetch_minilm import MODEL as MINILM

VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FILES = {
    "minilm": (MINILM, "onnx/model.onnx"),
    "minilm-quantized": (MINILM, "onnx/model_quantized.onnx"),
    "piper": (VOICES, VOICE),
}


def write(name, path):
    """Writes the model to the path, and returns its inputs."""
    path.write_bytes(hub.fetch(*FILES[name]))
    if name == "piper":
        return samples.phonemes(json.loads(hub.fetch(VOICES, f"{VOICE}.json"))["phoneme_id_map"])
    return samples.tokens(hub.fetch(MINILM, "tokenizer.json"))
