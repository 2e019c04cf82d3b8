"""GGUF archives against the gguf package, in both directions."""

import gguf
import numpy as np
import pytest
from bridge import GLib, GTensor, to_numpy
from gguf import GGMLQuantizationType as Type
from gguf import GGUFValueType as Value

import gtensor

Format = GTensor.ArchiveFormat

# The offsets of a block's float16 factors, and of its word of high bits.
BLOCKS = {
    Type.Q8_0: ([0], None),
    Type.Q4_0: ([0], None),
    Type.Q4_1: ([0, 2], None),
    Type.Q5_0: ([0], 2),
    Type.Q5_1: ([0, 2], 4),
    Type.Q4_K: ([0, 2], None),
    Type.Q5_K: ([0, 2], None),
    Type.Q6_K: ([208], None),
}
DTYPES = ["float16", "float32", "float64", "int8", "int16", "int32", "int64"]
# Each has GVariant's type, and values.
VALUES = {
    Value.UINT8: ("y", [255, 0]),
    Value.INT8: ("(n)", [-128, 127]),
    Value.UINT16: ("q", [65534, 1]),
    Value.INT16: ("n", [-32768, 1]),
    Value.UINT32: ("u", [2**32 - 2, 1]),
    Value.INT32: ("i", [-(2**31), 1]),
    Value.UINT64: ("t", [2**64 - 2, 1]),
    Value.INT64: ("x", [-(2**63), 1]),
    Value.FLOAT32: ("d", [0.375, -1.0]),
    Value.FLOAT64: ("(d)", [0.1, 1e300]),
    Value.BOOL: ("b", [True, False]),
    Value.STRING: ("s", ["été 🙂", "", "x" * 20000]),
}
ORDERS = [gguf.GGUFEndian.LITTLE, gguf.GGUFEndian.BIG]


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def random_blocks(kind, *sizes):
    """Any bytes but for the factors, which are finite. The sizes end in a count of blocks."""
    rng = np.random.default_rng(kind)
    blocks = rng.integers(0, 256, (*sizes, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
    for start in BLOCKS[kind][0]:
        blocks[..., start : start + 2] = rng.normal(size=(*sizes, 1)).astype("<f2").view(np.uint8)
    return blocks


def swap_blocks(kind, blocks):
    factors, word = BLOCKS[kind]
    swapped = blocks.copy()
    for start, size in [(start, 2) for start in factors] + [(word, 4)] * (word is not None):
        swapped[..., start : start + size] = blocks[..., start : start + size][..., ::-1]
    return swapped


def as_rows(blocks):
    return blocks.reshape(*blocks.shape[:-2], -1)


@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order.name)
@pytest.mark.parametrize("kind", BLOCKS, ids=lambda kind: kind.name)
def test_blocks_unpack_exactly_and_are_written_back(tmp_path, kind, order):
    # The first takes several pieces to read.
    tensors = {
        str(sizes): random_blocks(kind, *sizes) for sizes in [(1031, 9), (3, 5, 2), (1,), (1, 1)]
    }
    writer = gguf.GGUFWriter(tmp_path / "theirs", "test", endianess=order)
    for name, blocks in tensors.items():
        stored = swap_blocks(kind, blocks) if order == gguf.GGUFEndian.BIG else blocks
        writer.add_tensor(name, as_rows(stored), raw_dtype=kind)
    finish(writer)

    archive = GTensor.Archive.new_from_file(tmp_path / "theirs")
    for name, blocks in tensors.items():
        assert archive.get_dtype_name(name) == kind.name
        expected = gguf.quants.dequantize(as_rows(blocks), kind)
        np.testing.assert_array_equal(to_numpy(archive[name]), expected, strict=True)

    archive.save_to_file(tmp_path / "ours.gguf", Format.AUTO)
    found = gguf.GGUFReader(tmp_path / "ours.gguf").tensors
    assert [(each.name, each.tensor_type) for each in found] == [(name, kind) for name in tensors]
    for each in found:
        np.testing.assert_array_equal(each.data, as_rows(tensors[each.name]), strict=True)


@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order.name)
@pytest.mark.parametrize("alignment", [8, 32, 4096])
def test_plain_tensors(tmp_path, order, alignment):
    arrays = {name: np.arange(-15, 15).reshape(2, 3, 5).astype(name) for name in DTYPES}
    writer = gguf.GGUFWriter(tmp_path / "theirs", "test", endianess=order)
    writer.add_custom_alignment(alignment)
    for name, array in arrays.items():
        writer.add_tensor(name, array)
    halves = gguf.quants.quantize(arrays["float32"], Type.BF16)
    writer.add_tensor("bfloat16", halves.view(np.int16), raw_dtype=Type.BF16)
    finish(writer)

    for archive in (
        GTensor.Archive.new_from_file(tmp_path / "theirs"),
        GTensor.Archive.new_mapped(tmp_path / "theirs"),
    ):
        assert [archive.get_dtype_name(name) for name in archive] == [*DTYPES, "bfloat16"]
        for tensor in archive.values():
            np.testing.assert_array_equal(to_numpy(tensor), arrays["int8"])

    archive["transposed"] = archive["int16"].transpose(0, 2)
    archive.save_to_file(tmp_path / "ours", Format.GGUF)
    expected = arrays | {"bfloat16": halves, "transposed": arrays["int16"].T}
    found = gguf.GGUFReader(tmp_path / "ours").tensors
    assert [each.name for each in found] == list(expected)
    for each in found:
        assert each.data_offset % alignment == 0
        np.testing.assert_array_equal(each.data, expected[each.name], strict=True)


def test_other_types_are_named(tmp_path):
    others = [kind for kind in Type if kind not in BLOCKS and gguf.GGML_QUANT_SIZES[kind][0] > 1]
    writer = gguf.GGUFWriter(tmp_path / "a.gguf", "test")
    for kind in others:
        data = np.zeros((64, gguf.GGML_QUANT_SIZES[kind][1]), np.uint8)
        writer.add_tensor(f"w{kind.value}", data, raw_dtype=kind)
    finish(writer)

    archive = GTensor.Archive.new_from_file(tmp_path / "a.gguf")
    assert len(archive) == len(others) > 10
    for kind in others:
        with pytest.raises(GLib.Error, match=f"“w{kind.value}” has the dtype {kind.name},"):
            archive.get_tensor(f"w{kind.value}")


def make_variants():
    variants = {}
    for kind, (letters, values) in VALUES.items():
        items = [(value,) if "(" in letters else value for value in values]
        variants[kind.name] = GLib.Variant(letters, items[0])
        variants[f"{kind.name}s"] = GLib.Variant(f"a{letters}", items)
    return variants


@pytest.mark.parametrize("order", ORDERS, ids=lambda order: order.name)
def test_reading_metadata(tmp_path, order):
    writer = gguf.GGUFWriter(tmp_path / "a.gguf", "test", endianess=order)
    for kind, (_, values) in VALUES.items():
        writer.add_key_value(kind.name, values[0], kind)
        writer.add_key_value(f"{kind.name}s", values, Value.ARRAY, kind)
    writer.add_array("nested", [[1, 2], ["a"]])
    writer.add_array("binary", [b"a\0", b"\xff"])
    finish(writer)

    archive = GTensor.Archive.new_from_file(tmp_path / "a.gguf")
    found = {key: archive.get_metadata_value(key) for key in archive.get_metadata_keys()}
    assert found == make_variants() | {
        "general.architecture": GLib.Variant("s", "test"),
        "nested": GLib.Variant.parse(None, "[<[1, 2]>, <['a']>]"),
        "binary": GLib.Variant("aay", [b"a\0", b"\xff"]),
    }
    assert archive.get_metadata() == {"general.architecture": "test", "STRING": "été 🙂"}


def test_writing_metadata(tmp_path):
    gtensor.save(tmp_path / "a.gguf", {"w": [1.0]}, metadata=make_variants())
    fields = gguf.GGUFReader(tmp_path / "a.gguf").fields
    for kind, (_, values) in VALUES.items():
        one, many = fields[kind.name], fields[f"{kind.name}s"]
        assert (one.types, one.contents()) == ([kind], values[0])
        assert (many.types, many.contents()) == ([Value.ARRAY, kind], values)


@pytest.mark.parametrize("is_first_empty", [False, True])
def test_parts(tmp_path, is_first_empty):
    arrays = {f"w{i}": np.full((2, 8), i, np.float32) for i in range(5)}
    writer = gguf.GGUFWriter(
        tmp_path / "theirs.gguf", "test", split_max_tensors=2, small_first_shard=is_first_empty
    )
    for name, array in arrays.items():
        writer.add_tensor(name, array)
    finish(writer)

    paths = sorted(tmp_path.iterdir())
    assert len(paths) == 3 + is_first_empty
    for path in paths:
        archive = GTensor.Archive.new_from_file(path)
        assert archive.get_metadata_keys() == ["general.architecture"]
        assert {name: tensor.tolist() for name, tensor in archive.items()} == {
            name: array.tolist() for name, array in arrays.items()
        }

    archive.set_shard_size(128)
    archive.save_to_file(tmp_path / "ours.gguf", Format.GGUF_SPLIT)
    readers = [gguf.GGUFReader(tmp_path / f"ours-0000{i}-of-00003.gguf") for i in (1, 2, 3)]
    theirs = gguf.GGUFReader(paths[0]).fields
    for number, reader in enumerate(readers):
        for key, value in {"split.no": number, "split.count": 3, "split.tensors.count": 5}.items():
            field = reader.fields[key]
            assert (field.types, field.contents()) == (theirs[key].types, value)
        assert ("general.architecture" in reader.fields) == (number == 0)
    assert {each.name: each.data.tolist() for reader in readers for each in reader.tensors} == {
        name: array.tolist() for name, array in arrays.items()
    }
