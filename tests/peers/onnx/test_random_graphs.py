"""Random graphs near each pattern that the passes rewrite, against unoptimised ONNX Runtime.

GTENSOR_RANDOM_GRAPHS sets how many.
"""

import os

import numpy as np
import onnx
import pytest
from bridge import GLib, from_numpy
from onnx_cases import load, run
from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions
from onnxruntime.capi import onnxruntime_pybind11_state as refusals
from random_graphs import PATTERNS, draw

N_GRAPHS = int(os.environ.get("GTENSOR_RANDOM_GRAPHS", 660))
REFUSALS = (
    refusals.Fail,
    refusals.InvalidArgument,
    refusals.InvalidGraph,
    refusals.RuntimeException,
)


def run_peer(proto, feeds):
    """None if the graph is invalid, or is for these inputs."""
    options = SessionOptions()
    options.graph_optimization_level = GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return InferenceSession(proto.SerializeToString(), options).run(None, feeds)
    except REFUSALS:
        return None


def assert_alike(ours, theirs):
    """NaNs and infinities must be in the same places."""
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    ordinary = np.abs(theirs[np.abs(theirs) < 1e20]).max(initial=1)
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=5e-5 * float(ordinary))


@pytest.mark.parametrize("seed", range(N_GRAPHS))
def test_graph(seed):
    proto, runs = draw(seed)
    print(*map(onnx.printer.to_text, proto.graph.node), sep="\n")
    model = load(proto)
    for feeds in runs:
        tensors = {name: from_numpy(x) for name, x in feeds.items()}
        if (expected := run_peer(proto, feeds)) is None:
            with pytest.raises(GLib.Error):
                run(model, tensors)
        else:
            for ours, theirs in zip(run(model, tensors), expected, strict=True):
                assert_alike(ours, theirs)


def test_the_graphs_do_get_fused():
    seen = set()
    for seed in range(20 * len(PATTERNS)):
        proto, (feeds, *_) = draw(seed)
        if run_peer(proto, feeds) is not None:
            timings = load(proto).profile({name: from_numpy(x) for name, x in feeds.items()}, None)
            written = {node.op_type for node in proto.graph.node}
            seen |= {timing.get_operator() for timing in timings} - written
    assert seen == {
        *("FusedAttention", "FusedConv", "FusedElementwise", "FusedLinear"),
        *("LayerNormalization", "Gelu", "HardSwish", "Swish"),
    }
