"""Real models on real inputs, against ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
import zoo
from bridge import GTensor

import gtensor

# Of the range of an output, or of its only value.
TOLERANCE = 1e-3
MIN_QUANTIZED_COSINE = 0.99
QUANTIZED = "minilm-quantized"
# These are downloaded, or exported in seconds.
QUICK = {*zoo.DOWNLOADED, "resnet18", "mobilenetv2"}
DECODED_TOKENS = 6


def each(*names):
    """Runs a test on these models, with both exporters where there are two."""
    chosen = [name for name in zoo.NAMES if name.removesuffix(zoo.DYNAMO) in names]
    marked = [pytest.param(name, marks=[pytest.mark.quick] * (name in QUICK)) for name in chosen]
    return pytest.mark.parametrize("name", marked)


class Pair:
    """One model in both libraries."""

    def __init__(self, name):
        self.model = GTensor.Model.new_from_file(str(zoo.model_path(name)))
        self.session = onnxruntime.InferenceSession(zoo.model_path(name))

    def ours(self, inputs):
        outputs = self.model.run({key: gtensor.asarray(array) for key, array in inputs.items()})
        return {key: np.asarray(tensor) for key, tensor in outputs.items()}

    def theirs(self, inputs):
        names = [output.name for output in self.session.get_outputs()]
        return dict(zip(names, self.session.run(None, inputs), strict=True))

    def check(self, inputs):
        assert_agree(self.ours(inputs), self.theirs(inputs))


def assert_agree(ours, theirs):
    assert list(ours) == list(theirs)
    for key, expected in theirs.items():
        extent = np.ptp(expected) if expected.size > 1 else abs(expected.item())
        assert np.isfinite(expected).all() and extent > 0
        np.testing.assert_allclose(
            ours[key], expected, rtol=0, atol=TOLERANCE * extent, err_msg=key, strict=True
        )


@each(*set(zoo.NAMES) - {QUANTIZED})
def test_agrees(name):
    pair, inputs = Pair(name), zoo.load_inputs(name)
    expected = pair.theirs(inputs)
    # The second run uses the plan that the first made.
    for _ in range(2):
        assert_agree(pair.ours(inputs), expected)


@each(QUANTIZED)
def test_quantized(name):
    pair, inputs = Pair(name), zoo.load_inputs(name)
    (ours,), (theirs,) = pair.ours(inputs).values(), pair.theirs(inputs).values()
    cosines = (
        np.vecdot(ours, theirs) / np.linalg.norm(ours, axis=-1) / np.linalg.norm(theirs, axis=-1)
    )
    assert cosines[inputs["attention_mask"] == 1].min() >= MIN_QUANTIZED_COSINE


@each("resnet18", "mobilenetv2", "unet", "detr")
def test_other_image_sizes(name):
    pair, photo = Pair(name), zoo.load_inputs(name)["pixel_values"]
    for height, width in [(96, 160), (208, 80), (96, 160)]:
        corners = [photo[..., :height, :width], photo[..., -height:, -width:]]
        pair.check({"pixel_values": np.concatenate(corners)})


@each("minilm")
def test_threads_with_other_lengths(name):
    pair, inputs = Pair(name), zoo.load_inputs(name)
    cuts = [{key: ids[: 1 + n % 2, :n].copy() for key, ids in inputs.items()} for n in range(1, 17)]
    with ThreadPoolExecutor(4) as pool:
        for cut, ours in zip(cuts, pool.map(pair.ours, cuts), strict=True):
            assert_agree(ours, pair.theirs(cut))


def greedy_steps(run, ids, cache):
    """Yields the outputs of each step: first for all of the ids, then for a token at a time."""
    total = ids.shape[1]
    for _ in range(DECODED_TOKENS):
        positions = np.arange(total - ids.shape[1], total)[None]
        mask = np.ones((1, total), np.int64)
        outputs = run({"input_ids": ids, "attention_mask": mask, "position_ids": positions} | cache)
        yield outputs
        ids = outputs["logits"][:, -1:].argmax(-1)
        cache = {key: outputs[key.replace("past_key_values", "present")] for key in cache}
        total += 1


@each("distilgpt2")
def test_decoding_from_an_empty_cache(name):
    pair = Pair(name)
    cache = {key: array[:, :, :0] for key, array in zoo.load_inputs(name).items() if "past" in key}
    ids = np.array([[464, 1402, 8848, 12606, 262]])  # "The small boat crossed the"
    steps = (greedy_steps(run, ids, cache) for run in (pair.ours, pair.theirs))
    for ours, theirs in zip(*steps, strict=True):
        assert_agree(ours, theirs)
