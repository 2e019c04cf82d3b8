"""Prints the likeliest class of each image in a folder, with the model running on a Dask cluster.

Images are read here and travel as tensors, so the workers need GTensor but none of the files.
"""

import argparse
import configparser
import sys
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from classify import Classifier
from distributed import Client, LocalCluster, WorkerPlugin, get_worker
from gi.repository import GLib, GTensor
from gtensor.distributed import DaskRRef

IMAGES_IN_FLIGHT_PER_THREAD = 4


class LoadModel(WorkerPlugin):
    """Loads the model once on each worker, also on those that join later."""

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx

    def setup(self, worker: object) -> None:
        # A worker gets this class alone, without the imports above.
        import gi

        gi.require_version("GTensor", "1.0")
        from gi.repository import GLib, GTensor

        self.model = GTensor.Model.new_from_bytes(GLib.Bytes.new(self.onnx))


def run_on_worker(plugin: str, inputs: Any) -> Any:
    return get_worker().plugins[plugin].model.run(inputs)


class RemoteModel:
    """Has the run() of a GTensor.Model, which any number of threads may call."""

    def __init__(self, client: Client, path: Path) -> None:
        self.client = client
        self.plugin = f"model-{uuid.uuid4()}"
        client.register_plugin(LoadModel(path.read_bytes()), self.plugin)

    def run(self, inputs: dict[str, GTensor.Tensor]) -> Any:
        [sent] = self.client.scatter([inputs], hash=False)
        outputs = DaskRRef(self.client.submit(run_on_worker, self.plugin, sent))
        return outputs.fetch(None).wait(None).to_native()

    def close(self) -> None:
        self.client.unregister_worker_plugin(self.plugin)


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


def report(classifier: Classifier, paths: list[Path], n_threads: int) -> bool:
    """Prints a line for each image, in order, and tells whether all were classified."""
    is_complete = True
    pool = ThreadPoolExecutor(n_threads)
    try:
        predictions = deque(pool.submit(classifier.predict, str(path)) for path in paths)
        for path in paths:
            try:
                score, index = predictions.popleft().result().topk(1)
                print(f"{path.name}: {classifier.label(int(index))} ({float(score):.1%})")
            except GLib.Error as error:
                print(f"{path.name}: {error.message}", file=sys.stderr)
                is_complete = False
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return is_complete


def main(options: argparse.Namespace) -> bool:
    if options.workers < 1:
        raise ValueError("A cluster needs at least one worker.")
    classifier = Classifier(options.model)
    paths = sorted(
        path for path in options.folder.iterdir() if path.is_file() and path.name[0] != "."
    )

    with (
        connect(options.scheduler, options.workers) as client,
        closing(RemoteModel(client, options.model)) as classifier.model,
    ):
        client.wait_for_workers(1)
        return report(
            classifier, paths, IMAGES_IN_FLIGHT_PER_THREAD * sum(client.nthreads().values())
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an ONNX image classifier, in one file")
    parser.add_argument("folder", type=Path, help="a folder of images")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a cluster; by default a local one")
    parser.add_argument("--workers", type=int, default=2, help="the processes of a local cluster")
    try:
        sys.exit(0 if main(parser.parse_args()) else 1)
    except (GLib.Error, OSError, ValueError, configparser.Error) as error:
        sys.exit(str(error))
