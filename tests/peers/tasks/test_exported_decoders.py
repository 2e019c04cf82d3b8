"""ONNX decoders of architectures that we have no network for, against transformers."""

import functools
import json
import shutil

import numpy as np
import onnx
import pytest
import reference_tasks as reference
import torch
from bridge import GLib, GTensor
from decoders import Decoder
from onnx import helper
from seeded_language_models import make
from test_language_models import IDS, edit_config, expected_logits, logits, run_turns


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Gives a folder with safetensors and onnx/model.onnx, and transformers' model."""

    @functools.cache
    def export(architecture):
        folder = tmp_path_factory.mktemp(architecture) / "model"
        model = make(architecture, folder, max_position_embeddings=512)
        module = Decoder(model)
        (folder / "onnx").mkdir()
        torch.onnx.export(
            module.eval(),
            tuple(module.inputs_after(torch.tensor(IDS[:16]).view(2, 8), 5).values()),
            folder / "onnx/model.onnx",
            input_names=list(module.inputs),
            output_names=list(module.outputs),
            dynamic_axes=module.inputs | module.outputs,
            dynamo=False,
        )
        return folder, model

    return export


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported("phi")[0], tmp_path / "model")


def edit_network(folder, edit):
    proto = onnx.load(folder / "onnx/model.onnx")
    edit(proto.graph)
    onnx.save(proto, folder / "onnx/model.onnx")


def merge(graph):
    """Puts the nodes into both branches of an If, as a merged decoder has them."""
    names = [port.name for port in graph.output]
    inner = {name: f"{name}.inner" for name in names}
    for node in graph.node:
        node.input[:] = [inner.get(name, name) for name in node.input]
        node.output[:] = [inner.get(name, name) for name in node.output]
    results = [helper.make_empty_tensor_value_info(name) for name in inner.values()]
    branch = helper.make_graph(graph.node, "branch", [], results)
    choice = helper.make_node(
        "If", ["use_cache_branch"], names, then_branch=branch, else_branch=branch
    )
    del graph.node[:]
    graph.node.append(choice)
    graph.input.append(
        helper.make_tensor_value_info("use_cache_branch", onnx.TensorProto.BOOL, [1])
    )


@pytest.mark.parametrize("architecture", ["phi", "gpt_neox"])
def test_logits_across_turns(exported, architecture):
    folder, model = exported(architecture)
    np.testing.assert_allclose(logits(folder), expected_logits(model), rtol=0, atol=1e-3)


def test_a_merged_decoder(exported, folder):
    edit_network(folder, merge)
    (folder / "onnx/model.onnx").rename(folder / "onnx/decoder_model_merged.onnx")
    expected = expected_logits(exported("phi")[1])
    np.testing.assert_allclose(logits(folder), expected, rtol=0, atol=1e-3)


def test_forgetting_tokens(exported):
    folder, model = exported("phi")
    found = run_turns(folder, IDS[:20], [7], [8], [9], [-3], IDS[20:30]).reshape(33, -1)
    np.testing.assert_allclose(found[23:], expected_logits(model)[20:30], rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", [".", "onnx/model.onnx"])
def test_text_and_chat(exported, name):
    folder = exported("phi")[0]
    generator = GTensor.TextGenerator.new_from_file(folder / name)
    generator.max_tokens = 8
    theirs = reference.LanguageModel(folder)
    assert generator.complete("the boat") == theirs.complete("the boat", max_new_tokens=8)
    chat, questions = GTensor.Chat(generator, system_prompt="be brief"), ["a river", "and then"]
    expected = theirs.chat(questions, chat.system_prompt, max_new_tokens=8)
    assert [chat.send(question) for question in questions] == expected


def test_the_context_length_comes_from_either_config(folder):
    edit_config(folder, max_position_embeddings=99)
    assert GTensor.TextGenerator.new_from_file(folder).context_length == 99
    (folder / "config.json").unlink()
    (folder / "genai_config.json").write_text(json.dumps({"model": {"context_length": 77}}))
    assert GTensor.TextGenerator.new_from_file(folder).context_length == 77


def add_input(graph):
    graph.input.append(helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3]))


@pytest.mark.parametrize(
    ("edit", "message"),
    [(add_input, "takes “image”"), (lambda graph: graph.output.pop(), "present.1.value")],
)
def test_refusals(folder, edit, message):
    edit_network(folder, edit)
    with pytest.raises(GLib.Error, match=f"model.onnx.*{message}"):
        GTensor.TextGenerator.new_from_file(folder)
