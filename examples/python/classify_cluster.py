"""Prints the likeliest class of each image in a folder, with the model running on a Dask cluster.

Images are read here and travel as tensors, so the workers need GTensor but none of the files.
"""

import argparse
import sys
import tempfile
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gi

gi.require_version("GTensor", "1.0")
from distributed import Client, LocalCluster, WorkerPlugin, get_worker
from gi.repository import Gio, GLib, GTensor
from gtensor.distributed import DaskRRef

IMAGES_IN_FLIGHT_PER_THREAD = 4
# A network sees far less, so a larger photo is shrunk before it travels.
MAX_PIXELS = 1 << 20
SETTINGS = ("config.json", "preprocessor_config.json", "labels.txt")


class LoadModel(WorkerPlugin):
    """Loads the classifier once on each worker, also on those that join later."""

    def __init__(self, model: Path) -> None:
        self.name = f"model-{uuid.uuid4()}"
        paths = model.iterdir() if model.is_dir() else [model, *map(model.with_name, SETTINGS)]
        self.files = {path.name: path.read_bytes() for path in paths if path.is_file()}
        self.entry = "" if model.is_dir() else model.name

    def setup(self, worker: object) -> None:
        # A worker may not have imported GTensor yet.
        import gi

        gi.require_version("GTensor", "1.0")
        from gi.repository import GTensor

        with tempfile.TemporaryDirectory() as folder:
            for name, data in self.files.items():
                Path(folder, name).write_bytes(data)
            self.classifier = GTensor.ImageClassifier.new_from_file(Path(folder, self.entry))


def classify_on_worker(plugin: str, image: Any) -> str:
    best = get_worker().plugins[plugin].classifier.classify(image)[0]
    return f"{best.label} ({best.score:.1%})"


def classify(client: Client, plugin: str, path: Path) -> Any:
    file = Gio.File.new_for_path(str(path))
    image = GTensor.Tensor.new_from_image_gfile(file, GTensor.ImageMode.RGB, MAX_PIXELS, None)
    answer = client.submit(classify_on_worker, plugin, client.scatter(image, hash=False))
    return DaskRRef(answer).fetch(None).wait(None).to_native()


@contextmanager
def connect(address: str | None, n_workers: int) -> Iterator[Client]:
    if address is not None:
        with Client(address) as client:
            yield client
        return
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def report(client: Client, plugin: str, paths: list[Path]) -> bool:
    """Prints a line for each image, in order, and tells whether all were classified."""
    is_complete = True
    pool = ThreadPoolExecutor(IMAGES_IN_FLIGHT_PER_THREAD * sum(client.nthreads().values()))
    try:
        answers = deque(pool.submit(classify, client, plugin, path) for path in paths)
        for path in paths:
            try:
                print(f"{path.name}: {answers.popleft().result()}")
            except GLib.Error as error:
                print(f"{path.name}: {error.message}", file=sys.stderr)
                is_complete = False
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return is_complete


def main(options: argparse.Namespace) -> bool:
    if options.workers < 1:
        raise ValueError("A cluster needs at least one worker.")
    # A faulty model is best found before a cluster starts.
    GTensor.ImageClassifier.new_from_file(options.model)
    plugin = LoadModel(options.model)
    paths = sorted(
        path for path in options.folder.iterdir() if path.is_file() and path.name[0] != "."
    )

    with connect(options.scheduler, options.workers) as client:
        client.wait_for_workers(1)
        client.register_plugin(plugin)
        try:
            return report(client, plugin.name, paths)
        finally:
            client.unregister_worker_plugin(plugin.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a classifier's flat folder, or its ONNX file")
    parser.add_argument("folder", type=Path, help="a folder of images")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a cluster; by default a local one")
    parser.add_argument("--workers", type=int, default=2, help="the processes of a local cluster")
    try:
        sys.exit(0 if main(parser.parse_args()) else 1)
    except (GLib.Error, OSError, ValueError) as error:
        sys.exit(str(error))
