"""Real inputs for the models: photos, sentences and phonemes."""

import numpy as np
import onnxruntime
import scipy.signal
import skimage.data
import transformers
from PIL import Image
from tokenizers import Tokenizer

WHISPER = "openai/whisper-tiny"
VOICE_HERTZ = 22050
WHISPER_HERTZ = 16000
PHOTOS = ["chelsea", "coffee", "astronaut", "rocket"]
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
SENTENCES = [
    "The kettle had boiled twice before anyone in the house remembered to make the tea.",
    "A café near the station sells bread.",
]
# "The small boat crossed the river before the rain began."
PHONEMES = "ðə smˈɔːl bˈoʊt kɹˈɔst ðə ɹˈɪvɚ bᵻfˌoːɹ ðə ɹˈeɪn bɪɡˈæn."


def photos(count, height, width, mean=IMAGENET["mean"], std=IMAGENET["std"]):
    images = (Image.fromarray(getattr(skimage.data, name)()) for name in PHOTOS[:count])
    pixels = np.stack([image.resize((width, height), Image.Resampling.BICUBIC) for image in images])
    return np.ascontiguousarray(((pixels / 255 - mean) / std).transpose(0, 3, 1, 2), np.float32)


def page(height, width):
    """The top of a scanned page of text, enlarged twice, with levels from -1 to 1."""
    levels = skimage.data.page().repeat(2, 0).repeat(2, 1)[16:][:height, :width]
    return (levels / np.float32(127.5) - 1)[None, None].repeat(3, 1)


def tokens(tokenizer_json):
    """BERT's inputs for the sentences, of which the shorter is padded."""
    tokenizer = Tokenizer.from_buffer(tokenizer_json)
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(SENTENCES)
    return {
        "input_ids": np.array([row.ids for row in rows]),
        "attention_mask": np.array([row.attention_mask for row in rows]),
        "token_type_ids": np.array([row.type_ids for row in rows]),
    }


def phonemes(ids_by_symbol):
    """A Piper voice's inputs. The scales are those of noise, length and the lengths' noise."""
    symbols = "_".join(f"^{PHONEMES}$")
    ids = [number for symbol in symbols for number in ids_by_symbol[symbol]]
    return {
        "input": np.array([ids]),
        "input_lengths": np.array([len(ids)]),
        "scales": np.array([0, 1, 0], np.float32),
    }


def speech(voice_path, voice_inputs):
    """What a Piper voice says, at Whisper's rate."""
    sound = onnxruntime.InferenceSession(voice_path).run(None, voice_inputs)[0].ravel()
    return scipy.signal.resample_poly(sound, WHISPER_HERTZ, VOICE_HERTZ)


def mel(voice_path, voice_inputs):
    """Whisper's input for that."""
    sound = speech(voice_path, voice_inputs)
    extract = transformers.WhisperFeatureExtractor.from_pretrained(WHISPER)
    return extract(sound, sampling_rate=WHISPER_HERTZ, return_tensors="np").input_features
