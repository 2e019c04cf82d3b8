"""Language models whose logits depend on the last token alone, so that a test can set them."""

import json
import shutil

import numpy as np
from tiny_tasks import MODELS

import gtensor

LLAMA = MODELS / "llama"
EXPECTED = json.loads((MODELS / "expected.json").read_text())
IDS = json.loads((LLAMA / "tokenizer.json").read_text())["model"]["vocab"]
WIDTH = 16


def copy_llama(folder, **changes):
    """Each change names a JSON file, and has members for it."""
    shutil.copytree(LLAMA, folder, dirs_exist_ok=True)
    for name, members in changes.items():
        path = folder / f"{name}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | members))
    return folder


def write_table(folder, states, logits, **changes):
    """After token i come logits[states[i]]. There may be up to WIDTH rows."""
    config = {"vocab_size": len(states), "rms_norm_eps": 1e-12} | changes.pop("config", {})
    copy_llama(folder, config=config, **changes)
    weights = {
        k: np.zeros(v.shape, "f4") for k, v in gtensor.load(LLAMA / "model.safetensors").items()
    }
    weights["model.embed_tokens.weight"] = np.eye(WIDTH, dtype="f4")[states]
    weights["model.norm.weight"] += WIDTH**-0.5
    weights["lm_head.weight"] = np.zeros((len(states), WIDTH), "f4")
    weights["lm_head.weight"][:, : len(logits)] = np.transpose(logits)
    gtensor.save(folder / "model.safetensors", weights)
    return folder


def write_script(folder, tokens, **changes):
    """It replies with the tokens, which must all differ, and then starts again."""
    states, logits = np.zeros(len(IDS), int), np.zeros((len(tokens), len(IDS)))
    for i, token in enumerate(tokens):
        logits[i, IDS[token]] = 10
        states[IDS[token]] = (i + 1) % len(tokens)
    return write_table(folder, states, logits, **changes)


def write_endless(folder):
    """It never ends a reply, and has room for one that takes minutes."""
    limit = 1 << 20
    config, settings = {"max_position_embeddings": limit}, {"max_new_tokens": limit}
    return write_script(folder, ["▁cat", "▁dog"], config=config, generation_config=settings)
