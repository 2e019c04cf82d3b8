"""Fetches ResNet-18 into the user's cache as a model folder, and prints where that is.

The weights are timm/resnet18.a1_in1k (Ross Wightman, Apache 2.0). That repository has no class
names, so ImageNet's come from the configuration of microsoft/resnet-50 (Apache 2.0). It has no ONNX
file either: ours holds the graph alone, and points into the file of weights.
"""

import json
import os
import shutil
from pathlib import Path

import hub

MODEL = "timm/resnet18.a1_in1k"
LABELS_MODEL = "microsoft/resnet-50"
WEIGHTS = "model.safetensors"
WEIGHTS_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
GRAPH = Path(__file__).parent / "resnet18-graph.onnx"


def fill(folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(hub.fetch(MODEL, WEIGHTS, WEIGHTS_SHA256))

    config = json.loads(hub.fetch(MODEL, "config.json"))["pretrained_cfg"]
    crop = config["input_size"][-1]
    mean, std = (";".join(map(str, config[key])) for key in ("mean", "std"))
    side = int(crop / config["crop_pct"])
    settings = f"[input]\nshorter-side={side}\ncrop={crop}\nmean={mean}\nstd={std}\n"
    (folder / "input.ini").write_text(settings, "utf-8")

    names = json.loads(hub.fetch(LABELS_MODEL, "config.json"))["id2label"]
    labels = "".join(f"{names[str(index)]}\n" for index in range(len(names)))
    (folder / "labels.txt").write_text(labels, "utf-8")


def ensure_model() -> Path:
    folder = hub.ensure_folder(hub.CACHE / "resnet18", fill)
    # The cache outlives a checkout, and so may hold another version's graph.
    model = folder / "model.onnx"
    if not model.exists() or model.read_bytes() != GRAPH.read_bytes():
        shutil.copyfile(GRAPH, folder / f"draft-{os.getpid()}").replace(model)
    return folder


if __name__ == "__main__":
    hub.print_folder("ResNet-18", ensure_model)
