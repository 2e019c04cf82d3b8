"""The forms in which models are published, made by ONNX Runtime's own tools."""

import functools
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock

import onnx
import torch  # noqa: F401 (It needs a newer libstdc++ than the one that GenAI would load first.)
import zoo
from huggingface_hub import snapshot_download
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer

# What the transformer optimiser is told of each model.
ARCHITECTURES = {
    "minilm": {"model_type": "bert", "num_heads": 12, "hidden_size": 384},
    "smollm2": {"model_type": "gpt2", "num_heads": 9, "hidden_size": 576},
}
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLOAT = {"DefaultTensorType": onnx.TensorProto.FLOAT}


class Samples(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self.left = [inputs]

    def get_next(self):
        return self.left.pop() if self.left else None


def static(source, path, every_node=False, **options):
    # The usual advice for transformers, whose masks make some ranges infinite.
    if source in ARCHITECTURES and not every_node:
        options["op_types_to_quantize"] = ["MatMul", "Gather"]
        options["extra_options"] = {"MatMulConstBOnly": True}
    samples = Samples(zoo.load_inputs(source))
    quantization.quantize_static(zoo.model_path(source), path, samples, **options)


def dynamic(source, path, **options):
    quantization.quantize_dynamic(zoo.model_path(source), path, extra_options=FLOAT, **options)


def n_bits(source, path, **options):
    model = onnx.load(zoo.model_path(source))
    # For 4-bit tensors the quantizer raises the opset, but converts no node.
    if options.keys() & {"quant_format", "op_types_to_quantize"}:
        model = onnx.version_converter.convert_version(model, 21)
    quantizer = MatMulNBitsQuantizer(model, **options)
    quantizer.process()
    quantizer.model.save_model_to_file(path)


def bnb4(source, path):
    quantizer = MatMulBnb4Quantizer(onnx.load(zoo.model_path(source)), MatMulBnb4Quantizer.NF4, 64)
    quantizer.process()
    quantizer.model.save_model_to_file(path)


def halve(source, path):
    model = float16.convert_float_to_float16(onnx.load(zoo.model_path(source)), keep_io_types=True)
    onnx.save(model, path)


def optimise(source, path):
    model = optimizer.optimize_model(str(zoo.model_path(source)), **ARCHITECTURES[source])
    model.save_model_to_file(str(path))


def build(source, path, precision):
    with tempfile.TemporaryDirectory() as cache:
        flags = ["-i", snapshot_download(SMOLLM2), "-o", str(path.parent), "-c", cache]
        with mock.patch.object(sys, "argv", ["builder", *flags, "-p", precision, "-e", "cpu"]):
            runpy.run_module("onnxruntime_genai.models.builder", run_name="__main__")


UNSIGNED = {"activation_type": QuantType.QUInt8}
MAKERS = {
    "qdq": static,
    "qdq_uint8": functools.partial(static, per_channel=True, **UNSIGNED),
    "qdq_int16": functools.partial(static, activation_type=QuantType.QUInt16),
    "qdq_int4": functools.partial(static, weight_type=QuantType.QInt4, per_channel=True),
    "qoperator": functools.partial(static, quant_format=QuantFormat.QOperator, **UNSIGNED),
    "qoperator_uint8": functools.partial(
        static, quant_format=QuantFormat.QOperator, weight_type=QuantType.QUInt8, **UNSIGNED
    ),
    "qdq_all": functools.partial(static, every_node=True),
    "qoperator_all": functools.partial(
        static, every_node=True, quant_format=QuantFormat.QOperator, **UNSIGNED
    ),
    "dynamic": dynamic,
    "dynamic_uint8": functools.partial(dynamic, weight_type=QuantType.QUInt8),
    "q4": functools.partial(n_bits, block_size=32, is_symmetric=True),
    "q4_int8": functools.partial(
        n_bits, accuracy_level=4, op_types_to_quantize=("MatMul", "Gather")
    ),
    "q4_qdq": functools.partial(n_bits, block_size=32, quant_format=QuantFormat.QDQ),
    "q8": functools.partial(n_bits, bits=8),
    "bnb4": bnb4,
    "fp16": halve,
    "optimised": optimise,
    "genai_int4": functools.partial(build, precision="int4"),
}


def write(name, path):
    """Writes the model to the path, and returns its inputs."""
    source, form = name.rsplit(".", 1)
    MAKERS[form](source, Path(path))
    inputs = zoo.load_inputs(source)
    ports = onnx.load(path, load_external_data=False).graph.input
    dtypes = {port.name: port.type.tensor_type.elem_type for port in ports}
    return {
        key: inputs[key].astype(onnx.helper.tensor_dtype_to_np_dtype(dtype))
        for key, dtype in dtypes.items()
    }
