"""The tokens that a generator draws, against transformers' logits processors."""

import numpy as np
import pytest
import torch
import transformers
from bridge import GTensor
from tiny_language import write_table

N_TOKENS, N_DRAWS = 1100, 4000
# Each token is one character.
FIRST = 0x4E00
LOGITS = np.random.default_rng(0).normal(-6, 2.5, N_TOKENS).astype(np.float32)
# Of the likeliest tokens, some have logits above 0 and some below.
PROMPT = [*np.argsort(-LOGITS)[:20:2]] * 2
PROCESSORS = {
    "repetition_penalty": transformers.RepetitionPenaltyLogitsProcessor,
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    model = {"type": "BPE", "vocab": {chr(FIRST + i): i for i in range(N_TOKENS)}, "merges": []}
    tokenizer = dict.fromkeys(("pre_tokenizer", "post_processor"), None)
    tokenizer |= {"model": model, "added_tokens": [], "decoder": {"type": "Fuse"}}
    settings = {"eos_token_id": N_TOKENS, "max_new_tokens": 1, "top_k": 0}
    folder, states = tmp_path_factory.mktemp("model"), np.zeros(N_TOKENS, int)
    return write_table(folder, states, [LOGITS], tokenizer=tokenizer, generation_config=settings)


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": 0.7},
        {"temperature": 1.5, "top_k": 4},
        {"temperature": 1.5, "top_k": 30},
        {"temperature": 0.8, "top_p": 0.6},
        {"temperature": 1.2, "min_p": 0.1},
        {"temperature": 1.0, "top_p": 0.0},
        {"temperature": 1.0, "repetition_penalty": 3.0, "top_k": 12},
        {"temperature": 2.0, "repetition_penalty": 1.5, "top_k": 40, "top_p": 0.7, "min_p": 0.2},
    ],
    ids=str,
)
def test_the_distribution(folder, options):
    generator = GTensor.TextGenerator.new_from_file(folder)
    scores = torch.tensor(LOGITS)[None]
    for name, processor in PROCESSORS.items():
        if name in options:
            setattr(generator, name, options[name])
            scores = processor(options[name])(torch.tensor([PROMPT]), scores)
    expected = N_DRAWS * scores[0].double().softmax(0).numpy()

    counts, prompt = np.zeros(N_TOKENS), "".join(chr(FIRST + i) for i in PROMPT)
    for generator.seed in range(N_DRAWS):
        counts[ord(generator.complete(prompt)) - FIRST] += 1
    assert not counts[expected == 0].any()
    # Rare tokens are pooled. Each count is then within four standard deviations.
    is_rare = expected < 20
    counts, expected = (np.append(x[~is_rare], x[is_rare].sum()) for x in (counts, expected))
    assert np.all(np.abs(counts - expected) <= 4 * np.sqrt(expected))
