"""Real models with real inputs, fetched or exported into the user's cache on first use.

A model's folder holds model.onnx, and inputs/NAME.npy for each input; delete it to have it made
again. A network that the hub has no ONNX file for comes twice: NAME from PyTorch's TorchScript
exporter, and NAME-dynamo from the newer one, with its weights as external data.

Usage: zoo.py [NAME...]
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gtensor/models"
DYNAMO = "-dynamo"
DOWNLOADED = ["minilm", "minilm-quantized", "piper"]
EXPORTED = ["resnet18", "resnet50", "mobilenetv2", "unet", "vit", "distilgpt2", "whisper", "detr"]
NAMES = [*DOWNLOADED, *EXPORTED, *(name + DYNAMO for name in EXPORTED)]


def fill(name, folder):
    # Only making a model needs the peer libraries, which take seconds to import.
    maker = importlib.import_module("downloads" if name in DOWNLOADED else "networks")
    (folder / "inputs").mkdir(parents=True)
    for key, array in maker.write(name, folder / "model.onnx").items():
        np.save(folder / "inputs" / f"{key}.npy", array)


def model_path(name):
    if not (FOLDER / name).exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        # The folder gets its name only once it is whole.
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            fill(name, Path(scratch, name))
            Path(scratch, name).rename(FOLDER / name)
    return FOLDER / name / "model.onnx"


def input_paths(name):
    return sorted((model_path(name).parent / "inputs").glob("*.npy"))


def load_inputs(name):
    return {path.stem: np.load(path) for path in input_paths(name)}


if __name__ == "__main__":
    for wanted in sys.argv[1:] or NAMES:
        if wanted not in NAMES:
            sys.exit(f"There is no model {wanted}. The models are: {', '.join(NAMES)}")
        print(model_path(wanted), flush=True)
