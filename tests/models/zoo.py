"""Real models with real inputs, fetched or exported into the user's cache on first use.

A model's folder holds model.onnx, and inputs/NAME.npy for each input; delete it to have it made
again. A network that the hub has no ONNX file for comes twice: NAME from PyTorch's TorchScript
exporter, and NAME-dynamo from the newer one, with its weights as external data. NAME.FORM is what
one of ONNX Runtime's tools makes of NAME; forms.py has them.

Usage: zoo.py [NAME...]
"""

import importlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import packages

FOLDER = packages.CACHE / "models"
DYNAMO = "-dynamo"
DOWNLOADED = ["minilm", "minilm-quantized", "piper"]
EXPORTED = ["resnet18", "resnet50", "mobilenetv2", "unet", "vit", "distilgpt2", "whisper", "detr"]
# These two groups are mainly for the benchmarks. The second is exported once, with seeded weights.
PACKAGED = ["text-detector", "text-recognizer", "text-direction", "silero"]
SEEDED = [
    *("squeezenet", "mobilenetv3", "efficientnet", "shufflenet", "mobilevit", "yunet", "yolo"),
    *("fsrcnn", "regnet", "ghostnet", "convnext", "edgenext", "googlenet", "lraspp", "segformer"),
    *("nsnet2", "densenet", "efficientformer", "espcn", "dtln"),
]
NAMES = [*DOWNLOADED, *EXPORTED, *(name + DYNAMO for name in EXPORTED), *PACKAGED, *SEEDED]

INT8_FORMS = ["qdq", "qdq_uint8", "qoperator", "qoperator_uint8", "dynamic", "dynamic_uint8"]
IMAGE_FORMS = [*INT8_FORMS, "qdq_int16", "qdq_int4", "fp16"]
TEXT_FORMS = [
    *("qdq", "qoperator", "dynamic", "dynamic_uint8", "fp16", "optimised"),
    *("q4", "q4_int8", "q4_qdq", "q8", "bnb4", "q4.fp16"),
]
FORMS = {
    "resnet18": IMAGE_FORMS,
    "mobilenetv2": IMAGE_FORMS,
    "minilm": [
        *TEXT_FORMS,
        "qdq_all",
        "qoperator_all",
        "optimised.dynamic",
        "optimised.fp16",
        "optimised.q4",
    ],
    "smollm2": [*TEXT_FORMS, "genai_int4"],
}
SPEECH = ["whisper-encoder", "whisper-decoder", "kokoro"]
# The float32 model that each published file is a form of.
PUBLISHED = {f"{name}.{form}": name for name, forms in FORMS.items() for form in forms}
PUBLISHED |= {f"{name}-quantized": name for name in ["minilm", *SPEECH]}


def fill(name, folder):
    # Only making a model needs the peer libraries, which take seconds to import.
    is_downloaded = name.removesuffix("-quantized") in DOWNLOADED + PACKAGED + SPEECH
    maker = importlib.import_module(
        "forms" if "." in name else "downloads" if is_downloaded else "networks"
    )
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
    known = list(dict.fromkeys([*NAMES, *PUBLISHED.values(), *PUBLISHED]))
    for wanted in sys.argv[1:] or NAMES:
        if wanted not in known:
            sys.exit(f"There is no model {wanted}. The models are: {', '.join(known)}")
        print(model_path(wanted), flush=True)
