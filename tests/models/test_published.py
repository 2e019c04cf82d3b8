"""Quantized, float16 and optimised files, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
import reference_tasks as reference
import zoo
from bridge import GTensor
from forms import SMOLLM2
from programs import fetch

# These are downloaded, or made in seconds.
QUICK = {"minilm-quantized", "whisper-encoder-quantized", "whisper-decoder-quantized"}
QUICK |= {f"mobilenetv2.{form}" for form in ("qdq", "qoperator", "dynamic", "fp16")}
QUICK |= {f"minilm.{form}" for form in ("optimised", "optimised.dynamic", "q4", "q4_qdq")}
ROUNDING = {"float32": 1e-5, "float16": 1e-3}
# The forms whose activations stay floats.
UNROUNDED = (".fp16", ".optimised", ".q4", ".q8", ".bnb4")
LEVELS = onnxruntime.GraphOptimizationLevel


def theirs(model, inputs, level=LEVELS.ORT_ENABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    # Without VNNI its int8 products would saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options).run(None, inputs)[0].astype(float)


def ours(path, inputs):
    outputs = GTensor.Model.new_from_file(path).run(inputs)
    return np.asarray(next(iter(outputs.values()))).astype(float)


def distance(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def up_to_the_stft(name, folder):
    """Kokoro takes the phases of bins that hold only rounding noise, so no two runtimes agree after."""
    proto = onnx.load(zoo.model_path(name))
    (stft,) = (node for node in proto.graph.node if node.op_type == "STFT")
    proto.graph.output.insert(0, onnx.helper.make_tensor_value_info(stft.input[0], 1, None))
    onnx.save(proto, folder / f"{name}.onnx")
    return folder / f"{name}.onnx"


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.quick] * (n in QUICK)) for n in zoo.PUBLISHED]
)
def test_agrees(name, tmp_path):
    source = zoo.PUBLISHED[name]
    path, source_path = (
        up_to_the_stft(each, tmp_path) if source == "kokoro" else zoo.model_path(each)
        for each in (name, source)
    )
    inputs = zoo.load_inputs(name)
    found, expected = ours(path, inputs), theirs(path, inputs)
    allowed = distance(theirs(path, inputs, LEVELS.ORT_DISABLE_ALL), expected)
    allowed += ROUNDING["float16" if name.endswith("fp16") else "float32"]
    if name.endswith(UNROUNDED):
        assert distance(found, expected) <= allowed
    elif distance(found, expected) > allowed:
        # A last bit can turn the rounding of one activation, and the next layers then round others
        # differently. The result must then be as near to the float32 model's as its own is.
        exact = theirs(source_path, zoo.load_inputs(source))
        assert distance(found, exact) <= 1.25 * distance(expected, exact)


def test_the_generator_on_a_decoder_from_pytorch(tmp_path):
    for file in fetch(SMOLLM2).glob("*.json"):
        (tmp_path / file.name).symlink_to(file.resolve())
    (tmp_path / "model.onnx").symlink_to(zoo.model_path("smollm2"))
    generator = GTensor.TextGenerator.new_from_file(tmp_path)
    generator.max_tokens, prompt = 20, "The boat crossed the river before"
    expected = reference.LanguageModel(fetch(SMOLLM2)).complete(prompt, max_new_tokens=20)
    assert generator.complete(prompt) == expected


def test_the_generator_on_a_folder_from_the_genai_builder():
    generator = GTensor.TextGenerator.new_from_file(zoo.model_path("smollm2.genai_int4").parent)
    chat = GTensor.Chat(generator, max_tokens=40)
    assert "Paris" in chat.send("What is the capital of France?")
    assert "Rome" in chat.send("What is the capital of Italy?")
