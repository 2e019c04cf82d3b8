"""ResNet-18 on one 224×224 image. GTensor is called operator by operator from Python."""

import io
import warnings

import numpy as np

WORKLOADS = ["ResNet-18"]


def image():
    return np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)


def gtensor(_workload, threads):
    from bridge import GTensor, from_numpy
    from resnet import ResNet

    GTensor.set_num_threads(threads)
    weights = GTensor.Hub().fetch_file("timm/resnet18.a1_in1k", "model.safetensors")
    network, x = ResNet(weights), from_numpy(image())
    return lambda: network.run(x).to_dense()


def pytorch(_workload, threads, memory_format="contiguous_format"):
    import torch
    from reference_resnet import load_resnet

    torch.set_num_threads(threads)
    layout = getattr(torch, memory_format)
    network = load_resnet().to(memory_format=layout)
    x = torch.from_numpy(image()).to(memory_format=layout)
    return torch.inference_mode()(lambda: network(x))


def onnx_runtime(_workload, threads):
    import onnxruntime
    import torch
    from reference_resnet import load_resnet

    model, x = io.BytesIO(), image()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            load_resnet(), torch.from_numpy(x), model, input_names=["x"], dynamo=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.getvalue(), options)
    return lambda: session.run(None, {"x": x})[0]


LIBRARIES = {
    "GTensor": gtensor,
    "PyTorch eager": pytorch,
    "PyTorch, channels last": lambda workload, threads: pytorch(workload, threads, "channels_last"),
    "ONNX Runtime": onnx_runtime,
}
