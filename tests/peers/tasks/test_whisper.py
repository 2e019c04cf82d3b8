"""Whisper's input, and small seeded networks of each of its shapes, against transformers."""

import subprocess

import numpy as np
import pytest
import reference_tasks as reference
import torch
import transformers
from numpy.testing import assert_allclose
from programs import BUILD
from tiny_speech import RATE, babble, write_tokenizer

NOISE = np.random.default_rng(0).normal(0, 0.3, 30 * RATE)
SIZES = {"vocab_size": 400, "d_model": 64, "max_target_positions": 32, "max_source_positions": 50}
SIZES |= {"encoder_layers": 2, "decoder_layers": 2, "encoder_ffn_dim": 96, "decoder_ffn_dim": 96}
SIZES |= dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), 2)
SIZES |= dict.fromkeys(
    ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0
)
IDS = [257, 3, 399, 120, 7, 7, 264, 31, 200, 1, 90, 17]


def drive(folder, mode, subject, samples, *ids):
    samples.astype("f4").tofile(folder / "in")
    arguments = [mode, subject, folder / "in", folder / "out", *ids]
    subprocess.run([BUILD / "tests/peers/speech-driver", *map(str, arguments)], check=True)
    return np.fromfile(folder / "out", "f4")


@pytest.mark.parametrize("n_mels", [80, 128])
@pytest.mark.parametrize("samples", [NOISE, NOISE[:1], 0 * NOISE, 1e-4 * NOISE[:5001], babble(7)])
def test_the_log_mel_input(tmp_path, n_mels, samples):
    extractor = transformers.WhisperFeatureExtractor(feature_size=n_mels)
    (expected,) = extractor(samples.astype("f4"), sampling_rate=RATE).input_features
    assert_allclose(drive(tmp_path, "mel", n_mels, samples), expected.T.ravel(), rtol=0, atol=1e-4)


def compare(folder, mode, dtype=torch.float32, shard="1GB", **changes):
    """The largest error of the logits, over their spread."""
    config = transformers.WhisperConfig(**SIZES | changes)
    network = reference.scramble(transformers.WhisperForConditionalGeneration(config)).half()
    if dtype == torch.float32 and mode != "narrow":
        reference.scramble(network.float())
    network.to(dtype).save_pretrained(folder, max_shard_size=shard)
    write_tokenizer(folder, [])

    samples = (babble(1) + NOISE[:RATE] / 30).astype("f4")
    extractor = transformers.WhisperFeatureExtractor(config.num_mel_bins, chunk_length=1)
    features = extractor(samples, sampling_rate=RATE, return_tensors="pt").input_features
    with torch.no_grad():
        expected = network.float()(features, decoder_input_ids=torch.tensor([IDS])).logits.numpy()
    return abs(drive(folder, mode, folder, samples, *IDS) - expected.ravel()).max() / expected.std()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        # As the distilled models, and as turbo.
        {"encoder_layers": 3, "decoder_layers": 1, "dtype": torch.float16},
        {"num_mel_bins": 128, "dtype": torch.bfloat16, "shard": "100KB"},
        {"d_model": 20, "tie_word_embeddings": False},
    ],
    ids=str,
)
def test_logits(tmp_path, changes):
    assert compare(tmp_path, "exact", **changes) < 1e-4


def test_float32_that_float16_holds_loses_nothing(tmp_path):
    assert compare(tmp_path, "narrow") < 1e-4


@pytest.mark.parametrize("width", [64, 20])
def test_8_bits_are_near(tmp_path, width):
    assert 1e-3 < compare(tmp_path, "int8", d_model=width) < 0.1
