"""Files to and from NumPy, PyTorch and the safetensors package."""

import json
import locale
import pickle
import resource
import signal
import sys
import zipfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from bridge import DTYPES, DType, GLib, GTensor, from_numpy, to_numpy
from programs import run
from safetensors import safe_open
from safetensors.numpy import load_file
from safetensors.numpy import save_file as save_numpy
from safetensors.torch import save_file

import gtensor

Format = GTensor.ArchiveFormat


def sample(dtype, shape):
    """Random bytes, so that any of them out of place shows."""
    size = np.empty(shape, dtype).nbytes
    data = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 120, size, np.uint8)
    return data.view(dtype).reshape(shape)


def open_archive(path):
    return GTensor.Archive.new_from_file(str(path))


def load(path):
    archive = open_archive(path)
    return {name: to_numpy(archive.get_tensor(name)) for name in archive.get_names()}


def archive_of(arrays):
    archive = GTensor.Archive.new()
    for name, array in arrays.items():
        archive.set_tensor(name, from_numpy(array))
    return archive


def save(arrays, path):
    archive_of(arrays).save_to_file(str(path), Format.AUTO)
    return path


def assert_same(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(actual[name], array, strict=True)


@pytest.mark.parametrize("name", [*(name for name in DTYPES if name != "complex128"), "bfloat16"])
def test_safetensors_dtype(name, tmp_path):
    matrix = torch.arange(15).reshape(3, 5).to(getattr(torch, name))
    tensors = {"matrix": matrix, "vide é": matrix[:0].clone(), "scalar": matrix[1, 1].clone()}
    save_file(tensors, tmp_path / "file", {"note": "naïve\n😀"})

    archive = GTensor.Archive.new_from_file(str(tmp_path / "file"))
    assert archive.get_metadata() == {"note": "naïve\n😀"}
    assert sorted(archive.get_names()) == sorted(tensors)
    for key, expected in tensors.items():
        tensor = archive.get_tensor(key)
        assert tensor.get_dtype() == getattr(DType, name.upper())
        assert tensor.get_sizes() == list(expected.shape)
        assert list(tensor.to_bytes().get_data() or b"") == (
            expected.flatten().view(torch.uint8).tolist()
        )

    archive.save_to_file(str(tmp_path / "ours"), Format.AUTO)
    with safe_open(tmp_path / "ours", "pt") as ours:
        assert ours.metadata() == {"note": "naïve\n😀"}
        for key, expected in tensors.items():
            torch.testing.assert_close(ours.get_tensor(key), expected, rtol=0, atol=0)


def test_mixed_dtypes_keep_their_order_and_are_not_copied(tmp_path):
    arrays = {name: sample(name, 3) for name in DTYPES if name != "complex128"}
    path = save(arrays, tmp_path / "file")
    assert_same(load_file(path), arrays)

    before = GTensor.get_used_memory()
    archive = GTensor.Archive.new_mapped(str(path))
    assert archive.get_names() == list(arrays)
    assert all(archive.get_tensor(name).get_numel() == 3 for name in arrays)
    assert GTensor.get_used_memory() <= before


@pytest.mark.parametrize("name", DTYPES)
def test_npy_from_numpy(name, tmp_path):
    path = tmp_path / "misnamed.safetensors"
    for version, byte_order, order, shape in product(
        [(1, 0), (2, 0), (3, 0)], "<>", "CF", [(), (5,), (2, 3, 4), (2, 0)]
    ):
        expected = sample(name, shape)
        stored = expected.astype(expected.dtype.newbyteorder(byte_order), order=order)
        with path.open("wb") as file:
            np.lib.format.write_array(file, stored, version)
        assert_same(load(path), {"arr_0": expected})


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(), (5,), (2, 3, 4), (2, 0)])
def test_npy_is_what_numpy_writes(name, shape, tmp_path):
    array = sample(name, shape)
    np.save(tmp_path / "theirs.npy", array)
    ours = save({"any": array}, tmp_path / "ours.NPY")
    assert ours.read_bytes() == (tmp_path / "theirs.npy").read_bytes()


@pytest.mark.parametrize(
    ("savez", "kind"), [(np.savez, Format.NPZ), (np.savez_compressed, Format.NPZ_DEFLATED)]
)
def test_npz(savez, kind, tmp_path):
    arrays = {name: sample(name, (3, 5)) for name in DTYPES}
    arrays |= {"fortran": np.asfortranarray(sample("float32", (300, 7, 3)))}
    savez(tmp_path / "theirs.npz", **arrays, big=arrays["fortran"].astype(">f4"))
    arrays["big"] = arrays["fortran"]

    archive = open_archive(tmp_path / "theirs.npz")
    assert archive.get_format() == kind
    assert archive.get_sizes("big") == [300, 7, 3]
    assert archive.get_dtype_name("big") == "float32"
    archive.save_to_file(str(tmp_path / "ours"), kind)
    assert_same({name: to_numpy(archive.get_tensor(name)) for name in reversed(arrays)}, arrays)
    assert_same(np.load(tmp_path / "ours"), arrays)
    assert zipfile.ZipFile(tmp_path / "ours").testzip() is None


def test_npz_with_zip64_directory(tmp_path, monkeypatch):
    arrays = {"a": sample("int32", 100), "b": sample("float64", 100)}
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    np.savez(tmp_path / "file.npz", **arrays)
    assert b"PK\6\6" in (tmp_path / "file.npz").read_bytes()
    assert_same(load(tmp_path / "file.npz"), arrays)


def test_npz_from_a_file_manager(tmp_path):
    np.save(tmp_path / "a.npy", array := sample("int16", 4))
    with zipfile.ZipFile(tmp_path / "file.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.mkdir("data")
        file.write(tmp_path / "a.npy", "data/a.npy")
        file.writestr("__MACOSX/data/._a.npy", "attributes of the file")
        file.writestr("README", "What these arrays are.")
    assert_same(load(tmp_path / "file.zip"), {"data/a": array})


@pytest.mark.parametrize("size", [5, 3_000_001])
def test_numpy_saves_over_a_loaded_file(size, tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, array := sample("float32", size))
    x = gtensor.load(path)
    np.save(path, np.asarray(x))
    assert_same({"x": np.load(path)}, {"x": array})

    x[1] = array[1] = 7
    for other in [np.zeros_like(array), np.zeros(1)]:
        np.save(path, other)
        assert_same({"x": np.asarray(x)}, {"x": array})


def test_nul_in_metadata(tmp_path):
    save_numpy(arrays := {"w": sample("int32", 3)}, tmp_path / "file", {"note": "a\0b"})
    assert_same(load(tmp_path / "file"), arrays)
    assert open_archive(tmp_path / "file").get_metadata() == {"note": "a\ufffdb"}


def test_no_tensors(tmp_path):
    np.savez(tmp_path / "theirs.npz")
    save_file({}, tmp_path / "theirs")
    assert load(tmp_path / "theirs.npz") == load(tmp_path / "theirs") == {}
    assert np.load(save({}, tmp_path / "ours.npz")).files == []
    assert load_file(save({}, tmp_path / "ours")) == {}


@pytest.mark.parametrize("locale_name", ["C", "C.UTF-8"])
def test_names_stay_text(locale_name, tmp_path):
    names = ["", "a \"b'", "../c/d\\e", "\u00e9", "e\u0301", "😀\n\x1f\x7f", "f.npy", "/g/"]
    arrays = {name: np.array([index]) for index, name in enumerate(names)}
    usual = locale.setlocale(locale.LC_CTYPE)
    locale.setlocale(locale.LC_CTYPE, locale_name)
    try:
        np.savez(tmp_path / "theirs.npz", **arrays)
        assert_same(load(tmp_path / "theirs.npz"), arrays)
        assert_same(np.load(save(arrays, tmp_path / "ours.npz")), arrays)
        assert_same(load_file(save(arrays, tmp_path / "ours")), arrays)
        assert_same(load(save(arrays, tmp_path / "été.json")), arrays)
    finally:
        locale.setlocale(locale.LC_CTYPE, usual)


def test_shards_from_others(tmp_path):
    arrays = {"b": sample("float16", 3), "é😀": sample("int64", 2), "a": sample("uint8", 5)}
    places = {"b": "1.safetensors", "é😀": "more/2.safetensors", "a": "1.safetensors"}
    (tmp_path / "more").mkdir()
    save_numpy({name: arrays[name] for name in "ab"}, tmp_path / "blob", {"format": "pt"})
    (tmp_path / "1.safetensors").symlink_to("blob")
    save_numpy({"é😀": arrays["é😀"]}, tmp_path / places["é😀"])
    index = {"metadata": {"total_size": 27}, "weight_map": places}
    (tmp_path / "index").write_text(json.dumps(index, indent=2))

    assert_same(load(tmp_path / "index"), arrays)
    assert open_archive(tmp_path / "index").get_metadata() == {"format": "pt"}


def test_shards_for_others(tmp_path):
    arrays = {name: sample("float32", size) for name, size in [("a", 9), ("b", 2), ("c", 2)]}
    archive = archive_of(arrays)
    archive.set_shard_size(16)
    archive.save_to_file(str(tmp_path / "model.safetensors.index.json"), Format.AUTO)

    first, second = (f"model-0000{n}-of-00002.safetensors" for n in (1, 2))
    assert json.loads((tmp_path / "model.safetensors.index.json").read_text()) == {
        "metadata": {"total_size": 52},
        "weight_map": {"a": first, "b": second, "c": second},
    }
    assert_same(load_file(tmp_path / first) | load_file(tmp_path / second), arrays)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: torch.save({"w": torch.ones(2)}, file),
        lambda file: torch.save(torch.ones(2), file, _use_new_zipfile_serialization=False),
        lambda file: np.save(file, np.array([{}])),
        lambda file: np.savez(file, w=np.array([{}])),
        *(partial(pickle.dump, {"w": 1}, protocol=protocol) for protocol in range(6)),
        *(partial(pickle.dump, np.ones(2), protocol=protocol) for protocol in range(6)),
    ],
)
def test_pickles_are_refused(write, tmp_path):
    with (tmp_path / "file").open("wb") as file:
        write(file)
    with pytest.raises(GLib.Error, match=r"pickled Python objects.*can run any code"):
        load(tmp_path / "file")


@pytest.mark.parametrize(
    ("dtype", "reason"),
    [("U3", "strings"), ("S3", "strings"), ("M8[s]", "dates"), ([("中", "f4", 2)], "named fields")],
)
@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_other_dtypes_spoil_only_their_own_array(dtype, reason, tmp_path):
    np.savez(tmp_path / "file.npz", odd=np.zeros(2, dtype), plain=np.arange(3))
    archive = open_archive(tmp_path / "file.npz")
    assert to_numpy(archive.get_tensor("plain")).tolist() == [0, 1, 2]
    assert archive.get_sizes("odd") == [2]
    with pytest.raises(GLib.Error, match=f"“odd” holds .*{reason}"):
        archive.get_tensor("odd")


def test_compression_bomb(tmp_path):
    path = tmp_path / "file.npz"
    np.savez_compressed(path, zeros=np.zeros(1 << 20))
    assert not load(path)["zeros"].any()

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        with file.open("zeros.npy", "w", force_zip64=True) as member:
            header = {"descr": "|u1", "fortran_order": False, "shape": (1 << 31,)}
            np.lib.format.write_array_header_1_0(member, header)
        file.filelist[0].file_size += 1 << 31
        file.fp.seek(0)
        file.fp.write(file.filelist[0].FileHeader(zip64=True))
    with pytest.raises(GLib.Error, match="above the limit for compressed files"):
        open_archive(path)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.mark.parametrize("size", [1 << 30, 1 << 39])
def test_a_huge_file_is_not_read(size, tmp_path):
    header = json.dumps({"w": {"dtype": "F32", "shape": [size // 4], "data_offsets": [0, size]}})
    with (tmp_path / "file").open("wb") as file:
        file.write((120).to_bytes(8, "little") + header.ljust(120).encode())
        file.seek(128 + size - 4)
        file.write(np.float32(2.5).tobytes())

    before = resident_bytes()
    assert open_archive(tmp_path / "file").get_sizes("w") == [size // 4]
    tensor = GTensor.Archive.new_mapped(str(tmp_path / "file")).get_tensor("w")
    (tmp_path / "file").unlink()
    assert tensor.select(0, -1).to_double() == 2.5
    assert resident_bytes() - before < 20 << 20


# Past the limit on a file's size, the kernel kills the process.
KILLED_SAVE = """
import resource, signal, sys
from bridge import GTensor
archive = GTensor.Archive.new()
archive.set_shard_size(1)
for name, size in [("small", 1), ("w", 100000)]:
    archive.set_tensor(name, GTensor.Tensor.new_scalar(1).expand([size]))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
archive.save_to_file(sys.argv[1], 0)
"""


@pytest.mark.parametrize("name", ["m.safetensors", "m.json"])
def test_a_kill_leaves_the_old_file(name, tmp_path):
    arrays = {"small": np.array([7]), "w": np.array([8])}
    archive = archive_of(arrays)
    archive.set_shard_size(1)
    archive.save_to_file(str(tmp_path / name), Format.AUTO)
    assert run(sys.executable, "-c", KILLED_SAVE, tmp_path / name).returncode == -signal.SIGXFSZ
    assert_same(load(tmp_path / name), arrays)
