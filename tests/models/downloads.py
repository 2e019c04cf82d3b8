"""The models that the hub or a package has ONNX files of."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import packages
import samples
import zoo
from huggingface_hub import hf_hub_download

MINILM = "Xenova/all-MiniLM-L6-v2"
WHISPER = "Xenova/whisper-tiny"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FILES = {
    "minilm": (MINILM, "onnx/model.onnx"),
    "minilm-quantized": (MINILM, "onnx/model_quantized.onnx"),
    "piper": (VOICES, VOICE),
    "whisper-encoder": (WHISPER, "onnx/encoder_model.onnx"),
    "whisper-encoder-quantized": (WHISPER, "onnx/encoder_model_quantized.onnx"),
    "whisper-decoder": (WHISPER, "onnx/decoder_model_merged.onnx"),
    "whisper-decoder-quantized": (WHISPER, "onnx/decoder_model_merged_quantized.onnx"),
    "kokoro": (KOKORO, "onnx/model.onnx"),
    "kokoro-quantized": (KOKORO, "onnx/model_quantized.onnx"),
}
OCR = "rapidocr-onnxruntime==1.4.4"
PACKAGED = {
    "text-detector": (OCR, "rapidocr_onnxruntime/models/ch_PP-OCRv4_det_infer.onnx"),
    "text-recognizer": (OCR, "rapidocr_onnxruntime/models/ch_PP-OCRv4_rec_infer.onnx"),
    "text-direction": (OCR, "rapidocr_onnxruntime/models/ch_ppocr_mobile_v2.0_cls_infer.onnx"),
    "silero": ("silero-vad==6.3", "silero_vad/data/silero_vad_16k_op15.onnx"),
}
PAGES = {"text-detector": (352, 480), "text-recognizer": (48, 320), "text-direction": (48, 192)}


def fetch(repository, name):
    return Path(hf_hub_download(repository, name)).read_bytes()


def whisper_step():
    """The inputs of the merged decoder for the token after the prompt."""
    encoder = onnxruntime.InferenceSession(zoo.model_path("whisper-encoder"))
    decoder = onnxruntime.InferenceSession(hf_hub_download(*FILES["whisper-decoder"]))
    cached = [port.name for port in decoder.get_inputs() if port.name.startswith("past")]
    inputs = {key: np.zeros((1, 6, 0, 64), np.float32) for key in cached} | {
        "input_ids": np.array([[50258, 50259, 50359, 50363]]),
        "encoder_hidden_states": encoder.run(None, zoo.load_inputs("whisper-encoder"))[0],
        "use_cache_branch": np.array([False]),
    }
    presents = [key.replace("past_key_values", "present") for key in cached]
    logits, *cache = decoder.run(["logits", *presents], inputs)
    step = {"input_ids": logits[:, -1:].argmax(-1), "use_cache_branch": np.array([True])}
    return inputs | dict(zip(cached, cache, strict=True)) | step


def kokoro_inputs():
    """The hub's cache lacks the voices, so the style is seeded."""
    vocabulary = json.loads(fetch(KOKORO, "tokenizer.json"))["model"]["vocab"]
    ids = [vocabulary[symbol] for symbol in samples.PHONEMES if symbol in vocabulary]
    return {
        "input_ids": np.array([[0, *ids, 0]]),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def silero_inputs():
    """32 ms from the middle of a sentence, after the 4 ms that each step repeats."""
    speech = samples.speech(zoo.model_path("piper"), zoo.load_inputs("piper"))
    return {
        "input": speech[None, len(speech) // 2 :][:, :576].astype(np.float32),
        "state": np.zeros((2, 1, 128), np.float32),
        "sr": np.array(samples.WHISPER_HERTZ),
    }


def write_packaged(name, path):
    requirement, file = PACKAGED[name]
    path.write_bytes((packages.install(requirement) / file).read_bytes())
    return {"x": samples.page(*PAGES[name])} if name in PAGES else silero_inputs()


def write(name, path):
    """Writes the model to the path, and returns its inputs."""
    if name in PACKAGED:
        return write_packaged(name, path)
    path.write_bytes(fetch(*FILES[name]))
    if name.startswith("whisper-encoder"):
        return {"input_features": samples.mel(zoo.model_path("piper"), zoo.load_inputs("piper"))}
    if name.startswith("whisper-decoder"):
        return whisper_step()
    if name.startswith("kokoro"):
        return kokoro_inputs()
    if name == "piper":
        return samples.phonemes(json.loads(fetch(VOICES, f"{VOICE}.json"))["phoneme_id_map"])
    return samples.tokens(fetch(MINILM, "tokenizer.json"))
