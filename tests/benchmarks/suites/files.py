"""Files in the page cache, against the safetensors package and NumPy.

A read puts every tensor in memory of its own, and a map shares the file's pages. Both hold all the
tensors at once and end in a sum of each.
"""

import ctypes
import json
import os
from functools import partial
from pathlib import Path

import numpy as np

FOLDER = Path(os.environ["GTENSOR_BUILD"]) / "tests/benchmarks/files"
ROUNDS = 5
THREADS = [1]

# The action, the file's suffix, and how many tensors of how many floats it has.
WORKLOADS = {
    "open 1 GB safetensors, read 4 kB": ("open", "safetensors", 0, 0),
    "read 64 MB safetensors": ("read", "safetensors", 16, 1 << 20),
    "read 64 MB safetensors of 1024 tensors": ("read", "safetensors", 1024, 1 << 14),
    "read 512 MB safetensors": ("read", "safetensors", 32, 1 << 22),
    "read 64 MB .npy": ("read", "npy", 1, 1 << 24),
    "read 64 MB .npz": ("read", "npz", 16, 1 << 20),
    "read 16 MB deflated .npz": ("read", "deflated", 16, 1 << 18),
    "map 64 MB safetensors": ("map", "safetensors", 16, 1 << 20),
    "save 64 MB safetensors": ("save", "safetensors", 16, 1 << 20),
    "save 64 MB .npy": ("save", "npy", 1, 1 << 24),
    "save 64 MB .npz": ("save", "npz", 16, 1 << 20),
}


def write_gigabyte(path):
    """256 tensors of 4 MB that are a hole in the file, and a small one."""
    header, position = {}, 0
    for name, size in [*((f"w{i}", 1 << 20) for i in range(256)), ("bias", 1024)]:
        offsets = [position, position := position + 4 * size]
        header[name] = {"dtype": "F32", "shape": [size], "data_offsets": offsets}
    text = json.dumps(header).encode().ljust(1 << 15)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.seek(1 << 30, os.SEEK_CUR)
        file.write(np.ones(1024, np.float32).tobytes())


def prepare(side, workload, threads):
    action, suffix, count, size = WORKLOADS[workload]
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / f"{side.__name__}.{suffix}"
    path.unlink(missing_ok=True)
    random = np.random.default_rng(0)
    arrays = {f"arr_{i}": random.integers(0, 100, size).astype(np.float32) for i in range(count)}
    write, total = side(path, suffix, arrays, threads)

    def save():
        path.unlink(missing_ok=True)
        write()
        return [path.stat().st_size]

    if action == "save":
        return save
    if action == "open":
        write_gigabyte(path)
    else:
        write()
    names = list(arrays) or ["bias"]
    return lambda: [total(names, action == "map")]


def ours(path, suffix, arrays, threads):
    from bridge import GTensor, from_numpy

    GTensor.set_num_threads(threads)
    formats = GTensor.ArchiveFormat
    archive = GTensor.Archive.new()
    for name, array in arrays.items():
        archive.set_tensor(name, from_numpy(array))

    def total(names, is_mapped):
        # Or it would fill the blocks of the last round, which a program's first read cannot.
        GTensor.trim_memory()
        file = (GTensor.Archive.new_mapped if is_mapped else GTensor.Archive.new_from_file)(
            str(path)
        )
        tensors = [file.get_tensor(name) for name in names]
        return sum(tensor.sum([], False).to_double() for tensor in tensors)

    kind = formats.NPZ_DEFLATED if suffix == "deflated" else formats.AUTO
    return partial(archive.save_to_file, str(path), kind), total


def theirs(path, suffix, arrays, threads):
    import torch
    from safetensors import safe_open
    from safetensors.torch import save_file

    torch.set_num_threads(threads)
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}

    def write():
        if suffix == "safetensors":
            save_file(tensors, path)
        elif suffix == "npy":
            np.save(path, arrays["arr_0"])
        else:
            with path.open("wb") as file:
                (np.savez if suffix == "npz" else np.savez_compressed)(file, **arrays)

    def read(names, is_mapped):
        if suffix == "safetensors":
            # For PyTorch it maps the file, and for NumPy it copies.
            with safe_open(path, "pt" if is_mapped else "np") as file:
                return [file.get_tensor(name) for name in names]
        if suffix == "npy":
            return [np.load(path)]
        with np.load(path) as file:
            return [file[name] for name in names]

    def total(names, is_mapped):
        ctypes.CDLL(None).malloc_trim(0)
        return sum(torch.as_tensor(each).sum().item() for each in read(names, is_mapped))

    return write, total


LIBRARIES = {"GTensor": partial(prepare, ours), "safetensors, NumPy": partial(prepare, theirs)}
