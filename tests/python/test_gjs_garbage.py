"""However a GJS program comes by native memory, dropping it is enough to free it."""

import re
import shutil

import numpy as np
import pytest
import tiny_onnx as onnx
from bridge import GTensor
from programs import SOURCE, run

import gtensor

LOOP = SOURCE / "tests/gjs/garbage-loop.js"
WORKLOADS = re.findall(r"^    (?:async )?(\w+)(?::|\(\) \{)", LOOP.read_text(), re.MULTILINE)
# A leak takes 16 MB at each.
ITERATIONS = 50
MAX_MEGABYTES = 600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("garbage")
    x = np.ones(4 << 20, np.float32)
    np.save(path / "x.npy", x)
    np.savez(path / "x.npz", x=x)
    gtensor.save(path / "x.safetensors", {"x": x})
    inputs, outputs = ([onnx.port(name, "float32", [None])] for name in "xy")
    onnx.write(path / "relu.onnx", inputs, [onnx.node("Relu", ["x"], "y")], outputs)
    nodes = [onnx.node("Add", ["x", "w"], "y")]
    onnx.write(path / "weights.onnx", inputs, nodes, outputs, [onnx.constant("w", x)])
    image = gtensor.zeros((2048, 2048, 4), dtype="uint8")
    image.save_image_to_file(path / "x.png", GTensor.ImageFormat.PNG, 0)
    return path


@pytest.mark.skipif(not shutil.which("gjs"), reason="needs gjs")
@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_loop_stays_flat(workload, folder, monkeypatch):
    monkeypatch.chdir(folder)
    process = run("gjs", "-m", LOOP, workload, str(ITERATIONS))
    assert (process.returncode, process.stderr) == (0, "")
    assert float(process.stdout) < MAX_MEGABYTES
