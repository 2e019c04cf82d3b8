"""What doc/applications.md promises, from Python and the command. tests/stress has the rest."""

import sys

import numpy as np
from programs import BUILD, run
from tiny_onnx import node, port, write

# In a process of its own, since one that has threads is warned about a fork.
POOL = """
import multiprocessing, sys
import gtensor
from gi.repository import GLib, GTensor

def square(value):
    x = gtensor.full((300, 300), float(value))
    convolved = gtensor.ones((1, 16, 70, 70)).conv2d(gtensor.full((16, 16, 3, 3), float(value)))
    loop, outputs = GLib.MainLoop(), []

    def finish(model, result):
        outputs.append(model.run_finish(result))
        loop.quit()

    GTensor.Model.new_from_file("square.onnx").run_async({"x": x}, callback=finish)
    loop.run()
    gtensor.save(f"{value}.npy", inherited.run({"x": x})["y"])
    return [float(each.mean()) for each in (x @ x, convolved, outputs[0]["y"])]

gtensor.set_num_threads(3)
inherited = GTensor.Model.new_from_file("square.onnx")
print(square(1))
with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
    print(*pool.map_async(square, [2, 3], chunksize=1).get(120), sep="\\n")
"""

LIMITED = """
import resource
import gtensor

with open("/proc/self/statm") as file:
    size = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (300 << 20), resource.RLIM_INFINITY))
gtensor.set_num_threads(2)
hoard = []
try:
    while True:
        hoard.append(gtensor.empty((1 << 18,)))
except MemoryError as error:
    print(error)
hoard.clear()
print(float(gtensor.ones((1, 16, 70, 70)).conv2d(gtensor.ones((16, 16, 3, 3))).mean()))
"""


def write_square(folder):
    ports = [[port(name, "float32", ["rows", "columns"])] for name in "xy"]
    return write(folder / "square.onnx", ports[0], [node("MatMul", ["x", "x"], "y")], ports[1])


def test_a_pool_of_forked_processes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_square(tmp_path)
    process = run(sys.executable, "-c", POOL)
    assert process.returncode == 0, process.stderr
    expected = [[300.0 * n * n, 144.0 * n, 300.0 * n * n] for n in (1, 2, 3)]
    assert process.stdout.splitlines() == [str(row) for row in expected]
    assert (np.load("3.npy") == 2700).all()


def test_running_out_of_memory():
    process = run(sys.executable, "-c", LIMITED)
    assert (process.returncode, process.stderr) == (0, "")
    assert process.stdout.splitlines() == ["empty: cannot allocate 1048576 bytes", "144.0"]


def test_the_command_keeps_the_old_output(tmp_path):
    old, source = tmp_path / "old.npy", tmp_path / "x.npy"
    np.save(old, [7])
    np.save(source, np.ones((100, 100), np.float32))
    command = [BUILD / "gtensor/cli/gtensor", "run", write_square(tmp_path), source, "-o", old]
    process = run("sh", "-c", 'trap "" XFSZ; ulimit -f 10; exec "$@"', "sh", *command)
    assert process.returncode == 1
    assert "File too large" in process.stderr
    assert np.load(old).tolist() == [7]
    assert {path.name for path in tmp_path.iterdir()} == {"old.npy", "x.npy", "square.onnx"}
