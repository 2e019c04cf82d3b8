"""Whole ONNX models in float32, from Python, against ONNX Runtime and OpenVINO."""

import importlib
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import packages
import zoo

OPENVINO = "openvino==2026.5.1"
IDLE_SECONDS = 1
# Many short rounds let all libraries meet the same moods of a shared host.
ROUNDS, SECONDS = 9, 0.05


@dataclass
class Workload:
    model: str
    # For the last dimensions of each input, which is cut or repeated to fit.
    sizes: tuple[int, ...] = ()
    batch: int = 1

    def inputs(self):
        arrays = zoo.load_inputs(self.model)
        if not self.sizes and self.batch == 1:
            return arrays
        return {name: self.fit(array[:1]) for name, array in arrays.items()}

    def fit(self, array):
        for axis, size in enumerate(self.sizes, -len(self.sizes)):
            array = array.take(range(size), axis, mode="wrap")
        return array.repeat(self.batch, 0)


TUNED = {
    "SqueezeNet 1.1, 113×113": Workload("squeezenet", (113, 113)),
    "MobileNetV2": Workload("mobilenetv2"),
    "MobileNetV3-small, 161×161": Workload("mobilenetv3", (161, 161)),
    "EfficientNet-B0": Workload("efficientnet"),
    "ShuffleNetV2": Workload("shufflenet"),
    "RegNetY-400MF": Workload("regnet"),
    "ResNet-18": Workload("resnet18"),
    "ResNet-50": Workload("resnet50"),
    "YuNet, 320×256": Workload("yunet"),
    "YOLOv8n, 320×320": Workload("yolo"),
    "PP-OCRv4 detector, 480×352": Workload("text-detector"),
    "PP-OCRv4 detector, 384×160": Workload("text-detector", (160, 384)),
    "PP-OCRv4 recognizer, 320×48": Workload("text-recognizer"),
    "FSRCNN, 241×135": Workload("fsrcnn"),
    "U-Net, 160×160": Workload("unet", (160, 160)),
    "MobileViT-XXS, 256×256": Workload("mobilevit"),
    "ViT-base": Workload("vit"),
    "MiniLM, 16 tokens": Workload("minilm", (16,)),
    "MiniLM, 128 tokens": Workload("minilm", (128,)),
    "DistilGPT2, one token": Workload("distilgpt2"),
    "Whisper-tiny's encoder": Workload("whisper"),
    "Silero VAD, 32 ms": Workload("silero"),
    "NSNet2, 1 s": Workload("nsnet2"),
}
# Nothing is profiled or tuned on these.
ASIDE = {
    "DenseNet-121, 127×127": Workload("densenet"),
    "GhostNet": Workload("ghostnet"),
    "GoogLeNet, 159×159": Workload("googlenet"),
    "ConvNeXt-atto": Workload("convnext"),
    "EdgeNeXt-XXS, 256×256": Workload("edgenext"),
    "SegFormer-B0, 256×256": Workload("segformer"),
    "LR-ASPP, 257×257": Workload("lraspp"),
    "EfficientFormerV2-S0": Workload("efficientformer"),
    "PP-OCR direction, 192×48": Workload("text-direction"),
    "ESPCN, 241×135": Workload("espcn"),
    "DTLN's masker, 1 s": Workload("dtln"),
}
LARGER = {
    "ResNet-18, batch 10": Workload("resnet18", batch=10),
    "MiniLM, 128 tokens, batch 10": Workload("minilm", (128,), 10),
    "U-Net, 400×640": Workload("unet", (400, 640)),
}
WORKLOADS = TUNED | ASIDE | LARGER


def make_models(names, options):
    """Only the peers' Python can export them."""
    wanted = {WORKLOADS[name].model for name in names}
    subprocess.check_output([options.peer_python, zoo.__file__, *wanted])


def gtensor(name, threads, precision="exact"):
    from gi.repository import GTensor

    import gtensor

    gtensor.set_num_threads(threads)
    model = GTensor.Model.new_from_file(str(zoo.model_path(WORKLOADS[name].model)))
    model.precision = precision
    inputs = {key: gtensor.asarray(array) for key, array in WORKLOADS[name].inputs().items()}
    return lambda: next(iter(model.run(inputs).values()))


def onnx_runtime(name, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    path, inputs = zoo.model_path(WORKLOADS[name].model), WORKLOADS[name].inputs()
    # With fixed sizes it folds the arithmetic on them. Paddle names each unknown size "?".
    for port in importlib.import_module("onnx").load(path, load_external_data=False).graph.input:
        for dim, size in zip(port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=True):
            if dim.dim_param not in ("", "?"):
                options.add_free_dimension_override_by_name(dim.dim_param, size)
    session = onnxruntime.InferenceSession(path, options)
    return lambda: session.run(None, inputs)[0]


def openvino(name, threads, precision="f32"):
    # Without its dependencies it has no telemetry.
    sys.path.append(str(packages.install(OPENVINO)))
    core = importlib.import_module("openvino").Core()
    inputs = WORKLOADS[name].inputs()
    model = core.read_model(zoo.model_path(WORKLOADS[name].model))
    model.reshape({key: list(array.shape) for key, array in inputs.items()})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": precision,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


LIBRARIES = {"GTensor": gtensor, "ONNX Runtime": onnx_runtime, "OpenVINO": openvino}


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
