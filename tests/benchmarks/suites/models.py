"""Whole ONNX models, from Python, against ONNX Runtime with all its optimisations."""

import importlib
import re
import time
from dataclasses import dataclass
from pathlib import Path

import zoo

IDLE_SECONDS = 1
# Many short rounds let both libraries meet the same moods of a shared host.
ROUNDS, SECONDS = 15, 0.1


@dataclass
class Workload:
    model: str
    # The peer's time over ours that we aim at. Those without one only show how costs grow.
    target: float | None = None
    batch: int = 1
    # For the last dimensions of each input, which is cut or repeated to fit.
    sizes: tuple[int, ...] = ()

    def inputs(self):
        return {name: self.fit(array[:1]) for name, array in zoo.load_inputs(self.model).items()}

    def fit(self, array):
        for axis, size in enumerate(self.sizes, -len(self.sizes)):
            array = array.take(range(size), axis, mode="wrap")
        return array.repeat(self.batch, 0)


WORKLOADS = {
    "ResNet-18": Workload("resnet18", 1.4),
    "ResNet-18, batch 8": Workload("resnet18", 1.4, batch=8),
    "U-Net, 320×320": Workload("unet", 1.4),
    "ResNet-50": Workload("resnet50", 1.15),
    "MiniLM, 16 tokens": Workload("minilm", 1.1, sizes=(16,)),
    "MiniLM, 128 tokens": Workload("minilm", 1.1, sizes=(128,)),
    "ViT-base": Workload("vit", 1.1),
    "MobileNetV2": Workload("mobilenetv2", 1.0),
    "DistilGPT2, per token": Workload("distilgpt2", 1.0),
    "Quantized MiniLM, 128 tokens": Workload("minilm-quantized", 1.0, sizes=(128,)),
    "Whisper-tiny's encoder": Workload("whisper", 1.0),
    "ResNet-18, batch 10": Workload("resnet18", batch=10),
    "MiniLM, 128 tokens, batch 10": Workload("minilm", batch=10, sizes=(128,)),
    "U-Net, 160×160": Workload("unet", sizes=(160, 160)),
    "U-Net, 400×640": Workload("unet", sizes=(400, 640)),
}
# A last bit that differs before a rounding to 8 bits is a whole step after it.
TOLERANCES = {"Quantized MiniLM, 128 tokens": 0.1}


def gtensor(name, threads):
    from gi.repository import GTensor

    import gtensor

    gtensor.set_num_threads(threads)
    model = GTensor.Model.new_from_file(str(zoo.model_path(WORKLOADS[name].model)))
    inputs = {key: gtensor.asarray(array) for key, array in WORKLOADS[name].inputs().items()}
    return lambda: next(iter(model.run(inputs).values()))


def onnx_runtime(name, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(zoo.model_path(WORKLOADS[name].model), options)
    inputs = WORKLOADS[name].inputs()
    return lambda: session.run(None, inputs)[0]


LIBRARIES = {"GTensor": gtensor, "ONNX Runtime": onnx_runtime}


# The probes, which run in a library's process.


def peak_bytes(_call):
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024


def idle_cpu_seconds(call):
    call()
    start = time.process_time()
    time.sleep(IDLE_SECONDS)
    return time.process_time() - start


def tabulate(options):
    importlib.import_module("model_tables").print_all(options)
