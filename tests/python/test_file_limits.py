"""Files that are made to cost time or memory, each opened by a process that has little of both."""

import io
import itertools
import json
import re
import struct
import sys
import zipfile
import zlib

import pytest
from bridge import DType, GLib, GTensor, Tensor
from PIL import Image
from programs import run

MAX_VALUES = 1 << 20
MAX_MEMBERS = 1 << 17
EMPTY = '{"dtype":"U8","shape":[0],"data_offsets":[0,0]}'

# The limit on processor time only stops what would take minutes.
CHILD = """
import resource, sys
import gi
gi.require_version("GTensor", "1.0")
from gi.repository import GLib, GTensor

path, megabytes, is_exact = sys.argv[1:]
# The libraries and the stacks of threads would otherwise use up some of the megabytes.
if is_exact == "True":
    GTensor.Archive.new()
    GTensor.set_num_threads(1)
with open("/proc/self/statm") as status:
    cap = int(status.read().split()[0]) * resource.getpagesize() + (int(megabytes) << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    if path.endswith("image"):
        print(GTensor.Tensor.new_from_image_file(path, GTensor.ImageMode.RGB).get_sizes())
    else:
        archive = GTensor.Archive.new_from_file(path)
        archive.to_bytes(GTensor.ArchiveFormat.SAFETENSORS)
        print(len(archive.get_names()), "tensors,", len(archive.get_metadata()), "keys")
except GLib.Error as error:
    print(GTensor.TensorError(error.code).value_nick, error.message)
"""


@pytest.fixture
def outcome(tmp_path):
    def open_capped(contents, name="archive", megabytes=64, is_exact=False):
        (tmp_path / name).write_bytes(contents)
        child = run(sys.executable, "-c", CHILD, tmp_path / name, str(megabytes), str(is_exact))
        assert (child.returncode, child.stderr) == (0, "")
        return child.stdout.strip()

    return open_capped


def safetensors(header):
    return struct.pack("<Q", len(header)) + header.encode()


def table(names, value):
    return "{" + ",".join(f'"{name}":{value}' for name in names) + "}"


def colliding_names(bits):
    """All have the same g_str_hash(), since 33 * "a" + "z" is 33 * "b" + "Y"."""
    return map("".join, itertools.product(["az", "bY"], repeat=bits))


def npy(descr="'u1'", shape="(0,)"):
    header = f"{{'descr':{descr},'fortran_order':False,'shape':{shape}}}".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header


def local_header(name, data, packed_size, method=0, size=None):
    """The fields from the version on, which the central directory repeats."""
    size = len(data) if size is None else size
    return struct.pack("<5H3I2H", 20, 0, method, 0, 0, zlib.crc32(data), packed_size, size, name, 0)


def zip_file(body, members, mode=0o100644):
    """Each member is its header's fields and where that header lies."""
    directory = b"".join(
        b"PK\1\2\x14\3" + fields[:22] + struct.pack("<5H2I", 0, 0, 0, 0, 0, mode << 16, offset)
        for fields, offset in members
    )
    count = min(len(members), 0xFFFF)
    end = struct.pack("<4H2IH", 0, 0, count, count, len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def npz(names, data, packed=None, size=None):
    """Members of the same data. A size that is given is a lie."""
    method, packed = (0, data) if packed is None else (zipfile.ZIP_DEFLATED, packed)
    fields = local_header(len(names[0]), data, len(packed), method, size)
    parts = [b"PK\3\4" + fields + name.encode() + packed for name in names]
    return zip_file(b"".join(parts), [(fields, i * len(parts[0])) for i in range(len(parts))])


def numbered(count):
    return [f"{i:06}" for i in range(count)]


def deflate(data):
    return zlib.compress(data, wbits=-15)


def shared_names(count):
    """Each member's name holds the headers of all those after it."""
    fields = [local_header(30 * (count - 1 - i) + 1, b"", 0) for i in range(count)]
    body = b"".join(b"PK\3\4" + each for each in fields) + b"a"
    return zip_file(body, [(each, 30 * i) for i, each in enumerate(fields)])


def shared_links(count):
    """Each link's target holds two thousand of the links after it."""
    fields = [local_header(1, b"", 62000, size=62000)] * count
    body = b"".join(b"PK\3\4" + each + b"a" for each in fields) + bytes(62000)
    return zip_file(body, [(each, 31 * i) for i, each in enumerate(fields)], mode=0o120777)


REFUSED = {
    "deep header": (lambda: safetensors('{"a":' * 100000), "at most 32 levels"),
    "deep index": (lambda: b'{"weight_map":' + b"[" * 100000, "at most 32 levels"),
    "long header": (lambda: struct.pack("<Q", 1 << 50) + b"{}", "above the limit of 33554432"),
    "many values": (
        lambda: safetensors('{"a":[' + "0," * (15 << 20) + "0]}"),
        f"above the limit of {MAX_VALUES} JSON values",
    ),
    "many headers": (lambda: safetensors("{}" * (1 << 20)), "not plain JSON"),
    "huge tensor": (
        lambda: safetensors(
            table(
                "a", json.dumps({"dtype": "U8", "shape": [1 << 50], "data_offsets": [0, 1 << 50]})
            )
        ),
        "truncated",
    ),
    "repeated name": (
        lambda: safetensors(table([*numbered(3000), "000007"], EMPTY)),
        "two tensors have the name “000007”",
    ),
    "huge array": (lambda: npy(shape=(1 << 50,)), "truncated"),
    "high rank": (lambda: npy(shape=(1,) * 100000), "at most 16 dimensions"),
    "deep fields": (lambda: npy("[" * 1000000), "not a dict"),
    "long dict": (lambda: npy(" " * (1 << 20)), "above the limit of 1048576"),
    "compression bomb": (
        lambda: npz(
            numbered(2000),
            npy(shape=(1 << 20,)) + bytes(1 << 20),
            deflate(npy(shape=(1 << 20,)) + bytes(1 << 20)),
        ),
        "above the limit for compressed files",
    ),
    "hidden bomb": (
        lambda: npz(["a"], npy(), deflate(npy() + bytes(1 << 24)), size=len(npy())),
        # Newer versions of libarchive notice first, in their own words.
        "larger than the ZIP file says|ZIP uncompressed data is larger than",
    ),
    "many members": (
        lambda: npz(numbered(MAX_MEMBERS + 1), b""),
        f"limit of {MAX_MEMBERS} members",
    ),
    "shared names": (lambda: shared_names(2000), "overlap"),
    "shared links": (lambda: shared_links(20000), "above the limit for compressed files"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(case, outcome):
    make, reason = REFUSED[case]
    message = outcome(make())
    assert message.startswith("invalid-file")
    assert any(wording in message for wording in reason.split("|"))


@pytest.mark.parametrize("value", ["0", "{}", '{"":' * 30 + "0" + "}" * 30])
def test_a_header_that_memory_cannot_hold(value, outcome):
    count = (MAX_VALUES - 10) // (1 + value.count("{"))
    assert outcome(safetensors('{"a":' + table("b" * count, value) + "}")).startswith("no-memory")


def repeated(value, count):
    return '{"a":[' + ",".join([value] * count) + "]}"


# For each kind of value, the text that makes json-glib take the most. The counts are just past a
# power of two, where its arrays and tables have doubled.
COSTLY = {
    "strings": lambda: repeated('""', (1 << 19) + 1),
    "arrays": lambda: repeated("[" * 30 + '""' + "]" * 30, (1 << 14) + 1),
    "objects": lambda: repeated('{"":""}', (1 << 17) + 1),
    "members": lambda: '{"__metadata__":' + table(numbered((1 << 18) + 1), '""') + "}",
    "tensors": lambda: table(numbered((1 << 15) + 1), EMPTY.replace("U8", "")),
    "long name": lambda: table(["x" * ((1 << 24) + 1)], "0"),
}


@pytest.mark.parametrize("case", COSTLY)
def test_the_memory_that_a_header_asks_for_is_enough(case, outcome):
    # The last metadata is no table, so that the child stops before it saves.
    contents = safetensors(COSTLY[case]().removesuffix("}") + ',"__metadata__":0}')
    text_megabytes = len(contents) >> 20
    refusal = outcome(contents, megabytes=text_megabytes + 32, is_exact=True)
    asked = int(re.fullmatch(r"no-memory .* allocate (\d+) bytes", refusal)[1]) >> 20
    message = outcome(contents, megabytes=text_megabytes + asked + 8, is_exact=True)
    assert message.startswith("invalid-file")


def test_a_vocabulary_asks_for_under_twice_what_it_takes(outcome):
    """As XLM-RoBERTa's tokenizer.json, which json-glib reads in 91 MB."""
    text = repeated('["a piece of text",-12.345678901234]', 250000)
    assert "it has no “weight_map”" in outcome(text.encode(), megabytes=160, is_exact=True)


def test_a_member_that_memory_cannot_hold(outcome):
    header = npy(shape=(1 << 29,))
    contents = npz(["a"], header, deflate(header + bytes(1 << 20)), size=len(header) + (1 << 29))
    assert outcome(contents).startswith("no-memory")


def test_long_dtypes_are_not_kept(outcome):
    member = npy(repr("x" * 1000000))
    assert outcome(npz(numbered(100), member, deflate(member))).startswith("not-supported")


def test_colliding_keys(outcome):
    header = '{"__metadata__":' + table(colliding_names(17), '""') + "}"
    assert outcome(safetensors(header), megabytes=256) == "0 tensors, 131072 keys"


def test_colliding_members(outcome):
    contents = npz(list(colliding_names(16)), npy())
    assert outcome(contents, megabytes=256) == "65536 tensors, 0 keys"


def test_repeated_keys(outcome):
    header = '{"__metadata__":' + table(numbered(80000) * 2, '""') + "}"
    assert outcome(safetensors(header), megabytes=256) == "0 tensors, 80000 keys"


def test_colliding_shards(outcome):
    index = json.dumps({"weight_map": {name: name for name in colliding_names(16)}})
    assert "No such file" in outcome(index.encode(), megabytes=256)


@pytest.mark.parametrize(("kind", "reason"), [("SAFETENSORS", "JSON values"), ("NPZ", "members")])
def test_what_could_not_be_read_is_not_written(kind, reason, fails):
    archive = GTensor.Archive()
    tensor = Tensor.new_from_bytes(GLib.Bytes(b""), [0] * 16, DType.UINT8)
    for name in numbered(MAX_MEMBERS + 1 if kind == "NPZ" else MAX_VALUES // 20):
        archive.set_tensor(name, tensor)
    with fails("INVALID_FILE", reason):
        archive.to_bytes(getattr(GTensor.ArchiveFormat, kind))


def claim_side(kind, side):
    """A small image whose header says that it is a large square."""
    file = io.BytesIO()
    Image.new("RGB", (301, 301)).save(
        file, kind, **({"compression": "packbits"} if kind == "TIFF" else {})
    )
    order = ">" if kind in ("PNG", "JPEG") else "<"
    data = bytearray(
        file.getvalue().replace(struct.pack(order + "H", 301), struct.pack(order + "H", side))
    )
    if kind == "PNG":
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return data.replace(b"301 301", b"%d %d" % (side, side))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "TIFF", "BMP", "PPM"])
@pytest.mark.parametrize("side", [16384, 60000])
def test_huge_image(kind, side, outcome):
    message = outcome(claim_side(kind, side), "image")
    assert message.startswith(("invalid-file", "no-memory"))
    if side > 16384:
        reasons = {"BMP": "truncated", "PPM": "truncated", "TIFF": "not a readable image"}
        assert reasons.get(kind, "above the limit") in message
