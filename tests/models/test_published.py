"""Quantized, float16 and optimised files, against ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import reference_tasks as reference
import zoo
from bridge import GLib, GTensor
from onnx import helper
from programs import fetch

# These are downloaded, or made in seconds.
QUICK = {"minilm-quantized", "whisper-encoder-quantized", "whisper-decoder-quantized"}
QUICK |= {f"mobilenetv2.{form}" for form in ("qdq", "qoperator", "dynamic", "fp16")}
QUICK |= {f"minilm.{form}" for form in ("optimised", "optimised.dynamic", "q4", "q4_qdq")}
ROUNDING = {"float32": 1e-5, "float16": 1e-3}
# The forms whose activations stay floats.
UNROUNDED = (".fp16", ".optimised", ".q4", ".q8", ".bnb4")
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
KOKORO = "kokoro-quantized"
ROUNDING_OPERATORS = ("QLinear", "QGemm", "DynamicQuantizeLSTM", "Round")
MAX_SHARE_TURNED = 0.005
LEVELS = onnxruntime.GraphOptimizationLevel


def theirs(model, inputs, level=LEVELS.ORT_ENABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    # Without VNNI its int8 products would saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options).run(None, inputs)


def distance(found, expected):
    assert found.shape == expected.shape
    found, expected = found.astype(float), expected.astype(float)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def rounds(node):
    return node.op_type.endswith("QuantizeLinear") or node.op_type.startswith(ROUNDING_OPERATORS)


def check_each_rounding(name):
    """Cuts the graph wherever it rounds, and starts each piece from ONNX Runtime's values."""
    proto, inputs = onnx.load(zoo.model_path(name)), zoo.load_inputs(name)
    graph = proto.graph
    cuts = [output for node in graph.node if rounds(node) for output in node.output if output]
    graph.output.extend(helper.make_empty_tensor_value_info(cut) for cut in cuts)
    expected = dict(
        zip(cuts, theirs(proto.SerializeToString(), inputs)[-len(cuts) :], strict=False)
    )

    # Kokoro takes the phases of bins that hold only rounding noise, so no two runs agree on those.
    noise = set()
    for node in graph.node:
        node.input[:] = [f"{each}.given" if each in expected else each for each in node.input]
        if node.op_type == "STFT" or noise & set(node.input):
            noise |= set(node.output)
    for cut, array in expected.items():
        dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(helper.make_tensor_value_info(f"{cut}.given", dtype, array.shape))
        inputs[f"{cut}.given"] = array

    pieces = proto.SerializeToString()
    found = GTensor.Model.new_from_bytes(GLib.Bytes.new(pieces)).run(inputs)
    # Its fused QDQ nodes overflow on a bias near 2³¹, and its plain integer ones saturate.
    plain = theirs(pieces, inputs, LEVELS.ORT_DISABLE_ALL)
    plain = dict(zip([port.name for port in graph.output], plain, strict=True))
    for cut in expected.keys() - noise:
        steps = [np.abs(np.asarray(found[cut]).astype(float) - x[cut]) for x in (expected, plain)]
        assert any(each.max() <= 1 and each.mean() < MAX_SHARE_TURNED for each in steps), cut
    return found


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.quick] * (name in QUICK))
        for name in zoo.PUBLISHED
        if name != KOKORO
    ],
)
def test_agrees(name):
    path, inputs, source = zoo.model_path(name), zoo.load_inputs(name), zoo.PUBLISHED[name]
    found = np.asarray(next(iter(GTensor.Model.new_from_file(path).run(inputs).values())))
    expected = theirs(path, inputs)[0]
    allowed = distance(theirs(path, inputs, LEVELS.ORT_DISABLE_ALL)[0], expected)
    allowed += ROUNDING["float16" if name.endswith("fp16") else "float32"]
    if name.endswith(UNROUNDED):
        assert distance(found, expected) <= allowed
    elif distance(found, expected) > allowed:
        # A last bit can turn the rounding of one activation, and later layers then turn others.
        check_each_rounding(name)
        exact = theirs(zoo.model_path(source), zoo.load_inputs(source))[0]
        assert distance(found, exact) <= 1.25 * distance(expected, exact)


def test_kokoro():
    """Its phases add up small changes of pitch, so only its pieces can be compared."""
    assert len(check_each_rounding(KOKORO)) > 300


def test_the_generator_on_a_decoder_from_pytorch(tmp_path):
    for file in Path(fetch(SMOLLM2)).glob("*.json"):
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
