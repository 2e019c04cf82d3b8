"""Fetches MiniLM's model.onnx and vocab.txt into the user's cache, and prints where they are.

They are from Xenova/all-MiniLM-L6-v2, an export of sentence-transformers' model (Apache 2.0).
"""

from pathlib import Path

import hub

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_SHA256 = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"


def fill(folder: Path) -> None:
    (folder / "model.onnx").write_bytes(hub.fetch(MODEL, "onnx/model.onnx", MODEL_SHA256))
    (folder / "vocab.txt").write_bytes(hub.fetch(MODEL, "vocab.txt"))


def ensure_model() -> Path:
    return hub.ensure_folder(hub.CACHE / "minilm", fill)


if __name__ == "__main__":
    hub.print_folder("MiniLM", ensure_model)
