"""A Whisper that follows a script whatever it hears, a voice whose sound spells its inputs, and
sounds to give them."""

import json
import string
import wave

import numpy as np
from tiny_onnx import constant, node, port, write
from tiny_tasks import MODELS

import gtensor

WHISPER, VOICE = MODELS / "whisper", MODELS / "voice/voice.onnx"
RATE, WIDTH, N_MELS, N_POSITIONS = 16000, 16, 8, 64
NAMES = "endoftext startoftranscript en de translate transcribe startofprev nospeech notimestamps"
SPECIAL = [f"<|{name}|>" for name in NAMES.split()]
END = SPECIAL[0]
# A number is a time in seconds.
HELLO = [0.0, " Hello,", " café.", 1.0]
SYMBOLS = "_^$ ,.:;?!" + string.ascii_lowercase + "ˈˌːəɐɑɒɔɛɜɪɹʃʊʌðŋθ\u0301"


def spell_bytes(text):
    """As a byte-level tokenizer does."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in shown]
    return "".join(chr(b if b in shown else 256 + hidden.index(b)) for b in text)


def write_json(path, content):
    path.write_text(json.dumps(content, ensure_ascii=False) + "\n")


def write_tokenizer(folder, words):
    """Returns the id of each word and special token."""
    spellings = [spell_bytes([byte]) for byte in range(256)]
    spellings += [spell_bytes(word.encode()) for word in words]
    ids = {token: 256 + i for i, token in enumerate([*words, *SPECIAL])}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    description = {
        "added_tokens": [{"id": ids[x], "content": x, "special": True} | flags for x in SPECIAL],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {x: i for i, x in enumerate(spellings)}, "merges": []},
    }
    write_json(folder / "tokenizer.json", description)
    return ids


def zero_weights(n_ids, n_frames):
    sizes = {"encoder.conv1": (WIDTH, N_MELS, 3), "encoder.conv2": (WIDTH, WIDTH, 3)}
    sizes |= {"encoder.embed_positions": (n_frames, WIDTH), "decoder.embed_tokens": (n_ids, WIDTH)}
    for half, kinds in ("encoder", ["self"]), ("decoder", ["self", "encoder"]):
        layer = f"{half}.layers.0"
        matrices = ["fc1", "fc2", *(f"{k}_attn.{x}_proj" for k in kinds for x in [*"qkv", "out"])]
        norms = ["final_layer_norm", *(f"{kind}_attn_layer_norm" for kind in kinds)]
        sizes |= {f"{layer}.{name}": (WIDTH, WIDTH) for name in matrices}
        sizes |= {f"{layer}.{name}": (WIDTH,) for name in norms} | {f"{half}.layer_norm": (WIDTH,)}
    return {f"model.{name}.weight": np.zeros(size) for name, size in sizes.items()}


def write_whisper(folder, script=HELLO, ending=END, seconds=4, no_speech=0):
    """It hears German, and says the script and then the ending for ever. A step is a token, or the
    logits of several. The position alone sets the logits, so a prompt would shift the script."""
    folder.mkdir(exist_ok=True)
    steps = [{"<|de|>": 20, "<|nospeech|>": no_speech}, END, *script, ending]
    steps = [step if isinstance(step, dict) else {END: 10} | {step: 20} for step in steps]
    words = {x: None for step in steps for x in step if isinstance(x, str) and x not in SPECIAL}
    ids = write_tokenizer(folder, words)
    first_time, n_frames = 256 + len(ids), 50 * seconds
    n_ids = first_time + n_frames + 1

    head = np.zeros((n_ids, WIDTH))
    for state, step in enumerate(steps):
        for token, logit in step.items():
            head[ids[token] if token in ids else first_time + round(50 * token), state] = logit
    states = np.minimum(range(N_POSITIONS), len(steps) - 1)
    weights = zero_weights(n_ids, n_frames) | {
        "model.decoder.embed_positions.weight": np.eye(WIDTH)[states],
        # These undo the norm of a row of the identity.
        "model.decoder.layer_norm.weight": np.full(WIDTH, np.eye(WIDTH)[0].std()),
        "model.decoder.layer_norm.bias": np.full(WIDTH, 1 / WIDTH),
        "proj_out.weight": head,
    }
    gtensor.save(folder / "model.safetensors", {k: v.astype("f2") for k, v in weights.items()})

    config = {"model_type": "whisper", "vocab_size": n_ids, "d_model": WIDTH}
    config |= {"max_source_positions": n_frames, "max_target_positions": N_POSITIONS}
    for half in "encoder", "decoder":
        config |= {f"{half}_layers": 1, f"{half}_attention_heads": 1, f"{half}_ffn_dim": WIDTH}
    write_json(folder / "config.json", config | {"num_mel_bins": N_MELS})
    write_json(folder / "generation_config.json", {"is_multilingual": True})
    return folder


def write_voice(path, **settings):
    """Its sound is the three scales, the speaker and the ids, over 256."""
    path.parent.mkdir(exist_ok=True)
    inputs = [port("input", "int64", [1, "n"]), port("input_lengths", "int64", [1])]
    inputs += [port("scales", "float32", [3]), port("sid", "int64", [1])]
    nodes = [
        node("Squeeze", ["input"], "ids"),
        node("Concat", ["sid", "ids"], "integers", axis=0),
        node("Cast", ["integers"], "floats", to=1),
        node("Concat", ["scales", "floats"], "all", axis=0),
        node("Div", ["all", "range"], "output"),
    ]
    write(
        path,
        inputs,
        nodes,
        [port("output", "float32", ["m"])],
        [constant("range", np.float32(256))],
    )
    config = {
        "audio": {"sample_rate": 8000},
        "inference": {"noise_scale": 0.5, "length_scale": 1.5, "noise_w": 0.25},
        "phoneme_type": "text",
        "phoneme_id_map": {symbol: [i] for i, symbol in enumerate(SYMBOLS)},
        "num_speakers": 3,
        "speaker_id_map": {"low": 0, "high": 2},
    }
    write_json(path.with_name(f"{path.name}.json"), config | settings)
    return path


def babble(seconds, rate=RATE):
    """A buzz in syllables, with no pause between them."""
    time = np.arange(round(seconds * rate)) / rate
    buzz = sum(np.sin(2 * np.pi * 130 * n * time) / n for n in range(1, 20))
    return (0.2 * buzz * np.sin(2 * np.pi * 2.5 * time) ** 2).astype("f4")


def alternate(*seconds):
    """Silence, babble, silence and so on."""
    return np.concatenate([babble(length) * (i % 2) for i, length in enumerate(seconds)])


def write_wav(path, samples, rate=RATE):
    channels = np.atleast_2d(samples)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(channels.T * 32768).astype("<i2").tobytes())
    return path
