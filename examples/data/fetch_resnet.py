"""Fetches ResNet-18 into the user's cache as a model folder, and prints where that is.

The weights are timm/resnet18.a1_in1k (Ross Wightman, Apache 2.0). That repository has no class
names, so ImageNet's come from the configuration of microsoft/resnet-50 (Apache 2.0).
"""

import hashlib
import json
import os
import sys
import tempfile
import urllib.request
from pathlib import Path

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
MODEL = "timm/resnet18.a1_in1k"
LABELS_MODEL = "microsoft/resnet-50"
WEIGHTS_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gtensor"
CHUNK_BYTES = 1 << 20
TIMEOUT_SECONDS = 300


def fetch(model: str, name: str) -> bytes:
    data = bytearray()
    url = f"{HUB}/{model}/resolve/main/{name}"
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        total = int(response.headers.get("Content-Length", 0))
        while chunk := response.read(CHUNK_BYTES):
            data += chunk
            progress = f"{len(data) / total:.0%} of {total:,}" if total else f"{len(data):,}"
            print(f"\rFetching {model}/{name}: {progress} bytes", end="", file=sys.stderr)
    print(file=sys.stderr)
    return bytes(data)


def fill(folder: Path) -> None:
    weights = fetch(MODEL, "model.safetensors")
    if hashlib.sha256(weights).hexdigest() != WEIGHTS_SHA256:
        raise OSError("the weights do not have the expected checksum")
    (folder / "model.safetensors").write_bytes(weights)

    config = json.loads(fetch(MODEL, "config.json"))["pretrained_cfg"]
    crop = config["input_size"][-1]
    mean, std = (";".join(map(str, config[key])) for key in ("mean", "std"))
    side = int(crop / config["crop_pct"])
    settings = f"[input]\nshorter-side={side}\ncrop={crop}\nmean={mean}\nstd={std}\n"
    (folder / "input.ini").write_text(settings, "utf-8")

    names = json.loads(fetch(LABELS_MODEL, "config.json"))["id2label"]
    labels = "".join(f"{names[str(index)]}\n" for index in range(len(names)))
    (folder / "labels.txt").write_text(labels, "utf-8")


def ensure_model() -> Path:
    folder = CACHE / Path(MODEL).name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # The folder gets its name only once it is whole.
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch) / folder.name
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
    return folder


if __name__ == "__main__":
    try:
        print(ensure_model())
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot fetch ResNet-18 from {HUB}: {error}")
